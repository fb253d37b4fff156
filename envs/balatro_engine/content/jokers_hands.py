"""Jokers that give a bonus once a hand, depending on what was played and when."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import (
    ALL_SUITS,
    BLACK_SUITS,
    CLUBS,
    DIAMONDS,
    HEARTS,
    SPADES,
    WILD,
    count_bits,
    suit_bit,
)
from balatro_engine.core.items import Joker
from balatro_engine.core.joker_kind import COMMON, RARE, UNCOMMON, JokerKind
from balatro_engine.core.kinds import (
    define,
)
from balatro_engine.core.poker import (
    FLUSH,
    FOUR_OF_A_KIND,
    NO_HAND,
    PAIR,
    STRAIGHT,
    THREE_OF_A_KIND,
    TWO_PAIR,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State
from balatro_engine.rules.play import Play
from balatro_engine.rules.table import (
    suits_of,
)

_MISPRINT: Final = Stream("misprint")
_SPACE: Final = Stream("space")
_GROS_MICHEL: Final = Stream("gros_michel")
_CAVENDISH: Final = Stream("cavendish")


class Bonus(JokerKind):
    """Gives its numbers whenever it applies: by default, when the play contains its hand type, if any."""

    def applies(self, joker: Joker, play: Play) -> bool:
        return self.hand == NO_HAND or play.contains(self.hand)

    def main(self, joker: Joker, play: Play) -> None:
        if self.applies(joker, play):
            play.chips += self.chips
            play.mult = (play.mult + self.mult) * self.xmult


define(Bonus(1, "j_joker", "Joker", COMMON, 2, mult=4.0), "+4 Mult.")
define(
    Bonus(136, "j_stuntman", "Stuntman", RARE, 7, chips=250.0, hand_size=-2, locked=True),
    "+250 Chips, for 2 less hand size.",
)
define(Bonus(6, "j_jolly", "Jolly Joker", COMMON, 3, hand=PAIR, mult=8.0), "+8 Mult with a Pair.")
define(
    Bonus(7, "j_zany", "Zany Joker", COMMON, 4, hand=THREE_OF_A_KIND, mult=12.0),
    "+12 Mult with Three of a Kind.",
)
define(Bonus(8, "j_mad", "Mad Joker", COMMON, 4, hand=TWO_PAIR, mult=10.0), "+10 Mult with Two Pair.")
define(Bonus(9, "j_crazy", "Crazy Joker", COMMON, 4, hand=STRAIGHT, mult=12.0), "+12 Mult with a Straight.")
define(Bonus(10, "j_droll", "Droll Joker", COMMON, 4, hand=FLUSH, mult=10.0), "+10 Mult with a Flush.")
define(Bonus(11, "j_sly", "Sly Joker", COMMON, 3, hand=PAIR, chips=50.0), "+50 Chips with a Pair.")
define(
    Bonus(12, "j_wily", "Wily Joker", COMMON, 4, hand=THREE_OF_A_KIND, chips=100.0),
    "+100 Chips with Three of a Kind.",
)
define(
    Bonus(13, "j_clever", "Clever Joker", COMMON, 4, hand=TWO_PAIR, chips=80.0), "+80 Chips with Two Pair."
)
define(
    Bonus(14, "j_devious", "Devious Joker", COMMON, 4, hand=STRAIGHT, chips=100.0),
    "+100 Chips with a Straight.",
)
define(Bonus(15, "j_crafty", "Crafty Joker", COMMON, 4, hand=FLUSH, chips=80.0), "+80 Chips with a Flush.")
define(Bonus(131, "j_duo", "The Duo", RARE, 8, hand=PAIR, xmult=2.0, locked=True), "×2 Mult with a Pair.")
define(
    Bonus(132, "j_trio", "The Trio", RARE, 8, hand=THREE_OF_A_KIND, xmult=3.0, locked=True),
    "×3 Mult with Three of a Kind.",
)
define(
    Bonus(133, "j_family", "The Family", RARE, 8, hand=FOUR_OF_A_KIND, xmult=4.0, locked=True),
    "×4 Mult with Four of a Kind.",
)
define(
    Bonus(134, "j_order", "The Order", RARE, 8, hand=STRAIGHT, xmult=3.0, locked=True),
    "×3 Mult with a Straight.",
)
define(
    Bonus(135, "j_tribe", "The Tribe", RARE, 8, hand=FLUSH, xmult=2.0, locked=True), "×2 Mult with a Flush."
)


class Half(Bonus):
    def applies(self, joker: Joker, play: Play) -> bool:
        return play.size() <= 3


define(Half(16, "j_half", "Half Joker", COMMON, 5, mult=20.0), "+20 Mult when at most 3 cards are played.")


class MysticSummit(Bonus):
    def applies(self, joker: Joker, play: Play) -> bool:
        return play.state.discards_left == 0


define(
    MysticSummit(23, "j_mystic_summit", "Mystic Summit", COMMON, 5, mult=15.0),
    "+15 Mult once the discards are used up.",
)


class Acrobat(Bonus):
    def applies(self, joker: Joker, play: Play) -> bool:
        return play.is_last_hand()


define(
    Acrobat(108, "j_acrobat", "Acrobat", UNCOMMON, 6, xmult=3.0, locked=True),
    "×3 Mult on the round's last hand.",
)


class CardSharp(Bonus):
    def applies(self, joker: Joker, play: Play) -> bool:
        return play.state.round_hands >> play.hand & 1 != 0


define(
    CardSharp(62, "j_card_sharp", "Card Sharp", UNCOMMON, 6, xmult=3.0),
    "×3 Mult when a hand type is repeated within a round.",
)


class LoyaltyCard(Bonus):
    """`count` is the run's total of hands when the card was made, so it counts on while debuffed."""

    def created(self, joker: Joker, state: State) -> None:
        joker.count = state.hands_played

    def counter(self, joker: Joker, state: State) -> i64:
        return 5 - (state.hands_played - joker.count) % 6

    def set_counter(self, joker: Joker, state: State, count: i64) -> None:
        joker.count = state.hands_played - (5 - count)

    def applies(self, joker: Joker, play: Play) -> bool:
        return self.counter(joker, play.state) == 0


