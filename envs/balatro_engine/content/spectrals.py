"""Spectral cards."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.content.tarots import ChangesTargets, CreatesJoker, GivesJokerEdition
from balatro_engine.core.cards import (
    ACE,
    BLUE_SEAL,
    BONUS,
    CLUBS,
    DIAMONDS,
    GLASS,
    GOLD,
    GOLD_SEAL,
    HEARTS,
    JACK,
    LUCKY,
    MAX_HAND,
    MULT,
    NEGATIVE,
    POLYCHROME,
    PURPLE_SEAL,
    RED_SEAL,
    SPADES,
    STEEL,
    WILD,
    Card,
    by_id,
    cards_at,
    is_among,
    position_of,
)
from balatro_engine.core.items import Joker
from balatro_engine.core.joker_kind import LEGENDARY, RARE
from balatro_engine.core.kinds import (
    FROM_SHOP,
    SPECTRAL,
    ConsumableKind,
    define,
)
from balatro_engine.core.poker import (
    HAND_TYPES,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State
from balatro_engine.rules.inventory import (
    duplicate_joker,
    gain_joker,
    has_joker_room,
    pick_joker,
    remove_doomed,
)
from balatro_engine.rules.pools import (
    Source,
    draw_joker,
    sure_edition,
)
from balatro_engine.rules.table import (
    add_to_hand,
    change_card,
    destroy_from_hand,
    pick_position,
    set_played_mark,
    shuffled,
)

_VICTIM: Final = Stream("random_destroy")
_ENHANCEMENT: Final = Stream("spe_card")
_FAMILIAR: Final = Stream("familiar_create")
_GRIM: Final = Stream("grim_create")
_INCANTATION: Final = Stream("incantation_create")
_AURA: Final = Stream("aura")
_SIGIL: Final = Stream("sigil")
_OUIJA: Final = Stream("ouija")
_ECTOPLASM: Final = Stream("ectoplasm")
_IMMOLATE: Final = Stream("immolate")
_ANKH: Final = Stream("ankh_choice")
_HEX: Final = Stream("hex")
_WRAITH: Final = Source("wra")
_SOUL: Final = Source("sou")
_SUITS: Final = vec[i64]([SPADES, HEARTS, DIAMONDS, CLUBS])
_ENHANCEMENTS: Final = vec[i64]([BONUS, MULT, WILD, GLASS, STEEL, GOLD, LUCKY])


def _pick_suit(state: State, stream: Stream) -> i64:
    return _SUITS[state.pick(stream, 4)]


def _overflow(state: State, added: i64) -> str:
    return f"a hand holds at most {MAX_HAND} cards" if len(state.hand) + added > MAX_HAND else ""


class OnWholeHand(ConsumableKind):
    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        return "" if len(state.hand) >= 2 else "it needs a dealt hand of at least 2 cards"


class TradesCard(OnWholeHand):
    def new_face(self, state: State) -> tuple[i64, i64]:
        raise NotImplementedError

    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        return super().obstacle(state, targets, origin) or _overflow(state, self.amount - 1)

    def use(self, state: State, targets: i64) -> None:
        destroy_from_hand(state, 1 << pick_position(state, state.whole_hand(), _VICTIM), False)
        for _ in range(self.amount):
            rank, suit = self.new_face(state)
            enhancement = _ENHANCEMENTS[state.pick(_ENHANCEMENT, len(_ENHANCEMENTS))]
            add_to_hand(state, Card(state.new_id(), rank, suit, suit, enhancement))


class Familiar(TradesCard):
    def new_face(self, state: State) -> tuple[i64, i64]:
        return JACK + state.pick(_FAMILIAR, 3), _pick_suit(state, _FAMILIAR)


define(
    Familiar(SPECTRAL, 1, "c_familiar", "Familiar", amount=3),
    "Trades a random card in hand for 3 enhanced face cards.",
)


class Grim(TradesCard):
    def new_face(self, state: State) -> tuple[i64, i64]:
        return ACE, _pick_suit(state, _GRIM)


define(Grim(SPECTRAL, 2, "c_grim", "Grim", amount=2), "Trades a random card in hand for 2 enhanced Aces.")


class Incantation(TradesCard):
    def new_face(self, state: State) -> tuple[i64, i64]:
        return 2 + state.pick(_INCANTATION, 9), _pick_suit(state, _INCANTATION)


define(
    Incantation(SPECTRAL, 3, "c_incantation", "Incantation", amount=4),
    "Trades a random card in hand for 4 enhanced number cards.",
)


class Sigil(OnWholeHand):
    def use(self, state: State, targets: i64) -> None:
        suit = _pick_suit(state, _SIGIL)
        for position in range(len(state.hand)):
            change_card(state, position, state.hand[position].changed(suit=suit))


define(Sigil(SPECTRAL, 7, "c_sigil", "Sigil"), "Gives the whole hand one random suit.")


class Ouija(OnWholeHand):
    def use(self, state: State, targets: i64) -> None:
        rank = 2 + state.pick(_OUIJA, 13)
        for position in range(len(state.hand)):
            change_card(state, position, state.hand[position].changed(rank=rank))
        state.base_hand_size -= 1


define(Ouija(SPECTRAL, 8, "c_ouija", "Ouija"), "Gives the whole hand one random rank, for 1 less hand size.")


class Immolate(OnWholeHand):
    def use(self, state: State, targets: i64) -> None:
        victims: i64 = 0
        for card in shuffled(state, by_id(state.hand), _IMMOLATE)[:5]:
            victims |= 1 << position_of(state.hand, card.id)
        destroy_from_hand(state, victims, False)
        state.money += self.amount


define(
    Immolate(SPECTRAL, 10, "c_immolate", "Immolate", amount=20),
    "Destroys 5 random cards in hand and pays $20.",
)


class Seals(ChangesTargets):
    def changed(self, state: State, card: Card) -> Card:
        return card.changed(seal=self.becomes)


define(
    Seals(SPECTRAL, 4, "c_talisman", "Talisman", targets=1, becomes=GOLD_SEAL), "Gives a card a Gold seal."
)
define(Seals(SPECTRAL, 12, "c_deja_vu", "Deja Vu", targets=1, becomes=RED_SEAL), "Gives a card a Red seal.")
define(Seals(SPECTRAL, 14, "c_trance", "Trance", targets=1, becomes=BLUE_SEAL), "Gives a card a Blue seal.")
define(
    Seals(SPECTRAL, 15, "c_medium", "Medium", targets=1, becomes=PURPLE_SEAL), "Gives a card a Purple seal."
)


class Aura(ChangesTargets):
    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        return "that card has an edition" if cards_at(state.hand, targets)[0].edition else ""

    def changed(self, state: State, card: Card) -> Card:
        return card.changed(edition=sure_edition(state, _AURA))


define(Aura(SPECTRAL, 5, "c_aura", "Aura", targets=1), "Makes a card Foil, Holographic or Polychrome.")


class Cryptid(ConsumableKind):
    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        return _overflow(state, self.amount)

    def use(self, state: State, targets: i64) -> None:
        card = cards_at(state.hand, targets)[0]
        for _ in range(self.amount):
            twin = card.copied(state.new_id(), card.suit, False, False)
            set_played_mark(state, twin.id, is_among(card.id, state.played_ids))
            add_to_hand(state, twin)


define(
    Cryptid(SPECTRAL, 16, "c_cryptid", "Cryptid", targets=1, amount=2), "Adds 2 copies of a card to the hand."
)


class Wraith(CreatesJoker):
    def use(self, state: State, targets: i64) -> None:
        gain_joker(state, draw_joker(state, _WRAITH, RARE), False)
        state.money = 0


define(Wraith(SPECTRAL, 6, "c_wraith", "Wraith"), "Creates a rare joker and sets your money to $0.")


class Soul(CreatesJoker):
    def in_pool(self, state: State) -> bool:
        return False

    def use(self, state: State, targets: i64) -> None:
        gain_joker(state, draw_joker(state, _SOUL, LEGENDARY), False)


define(Soul(SPECTRAL, 17, "c_soul", "The Soul"), "Creates a legendary joker.")


class Ectoplasm(GivesJokerEdition):
    def use(self, state: State, targets: i64) -> None:
        joker = pick_joker(state, self.candidates(state), _ECTOPLASM)
        joker.edition = NEGATIVE
        if not joker.debuff:
            joker.adds_slot = True
            state.joker_slots += 1
        state.ectoplasms_used += 1
        state.base_hand_size -= state.ectoplasms_used


define(
    Ectoplasm(SPECTRAL, 9, "c_ectoplasm", "Ectoplasm"),
    "Makes a random joker Negative, for 1 less hand size the first time, 2 the second, and so on.",
)


def _destroy_other_jokers(state: State, survivor: Joker) -> None:
    for joker in state.jokers:
        joker.doomed = joker is not survivor and not joker.eternal
    remove_doomed(state, False)


class Hex(GivesJokerEdition):
    def use(self, state: State, targets: i64) -> None:
        joker = pick_joker(state, self.candidates(state), _HEX)
        joker.edition = POLYCHROME
        _destroy_other_jokers(state, joker)


define(Hex(SPECTRAL, 13, "c_hex", "Hex"), "Makes a random joker Polychrome and destroys the others.")


class Ankh(ConsumableKind):
    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        if not len(state.jokers) or state.joker_slots <= 1:
            return "it needs a joker and more than one joker slot"
        # The shop takes the money first and finds out afterwards.
        return "" if origin == FROM_SHOP or has_joker_room(state) else "no joker slot is free"

    def use(self, state: State, targets: i64) -> None:
        if has_joker_room(state):
            joker = pick_joker(state, list(state.jokers), _ANKH)
            _destroy_other_jokers(state, joker)
            duplicate_joker(state, joker, False)


define(Ankh(SPECTRAL, 11, "c_ankh", "Ankh"), "Duplicates a random joker and destroys the others.")


class BlackHole(ConsumableKind):
    def in_pool(self, state: State) -> bool:
        return False

    def use(self, state: State, targets: i64) -> None:
        for hand in range(HAND_TYPES):
            state.level_up(hand, 1)


define(BlackHole(SPECTRAL, 18, "c_black_hole", "Black Hole"), "Every hand type gains a level.")
