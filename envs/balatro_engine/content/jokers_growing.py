"""Jokers that store a bonus, which grows or wears away."""

from typing import Final

from mypy_extensions import i64

from balatro_engine.core.cards import (
    GLASS,
    JACK,
    LUCKY,
    PLAIN,
    SUIT_NAMES,
    Card,
    rank_set,
)
from balatro_engine.core.items import Joker
from balatro_engine.core.joker_kind import COMMON, LEGENDARY, RARE, UNCOMMON, JokerKind
from balatro_engine.core.kinds import (
    define,
)
from balatro_engine.core.poker import (
    HAND_TYPES,
    STRAIGHT,
    TWO_PAIR,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import BOSS, State
from balatro_engine.rules.discarding import Discard
from balatro_engine.rules.inventory import (
    pick_joker,
)
from balatro_engine.rules.play import Play
from balatro_engine.rules.prices import sell_value
from balatro_engine.rules.rounds import Selection
from balatro_engine.rules.table import (
    is_face,
    is_suit,
)

_MADNESS: Final = Stream("madness")


class Stored(JokerKind):
    """Gives its stored value as chips, as mult or as a multiplier."""

    def main(self, joker: Joker, play: Play) -> None:
        if self.stores_xmult:
            play.mult *= joker.value
        elif self.stores_chips:
            play.chips += joker.value
        else:
            play.mult += joker.value


class GrowsWithHand(Stored):
    def before(self, joker: Joker, play: Play) -> None:
        if play.contains(self.hand):
            joker.value += self.step


define(
    GrowsWithHand(
        49, "j_runner", "Runner", COMMON, 5, stores="chips", step=15.0, hand=STRAIGHT, perishable=False
    ),
    "Gains +15 Chips with each Straight.",
)
define(
    GrowsWithHand(
        98,
        "j_trousers",
        "Spare Trousers",
        UNCOMMON,
        6,
        stores="mult",
        step=2.0,
        hand=TWO_PAIR,
        perishable=False,
    ),
    "Gains +2 Mult with each Two Pair.",
)


class Square(Stored):
    def before(self, joker: Joker, play: Play) -> None:
        if play.size() == 4:
            joker.value += self.step


define(
    Square(65, "j_square", "Square Joker", COMMON, 4, stores="chips", step=4.0, perishable=False),
    "Gains +4 Chips with each play of exactly 4 cards.",
)


class RideTheBus(Stored):
    def before(self, joker: Joker, play: Play) -> None:
        joker.value += self.step
        position: i64 = 0
        for card in play.cards:
            if play.scoring >> position & 1 and is_face(play.state, card):
                joker.value = 0.0
            position += 1


define(
    RideTheBus(44, "j_ride_the_bus", "Ride the Bus", COMMON, 6, stores="mult", step=1.0, perishable=False),
    "Gains +1 Mult with each hand, and loses it all when a face card scores.",
)


class Green(Stored):
    def before(self, joker: Joker, play: Play) -> None:
        joker.value += self.step

    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        if discard.ends_with(card):
            joker.value = max(0.0, joker.value - self.step)


define(
    Green(58, "j_green_joker", "Green Joker", COMMON, 4, stores="mult", step=1.0, perishable=False),
    "Gains +1 Mult with each hand, and loses 1 with each discard.",
)


class Obelisk(Stored):
    def before(self, joker: Joker, play: Play) -> None:
        plays = play.state.plays
        for hand in range(HAND_TYPES):
            if plays[hand] > plays[play.hand]:
                joker.value += self.step
                return
        joker.value = 1.0


define(
    Obelisk(75, "j_obelisk", "Obelisk", RARE, 8, stores="xmult", step=0.2, perishable=False),
    "Gains ×0.2 Mult with each hand, and starts over when the most played type is played.",
)


class Vampire(Stored):
    def before(self, joker: Joker, play: Play) -> None:
        drained = 0.0
        position: i64 = 0
        for card in play.cards:
            if play.scoring >> position & 1 and card.enhancement != PLAIN and not card.debuff:
                play.enhance(position, PLAIN)
                drained += 1.0
            position += 1
        joker.value += self.step * drained

    def depends_on_other_cards(self) -> bool:
        return True


define(
    Vampire(68, "j_vampire", "Vampire", UNCOMMON, 7, stores="xmult", step=0.1, perishable=False),
    "Strips scoring cards of their enhancements, and gains ×0.1 Mult for each.",
)


class Wee(Stored):
    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        if card.rank_bit & self.ranks:
            joker.value += self.step

    def depends_on_other_cards(self) -> bool:
        return True


define(
    Wee(
        124,
        "j_wee",
        "Wee Joker",
        RARE,
        8,
        stores="chips",
        step=8.0,
        ranks=rank_set(2),
        perishable=False,
        locked=True,
    ),
    "Gains +8 Chips for each 2 scored.",
)


class LuckyCat(Stored):
    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        joker.value += self.step * play.lucky_hit

    def depends_on_other_cards(self) -> bool:
        return True


define(
    LuckyCat(
        91, "j_lucky_cat", "Lucky Cat", UNCOMMON, 6, stores="xmult", step=0.25, needs=LUCKY, perishable=False
    ),
    "Gains ×0.25 Mult whenever a Lucky card hits.",
)


class Castle(Stored):
    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        if is_suit(state, card, state.castle_suit):
            joker.value += self.step

    def target(self, joker: Joker, state: State) -> str:
        return SUIT_NAMES[state.castle_suit]

    def set_target(self, joker: Joker, state: State, target: str) -> None:
        state.castle_suit = SUIT_NAMES.index(target)


define(
    Castle(103, "j_castle", "Castle", UNCOMMON, 6, stores="chips", step=3.0, perishable=False),
    "Gains +3 Chips for each discarded card of its suit, which changes every round.",
)


class HitTheRoad(Stored):
    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        if card.rank_bit & self.ranks and not card.debuff:
            joker.value += self.step

    def round_ended(self, joker: Joker, state: State) -> None:
        joker.value = 1.0


define(
    HitTheRoad(
        130,
        "j_hit_the_road",
        "Hit the Road",
        RARE,
        8,
        stores="xmult",
        step=0.5,
        ranks=rank_set(JACK),
        locked=True,
    ),
    "Gains ×0.5 Mult for each Jack discarded, until the round ends.",
)


class Yorick(Stored):
    """`count` is the number of cards still to discard."""

    def created(self, joker: Joker, state: State) -> None:
        joker.count = 23

    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        joker.count -= 1
        if joker.count <= 0:
            self.created(joker, state)
            joker.value += self.step


define(
    Yorick(148, "j_yorick", "Yorick", LEGENDARY, 20, stores="xmult", step=1.0, counts="remaining"),
    "Gains ×1 Mult for every 23 cards discarded.",
)


class Dagger(Stored):
    def selected(self, joker: Joker, state: State, selection: Selection) -> None:
        jokers = state.jokers
        for slot in range(len(jokers) - 1):
            victim = jokers[slot + 1]
            if jokers[slot] is joker and not victim.eternal and not victim.doomed:
                victim.doomed = True
                selection.freed_slots += 1
                joker.value += self.step * float(sell_value(state, victim))


define(
    Dagger(21, "j_ceremonial", "Ceremonial Dagger", UNCOMMON, 6, stores="mult", step=2.0, perishable=False),
    "As a blind is selected, destroys the joker to its right and gains twice its sell value as Mult.",
)


class Madness(Stored):
    def selected(self, joker: Joker, state: State, selection: Selection) -> None:
        if state.blind != BOSS:
            joker.value += self.step
            victims = [each for each in state.jokers if not (each is joker or each.eternal or each.doomed)]
            if victims:
                pick_joker(state, victims, _MADNESS).doomed = True


define(
    Madness(64, "j_madness", "Madness", UNCOMMON, 7, stores="xmult", step=0.5, perishable=False),
    "As a Small or Big Blind is selected, gains ×0.5 Mult and destroys a random other joker.",
)


class Constellation(Stored):
    def planet_used(self, joker: Joker) -> None:
        joker.value += self.step


define(
    Constellation(
        55, "j_constellation", "Constellation", UNCOMMON, 6, stores="xmult", step=0.1, perishable=False
    ),
    "Gains ×0.1 Mult for each Planet used.",
)


class RedCard(Stored):
    def pack_skipped(self, joker: Joker) -> None:
        joker.value += self.step


define(
    RedCard(63, "j_red_card", "Red Card", COMMON, 5, stores="mult", step=3.0, perishable=False),
    "Gains +3 Mult for each pack skipped.",
)


class FlashCard(Stored):
    def rerolled(self, joker: Joker) -> None:
        joker.value += self.step


define(
    FlashCard(96, "j_flash", "Flash Card", UNCOMMON, 5, stores="mult", step=2.0, perishable=False),
    "Gains +2 Mult for each shop reroll.",
)


class Campfire(Stored):
    def other_sold(self, joker: Joker) -> None:
        joker.value += self.step

    def round_ended(self, joker: Joker, state: State) -> None:
        if state.blind == BOSS:
            joker.value = 1.0


define(
    Campfire(105, "j_campfire", "Campfire", RARE, 9, stores="xmult", step=0.25),
    "Gains ×0.25 Mult for each card sold, until a boss is beaten.",
)


class Hologram(Stored):
    def card_added(self, joker: Joker) -> None:
        joker.value += self.step


define(
    Hologram(70, "j_hologram", "Hologram", UNCOMMON, 7, stores="xmult", step=0.25, perishable=False),
    "Gains ×0.25 Mult for each playing card added to the deck.",
)


class GlassJoker(Stored):
    def card_destroyed(self, joker: Joker, state: State, card: Card, shattered: bool) -> None:
        if shattered and card.enhancement == GLASS:
            joker.value += self.step


define(
    GlassJoker(
        120,
        "j_glass",
        "Glass Joker",
        UNCOMMON,
        6,
        stores="xmult",
        step=0.75,
        needs=GLASS,
        perishable=False,
        locked=True,
    ),
    "Gains ×0.75 Mult for each Glass card destroyed.",
)


class Caino(Stored):
    def card_destroyed(self, joker: Joker, state: State, card: Card, shattered: bool) -> None:
        if is_face(state, card):
            joker.value += self.step


define(
    Caino(146, "j_caino", "Caino", LEGENDARY, 20, stores="xmult", step=1.0),
    "Gains ×1 Mult for each face card destroyed.",
)


def _wear(joker: Joker, spent_at: float) -> None:
    if joker.value - joker.rules.step <= spent_at:
        joker.doomed = True
    else:
        joker.value -= joker.rules.step


class IceCream(Stored):
    def after(self, joker: Joker) -> None:
        _wear(joker, 0.0)


define(
    IceCream(50, "j_ice_cream", "Ice Cream", COMMON, 5, stores="chips", start=100.0, step=5.0, eternal=False),
    "+100 Chips, less 5 after each hand.",
)


class Popcorn(Stored):
    def round_ended(self, joker: Joker, state: State) -> None:
        _wear(joker, 0.0)


define(
    Popcorn(97, "j_popcorn", "Popcorn", COMMON, 5, stores="mult", start=20.0, step=4.0, eternal=False),
    "+20 Mult, less 4 after each round.",
)


class Ramen(Stored):
    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        _wear(joker, 1.0)


define(
    Ramen(100, "j_ramen", "Ramen", UNCOMMON, 6, stores="xmult", start=2.0, step=0.01, eternal=False),
    "×2 Mult, less 0.01 for each card discarded.",
)


class Seltzer(JokerKind):
    def retriggers(self, play: Play, card: Card) -> i64:
        return 1

    def after(self, joker: Joker) -> None:
        _wear(joker, 0.0)


define(
    Seltzer(102, "j_selzer", "Seltzer", UNCOMMON, 6, stores="hands", start=10.0, step=1.0, eternal=False),
    "For 10 hands, every card scores once more.",
)


class TurtleBean(JokerKind):
    def extra_hand_size(self, joker: Joker) -> i64:
        return i64(joker.value)

    def round_ended(self, joker: Joker, state: State) -> None:
        _wear(joker, 0.0)


define(
    TurtleBean(
        80,
        "j_turtle_bean",
        "Turtle Bean",
        UNCOMMON,
        6,
        stores="hand_size",
        start=5.0,
        step=1.0,
        copyable=False,
        eternal=False,
    ),
    "+5 hand size, less 1 after each round.",
)