define(
    LoyaltyCard(25, "j_loyalty_card", "Loyalty Card", UNCOMMON, 5, xmult=4.0, counts="remaining"),
    "×4 Mult on every sixth hand.",
)


class Blackboard(Bonus):
    def applies(self, joker: Joker, play: Play) -> bool:
        position: i64 = 0
        for card in play.cards:
            if play.held >> position & 1 and not card.suits & BLACK_SUITS:
                return False
            position += 1
        return True


define(
    Blackboard(48, "j_blackboard", "Blackboard", UNCOMMON, 6, xmult=3.0),
    "×3 Mult when only Spades and Clubs are left in hand.",
)


def _fill_first(missing: i64, suits: i64, order: vec[i64]) -> i64:
    for suit in order:
        if missing & suits & suit_bit(suit):
            return missing & ~suit_bit(suit)
    return missing


_FLOWER_ORDER: Final = vec[i64]([HEARTS, DIAMONDS, SPADES, CLUBS])
_DOUBLE_ORDER: Final = vec[i64]([CLUBS, DIAMONDS, SPADES, HEARTS])


class FlowerPot(Bonus):
    def applies(self, joker: Joker, play: Play) -> bool:
        missing: i64 = ALL_SUITS
        wilds: i64 = 0
        position: i64 = 0
        for card in play.cards:
            if play.scoring >> position & 1:
                if card.enhancement != WILD:
                    missing = _fill_first(missing, suits_of(play.state, card), _FLOWER_ORDER)
                elif not card.debuff:
                    wilds += 1
            position += 1
        return count_bits(missing) <= wilds


define(
    FlowerPot(122, "j_flower_pot", "Flower Pot", UNCOMMON, 6, xmult=3.0, locked=True),
    "×3 Mult when all four suits score.",
)


class SeeingDouble(Bonus):
    def applies(self, joker: Joker, play: Play) -> bool:
        missing: i64 = ALL_SUITS
        wilds: i64 = 0
        position: i64 = 0
        for card in play.cards:
            if play.scoring >> position & 1 and not card.debuff:
                if card.enhancement == WILD:
                    wilds += 1
                else:
                    missing &= ~suits_of(play.state, card)
            position += 1
        for _ in range(wilds):
            missing = _fill_first(missing, ALL_SUITS, _DOUBLE_ORDER)
        return not missing & suit_bit(CLUBS) and count_bits(missing) <= 2


define(
    SeeingDouble(128, "j_seeing_double", "Seeing Double", UNCOMMON, 6, xmult=2.0, locked=True),
    "×2 Mult when a Club scores with another suit.",
)


class GrosMichel(Bonus):
    def in_pool(self, state: State) -> bool:
        return not state.gros_michel_extinct

    def round_ended(self, joker: Joker, state: State) -> None:
        if state.chance(_GROS_MICHEL, self.odds):
            joker.doomed = state.gros_michel_extinct = True


define(
    GrosMichel(38, "j_gros_michel", "Gros Michel", COMMON, 5, mult=15.0, odds=6.0, eternal=False),
    "+15 Mult. After each round, a 1 in 6 chance of dying out.",
)


class Cavendish(Bonus):
    def in_pool(self, state: State) -> bool:
        return state.gros_michel_extinct

    def round_ended(self, joker: Joker, state: State) -> None:
        joker.doomed = state.chance(_CAVENDISH, self.odds)


define(
    Cavendish(61, "j_cavendish", "Cavendish", COMMON, 4, xmult=3.0, odds=1000.0, eternal=False),
    "×3 Mult. After each round, a 1 in 1,000 chance of being destroyed.",
)


class Misprint(JokerKind):
    def main(self, joker: Joker, play: Play) -> None:
        most = self.mult
        play.mult += most / 2.0 if play.preview else float(play.state.pick(_MISPRINT, int(most) + 1))


define(Misprint(27, "j_misprint", "Misprint", COMMON, 4, mult=23.0), "Adds from 0 to 23 Mult, at random.")


class Space(JokerKind):
    def before(self, joker: Joker, play: Play) -> None:
        play.level += play.luck(_SPACE, self.odds)


define(
    Space(45, "j_space", "Space Joker", UNCOMMON, 5, odds=4.0),
    "Each hand has a 1 in 4 chance of gaining a level before it scores.",
)
