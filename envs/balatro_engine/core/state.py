"""A run's whole state, as plain data."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr, u8

from balatro_engine.core.cards import ACE, ENHANCEMENT_KEYS, SPADES, Card
from balatro_engine.core.items import Item, Joker
from balatro_engine.core.kinds import NO_BOSS, BlindKind, Kind, PackKind, TagKind
from balatro_engine.core.poker import HAND_TYPES, HIGH_CARD, NO_HAND
from balatro_engine.core.rng import Stream, Streams, below, next_words
from balatro_engine.core.row import EMPTY_ROW
from balatro_engine.core.settings import Settings

BLIND_SELECT: Final = 0
SELECTING_HAND: Final = 1
ROUND_EVAL: Final = 2
SHOP: Final = 3
IN_PACK: Final = 4
GAME_OVER: Final = 5
PHASE_NAMES: Final[tuple[str, ...]] = (
    "blind_select",
    "selecting_hand",
    "round_eval",
    "shop",
    "pack",
    "game_over",
)

SMALL: Final = 0
BOSS: Final = 2
BLIND_NAMES: Final[tuple[str, ...]] = ("Small", "Big", "Boss")

NO_CARD: Final = -1
FIRST_LEVELS: Final = vec[i64]([1] * HAND_TYPES)
NO_PLAYS: Final = vec[i64]([0] * HAND_TYPES)
_NO_ENHANCEMENTS: Final = vec[i64]([0] * len(ENHANCEMENT_KEYS))


@final
@mypyc_attr(acyclic=True)
class Census:
    """How many cards of the deck have each enhancement."""

    def __init__(self, deck: vec[Card]) -> None:
        enhanced = _NO_ENHANCEMENTS[:]
        for card in deck:
            enhanced[card.enhancement] += 1
        self.enhanced = enhanced


EMPTY_CENSUS: Final = Census(vec[Card]())


def bumped(counts: vec[i64], index: i64, change: i64) -> vec[i64]:
    counts = counts[:]
    counts[index] += change
    return counts


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class State:
    """Clones share every vec, so rules replace a vec and never edit it or append to it in place.

    Only the random streams and the owned jokers are a game's own, and change in place.
    """

    def __init__(self, settings: Settings, streams: Streams) -> None:
        self.settings = settings
        self.streams = streams

        # The run.
        self.phase: i64 = BLIND_SELECT
        self.won = False
        self.from_seed = True  # Whether its seed and moves explain it; not so once it is built from a view.
        self.ante: i64 = 1
        self.round: i64 = 0
        self.money: i64 = 4
        self.next_id: i64 = 52
        self.sort_switched = False  # The hand is sorted the other way than the settings say.

        # What the player owns.
        self.deck = vec[Card]()  # Every playing card, by rising id.
        self.census = EMPTY_CENSUS
        self.jokers = vec[Joker]()
        self.row = EMPTY_ROW
        self.consumables = vec[Item]()
        self.tags = vec[TagKind]()
        self.owned_vouchers: i64 = 0
        self.levels = FIRST_LEVELS

        # Allowances, before jokers. The two slot counts include Negative cards.
        self.base_hands: i64 = 4
        self.base_discards: i64 = 3
        self.base_hand_size: i64 = 8
        self.joker_slots: i64 = 5
        self.consumable_slots: i64 = 2
        self.interest_cap: i64 = 25
        self.planet_xmult = 1.0

        # The ante.
        self.blind: i64 = SMALL  # The one on deck or being played.
        self.boss = NO_BOSS
        self.boss_rerolled = False
        self.skip_tags = vec[TagKind]()
        self.voucher: Kind | None = None
        self.voucher_seen = False
        self.played_ids = vec[i64]()  # Cards played this ante.

        # The round.
        self.pile = vec[Card]()  # Only the first `pile_size` count, and the last of those is drawn next.
        self.pile_size: i64 = 0
        self.hand = vec[Card]()
        self.chips = 0.0
        self.target = 0.0
        self.hands_left: i64 = 0
        self.discards_left: i64 = 0
        self.hands_used: i64 = 0
        self.discards_used: i64 = 0
        self.round_hand_size: i64 = 0  # Added for this round only.
        self.round_hands: i64 = 0  # One bit for each hand type played.
        self.first_hand: i64 = NO_HAND
        self.active_boss = NO_BOSS  # The boss whose effect is in force.
        self.boss_took: i64 = 0  # Hands or discards, to give back if it is disabled.
        self.forced_id: i64 = NO_CARD
        self.saved = False  # The target was missed, and the run goes on anyway.
        self.payout: i64 = 0
        self.idol_rank: i64 = ACE
        self.idol_suit: i64 = SPADES
        self.mail_rank: i64 = ACE
        self.castle_suit: i64 = SPADES
        self.ancient_suit: i64 = -1

        # The shop and packs.
        self.shop = vec[Item]()
        self.vouchers = vec[Item]()
        self.packs = vec[Item]()
        self.shop_slots: i64 = 2
        self.discount: i64 = 0
        self.edition_rate = 1.0
        self.tarot_weight = 4.0
        self.planet_weight = 4.0
        self.card_weight = 0.0
        self.base_reroll_cost: i64 = 5
        self.reroll_cost: i64 = 5
        self.rerolls_paid: i64 = 0
        self.free_rerolls: i64 = 0
        self.rerolls_from_zero = False
        self.shop_seen = False
        self.pack: PackKind | None = None
        self.pack_cards = vec[Item]()
        self.picks_left: i64 = 0
        self.after_pack: i64 = SHOP
        # A flag for each item that pools pass over because one exists; empty if none is set.
        self.excluded = vec[u8]()

        # History.
        self.plays = NO_PLAYS
        self.hands_played: i64 = 0
        self.last_hand: i64 = NO_HAND
        self.last_score = 0.0
        self.ox_hand: i64 = HIGH_CARD
        self.unused_discards: i64 = 0
        self.skips: i64 = 0
        self.tarots_used: i64 = 0
        self.planets_used: i64 = 0  # One bit for each hand type.
        self.last_consumable: Kind | None = None
        self.ectoplasms_used: i64 = 0
        self.starting_deck_size: i64 = 52
        self.gros_michel_extinct = False
        self.bosses_drawn = vec[BlindKind]()
        self.orbital_hands = vec[i64]()  # For each ante met: the ante, then the Small and Big Blinds' hands.

    def clone(self) -> "State":
        return self.clone_with(self.streams.copy())

    def clone_with(self, streams: Streams) -> "State":
        twin = State(self.settings, streams)
        jokers = vec[Joker](capacity=len(self.jokers))
        for joker in self.jokers:
            jokers = append(jokers, joker.copy())
        twin.jokers = jokers
        twin.phase = self.phase
        twin.won = self.won
        twin.from_seed = self.from_seed
        twin.ante = self.ante
        twin.round = self.round
        twin.money = self.money
        twin.next_id = self.next_id
        twin.sort_switched = self.sort_switched
        twin.deck = self.deck
        twin.census = self.census
        twin.row = self.row
        twin.consumables = self.consumables
        twin.tags = self.tags
        twin.owned_vouchers = self.owned_vouchers
        twin.levels = self.levels
        twin.base_hands = self.base_hands
        twin.base_discards = self.base_discards
        twin.base_hand_size = self.base_hand_size
        twin.joker_slots = self.joker_slots
        twin.consumable_slots = self.consumable_slots
        twin.interest_cap = self.interest_cap
        twin.planet_xmult = self.planet_xmult
        twin.blind = self.blind
        twin.boss = self.boss
        twin.boss_rerolled = self.boss_rerolled
        twin.skip_tags = self.skip_tags
        twin.voucher = self.voucher
        twin.voucher_seen = self.voucher_seen
        twin.played_ids = self.played_ids
        twin.pile = self.pile
        twin.pile_size = self.pile_size
        twin.hand = self.hand
        twin.chips = self.chips
        twin.target = self.target
        twin.hands_left = self.hands_left
        twin.discards_left = self.discards_left
        twin.hands_used = self.hands_used
        twin.discards_used = self.discards_used
        twin.round_hand_size = self.round_hand_size
        twin.round_hands = self.round_hands
        twin.first_hand = self.first_hand
        twin.active_boss = self.active_boss
        twin.boss_took = self.boss_took
        twin.forced_id = self.forced_id
        twin.saved = self.saved
        twin.payout = self.payout
        twin.idol_rank = self.idol_rank
        twin.idol_suit = self.idol_suit
        twin.mail_rank = self.mail_rank
        twin.castle_suit = self.castle_suit
        twin.ancient_suit = self.ancient_suit
        twin.shop = self.shop
        twin.vouchers = self.vouchers
        twin.packs = self.packs
        twin.shop_slots = self.shop_slots
        twin.discount = self.discount
        twin.edition_rate = self.edition_rate
        twin.tarot_weight = self.tarot_weight
        twin.planet_weight = self.planet_weight
        twin.card_weight = self.card_weight
        twin.base_reroll_cost = self.base_reroll_cost
        twin.reroll_cost = self.reroll_cost
        twin.rerolls_paid = self.rerolls_paid
        twin.free_rerolls = self.free_rerolls
        twin.rerolls_from_zero = self.rerolls_from_zero
        twin.shop_seen = self.shop_seen
        twin.pack = self.pack
        twin.pack_cards = self.pack_cards
        twin.picks_left = self.picks_left
        twin.after_pack = self.after_pack
        twin.excluded = self.excluded
        twin.plays = self.plays
        twin.hands_played = self.hands_played
        twin.last_hand = self.last_hand
        twin.last_score = self.last_score
        twin.ox_hand = self.ox_hand
        twin.unused_discards = self.unused_discards
        twin.skips = self.skips
        twin.tarots_used = self.tarots_used
        twin.planets_used = self.planets_used
        twin.last_consumable = self.last_consumable
        twin.ectoplasms_used = self.ectoplasms_used
        twin.starting_deck_size = self.starting_deck_size
        twin.gros_michel_extinct = self.gros_michel_extinct
        twin.bosses_drawn = self.bosses_drawn
        twin.orbital_hands = self.orbital_hands
        return twin

    def hand_size(self) -> i64:
        return max(0, self.base_hand_size + self.row.hand_size + self.round_hand_size)

    def sorts_by_suit(self) -> bool:
        return self.settings.sort_by_suit != self.sort_switched

    def whole_hand(self) -> i64:
        """Every position in the hand."""
        size: i64 = len(self.hand)
        return (1 << size) - 1

    def new_id(self) -> i64:
        self.next_id += 1
        return self.next_id - 1

    def set_deck(self, deck: vec[Card]) -> None:
        self.deck = deck
        self.census = Census(deck)

    def set_pile(self, pile: vec[Card]) -> None:
        self.pile = pile
        self.pile_size = len(pile)

    def level_up(self, hand: i64, levels: i64) -> None:
        self.levels = bumped(self.levels, hand, levels)

    def roll(self, stream: Stream) -> float:
        return self.streams.roll(stream, self.ante)

    def pick(self, stream: Stream, count: i64) -> i64:
        """One of `count` positions."""
        return below(next_words(self.streams.generator(stream, self.ante)), count)

    def chance(self, stream: Stream, odds: float) -> bool:
        """A chance of 1 in `odds`, before Oops! All 6s."""
        return self.roll(stream) < self.row.luck / odds
