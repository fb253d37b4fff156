"""Jokers that answer single cards, scored or held, and those that retrigger them."""

from typing import Final

from mypy_extensions import i64

from balatro_engine.core.cards import (
    ACE,
    CLUBS,
    DIAMONDS,
    GOLD,
    HEARTS,
    KING,
    QUEEN,
    SPADES,
    SUIT_NAMES,
    Card,
    face_key,
    parse_face,
    rank_chips,
    rank_set,
)
from balatro_engine.core.items import Joker
from balatro_engine.core.joker_kind import COMMON, LEGENDARY, RARE, UNCOMMON, JokerKind
from balatro_engine.core.kinds import (
    TAROT,
    define,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State
from balatro_engine.rules.discarding import EIGHT_BALL
from balatro_engine.rules.inventory import (
    has_consumable_room,
)
from balatro_engine.rules.play import Play
from balatro_engine.rules.table import (
    fits_suit,
    is_face,
    looks_like_face,
)

_BLOODSTONE: Final = Stream("bloodstone")
_BUSINESS: Final = Stream("business")
_PARKING: Final = Stream("parking")
_EIGHT_BALL: Final = Stream("8ball")


class PerCard(JokerKind):
    """Gives its numbers for each scored card of its suit or ranks."""

    def matches(self, state: State, card: Card) -> bool:
        return fits_suit(state, card, self.suit) if self.suit >= 0 else card.rank_bit & self.ranks != 0

    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        if self.matches(play.state, card):
            play.chips += self.chips
            play.mult = (play.mult + self.mult) * self.xmult
            play.earned += float(self.dollars)


class PerFace(PerCard):
    def matches(self, state: State, card: Card) -> bool:
        return looks_like_face(state, card)


define(
    PerCard(2, "j_greedy_joker", "Greedy Joker", COMMON, 5, suit=DIAMONDS, mult=3.0),
    "+3 Mult for each Diamond scored.",
)
define(
    PerCard(3, "j_lusty_joker", "Lusty Joker", COMMON, 5, suit=HEARTS, mult=3.0),
    "+3 Mult for each Heart scored.",
)
define(
    PerCard(4, "j_wrathful_joker", "Wrathful Joker", COMMON, 5, suit=SPADES, mult=3.0),
    "+3 Mult for each Spade scored.",
)
define(
    PerCard(5, "j_gluttenous_joker", "Gluttonous Joker", COMMON, 5, suit=CLUBS, mult=3.0),
    "+3 Mult for each Club scored.",
)
define(
    PerCard(116, "j_rough_gem", "Rough Gem", UNCOMMON, 7, suit=DIAMONDS, dollars=1, locked=True),
    "$1 for each Diamond scored.",
)
define(
    PerCard(118, "j_arrowhead", "Arrowhead", UNCOMMON, 7, suit=SPADES, chips=50.0, locked=True),
    "+50 Chips for each Spade scored.",
)
define(
    PerCard(119, "j_onyx_agate", "Onyx Agate", UNCOMMON, 7, suit=CLUBS, mult=7.0, locked=True),
    "+7 Mult for each Club scored.",
)
define(
    PerCard(31, "j_fibonacci", "Fibonacci", UNCOMMON, 8, ranks=rank_set(ACE, 2, 3, 5, 8), mult=8.0),
    "+8 Mult for each Ace, 2, 3, 5 or 8 scored.",
)
define(
    PerCard(39, "j_even_steven", "Even Steven", COMMON, 4, ranks=rank_set(2, 4, 6, 8, 10), mult=4.0),
    "+4 Mult for each 2, 4, 6, 8 or 10 scored.",
)
define(
    PerCard(40, "j_odd_todd", "Odd Todd", COMMON, 4, ranks=rank_set(ACE, 3, 5, 7, 9), chips=31.0),
    "+31 Chips for each Ace, 3, 5, 7 or 9 scored.",
)
define(
    PerCard(41, "j_scholar", "Scholar", COMMON, 4, ranks=rank_set(ACE), chips=20.0, mult=4.0),
    "+20 Chips and +4 Mult for each Ace scored.",
)
define(
    PerCard(101, "j_walkie_talkie", "Walkie Talkie", COMMON, 4, ranks=rank_set(4, 10), chips=10.0, mult=4.0),
    "+10 Chips and +4 Mult for each 10 or 4 scored.",
)
define(
    PerCard(147, "j_triboulet", "Triboulet", LEGENDARY, 20, ranks=rank_set(QUEEN, KING), xmult=2.0),
    "×2 Mult for each King or Queen scored.",
)
define(
    PerFace(33, "j_scary_face", "Scary Face", COMMON, 4, chips=30.0), "+30 Chips for each face card scored."
)
define(PerFace(104, "j_smiley", "Smiley Face", COMMON, 4, mult=5.0), "+5 Mult for each face card scored.")


class GoldenTicket(PerCard):
    def matches(self, state: State, card: Card) -> bool:
        return card.enhancement == GOLD


define(
    GoldenTicket(106, "j_ticket", "Golden Ticket", COMMON, 5, dollars=4, needs=GOLD, locked=True),
    "$4 for each Gold card scored.",
)


class Ancient(PerCard):
    def matches(self, state: State, card: Card) -> bool:
        return fits_suit(state, card, state.ancient_suit)

    def target(self, joker: Joker, state: State) -> str:
        return SUIT_NAMES[state.ancient_suit]

    def set_target(self, joker: Joker, state: State, target: str) -> None:
        state.ancient_suit = SUIT_NAMES.index(target)


define(
    Ancient(99, "j_ancient", "Ancient Joker", RARE, 8, xmult=1.5),
    "×1.5 Mult for each scored card of its suit, which changes every round.",
)


class Idol(PerCard):
    def matches(self, state: State, card: Card) -> bool:
        return card.rank_bit == 1 << state.idol_rank and fits_suit(state, card, state.idol_suit)

    def target(self, joker: Joker, state: State) -> str:
        return face_key(state.idol_rank, state.idol_suit)

    def set_target(self, joker: Joker, state: State, target: str) -> None:
        state.idol_rank, state.idol_suit = parse_face(target)


define(
    Idol(127, "j_idol", "The Idol", UNCOMMON, 6, xmult=2.0, locked=True),
    "×2 Mult for each scored card of its rank and suit, which change every round.",
)


class Photograph(JokerKind):
    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        for position in range(play.position):
            if play.scoring >> position & 1 and is_face(play.state, play.cards[position]):
                return
        if is_face(play.state, card):
            play.mult *= self.xmult

    def depends_on_other_cards(self) -> bool:
        return True


define(
    Photograph(78, "j_photograph", "Photograph", COMMON, 5, xmult=2.0),
    "×2 Mult each time the first face card of a hand scores.",
)


class Bloodstone(JokerKind):
    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        if fits_suit(play.state, card, self.suit):
            play.mult *= 1.0 + (self.xmult - 1.0) * play.luck(_BLOODSTONE, self.odds)


define(
    Bloodstone(117, "j_bloodstone", "Bloodstone", UNCOMMON, 7, suit=HEARTS, xmult=1.5, odds=2.0, locked=True),
    "Each Heart scored has a 1 in 2 chance of ×1.5 Mult.",
)


class BusinessCard(JokerKind):
    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        if is_face(play.state, card):
            play.earned += float(self.dollars) * play.luck(_BUSINESS, self.odds)


define(
    BusinessCard(42, "j_business", "Business Card", COMMON, 4, dollars=2, odds=2.0),
    "Each face card scored has a 1 in 2 chance of paying $2.",
)


class EightBall(JokerKind):
    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        if (
            card.rank_bit & self.ranks
            and has_consumable_room(play.state)
            and play.luck(_EIGHT_BALL, self.odds)
        ):
            play.create(TAROT, EIGHT_BALL)


define(
    EightBall(26, "j_8_ball", "8 Ball", COMMON, 5, ranks=rank_set(8), odds=4.0),
    "Each 8 scored has a 1 in 4 chance of creating a Tarot.",
)


class Hiker(JokerKind):
    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        walked = play.cards[play.position]  # A copier may have added to it in this same trigger.
        play.change(play.position, walked.changed(bonus_chips=walked.bonus_chips + int(self.chips)))


define(
    Hiker(56, "j_hiker", "Hiker", UNCOMMON, 5, chips=5.0), "Each card scored is worth 5 more Chips for good."
)


class PerHeldCard(JokerKind):
    def held(self, play: Play, card: Card) -> bool:
        if not card.rank_bit & self.ranks:
            return False
        play.mult = (play.mult + self.mult) * self.xmult
        return True


define(
    PerHeldCard(72, "j_baron", "Baron", RARE, 8, ranks=rank_set(KING), xmult=1.5),
    "×1.5 Mult for each King left in hand.",
)
define(
    PerHeldCard(
        140, "j_shoot_the_moon", "Shoot the Moon", COMMON, 5, ranks=rank_set(QUEEN), mult=13.0, locked=True
    ),
    "+13 Mult for each Queen left in hand.",
)


class RaisedFist(JokerKind):
    def held(self, play: Play, card: Card) -> bool:
        if not card.rank_bit:
            return False
        position: i64 = 0
        for other in play.cards:
            lower = other.rank < card.rank or (other.rank == card.rank and position > play.position)
            if lower and other.rank_bit and play.held >> position & 1:
                return False
            position += 1
        play.mult += 2.0 * float(rank_chips(card.rank))
        return True

    def depends_on_other_cards(self) -> bool:
        return True


define(
    RaisedFist(29, "j_raised_fist", "Raised Fist", COMMON, 5),
    "Adds twice the chip value of the lowest card left in hand to Mult.",
)


class ReservedParking(JokerKind):
    def held(self, play: Play, card: Card) -> bool:
        if not is_face(play.state, card):
            return False
        hit = play.luck(_PARKING, self.odds)
        play.earned += float(self.dollars) * hit
        return hit > 0.0


define(
    ReservedParking(82, "j_reserved_parking", "Reserved Parking", COMMON, 6, dollars=1, odds=2.0),
    "Each face card left in hand has a 1 in 2 chance of paying $1.",
)
define(
    JokerKind(19, "j_mime", "Mime", UNCOMMON, 5, held_repeats=1),
    "Cards left in hand have their effects once more.",
)


class Dusk(JokerKind):
    def retriggers(self, play: Play, card: Card) -> i64:
        return 1 if play.is_last_hand() else 0


define(Dusk(28, "j_dusk", "Dusk", UNCOMMON, 5), "On the round's last hand, every card scores once more.")


class Hack(JokerKind):
    def retriggers(self, play: Play, card: Card) -> i64:
        return 1 if card.rank_bit & self.ranks else 0


define(
    Hack(36, "j_hack", "Hack", UNCOMMON, 6, ranks=rank_set(2, 3, 4, 5)),
    "Each 2, 3, 4 and 5 scores once more.",
)


class SockAndBuskin(JokerKind):
    def retriggers(self, play: Play, card: Card) -> i64:
        return 1 if is_face(play.state, card) else 0


define(
    SockAndBuskin(109, "j_sock_and_buskin", "Sock and Buskin", UNCOMMON, 6, locked=True),
    "Each face card scores once more.",
)


class HangingChad(JokerKind):
    def retriggers(self, play: Play, card: Card) -> i64:
        return 0 if play.scoring & ((1 << play.position) - 1) else 2

    def depends_on_other_cards(self) -> bool:
        return True


define(
    HangingChad(115, "j_hanging_chad", "Hanging Chad", COMMON, 4, locked=True),
    "The first scoring card scores twice more.",
)
