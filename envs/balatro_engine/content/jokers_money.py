"""Jokers that earn or save money."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import (
    RANK_LETTERS,
    Card,
    count_bits,
    parse_rank,
    rank_set,
)
from balatro_engine.core.items import Item, Joker
from balatro_engine.core.joker_kind import COMMON, UNCOMMON, JokerKind
from balatro_engine.core.kinds import (
    define,
)
from balatro_engine.core.poker import (
    FREE_PLANETS,
    HAND_NAMES,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import BOSS, State
from balatro_engine.rules.discarding import Discard
from balatro_engine.rules.play import Play
from balatro_engine.rules.pools import (
    visible_hands,
)
from balatro_engine.rules.table import (
    is_face,
)

_TO_DO: Final = Stream("to_do")


class Golden(JokerKind):
    def payout(self, joker: Joker, state: State) -> i64:
        return self.dollars


define(
    Golden(90, "j_golden", "Golden Joker", COMMON, 6, dollars=4, copyable=False), "Pays $4 after each round."
)


class DelayedGratification(JokerKind):
    def payout(self, joker: Joker, state: State) -> i64:
        return 0 if state.discards_used else self.dollars * state.discards_left


define(
    DelayedGratification(35, "j_delayed_grat", "Delayed Gratification", COMMON, 4, dollars=2, copyable=False),
    "After a round without discarding, pays $2 for each discard.",
)


class CloudNine(JokerKind):
    def payout(self, joker: Joker, state: State) -> i64:
        total: i64 = 0
        for card in state.deck:
            if card.rank_bit & self.ranks:
                total += self.dollars
        return total


define(
    CloudNine(73, "j_cloud_9", "Cloud 9", UNCOMMON, 7, dollars=1, ranks=rank_set(9), copyable=False),
    "After each round, pays $1 for each 9 in the deck.",
)


class Satellite(JokerKind):
    def payout(self, joker: Joker, state: State) -> i64:
        return self.dollars * count_bits(state.planets_used)


define(
    Satellite(139, "j_satellite", "Satellite", UNCOMMON, 6, dollars=1, copyable=False, locked=True),
    "After each round, pays $1 for each different Planet used in the run.",
)


class Rocket(JokerKind):
    def round_ended(self, joker: Joker, state: State) -> None:
        if state.blind == BOSS:
            joker.value += self.step

    def payout(self, joker: Joker, state: State) -> i64:
        return i64(joker.value)


define(
    Rocket(
        74,
        "j_rocket",
        "Rocket",
        UNCOMMON,
        6,
        stores="dollars",
        start=1.0,
        step=2.0,
        copyable=False,
        perishable=False,
    ),
    "Pays $1 after each round, and $2 more for each boss beaten.",
)


class Egg(JokerKind):
    def round_ended(self, joker: Joker, state: State) -> None:
        joker.extra_sell += self.dollars


define(Egg(46, "j_egg", "Egg", COMMON, 4, dollars=3, copyable=False), "Sells for $3 more after each round.")


class GiftCard(JokerKind):
    def round_ended(self, joker: Joker, state: State) -> None:
        for other in state.jokers:
            other.extra_sell += self.dollars
        state.consumables = vec[Item]([item.copy() for item in state.consumables])
        for item in state.consumables:
            item.extra_sell += self.dollars


define(
    GiftCard(79, "j_gift", "Gift Card", UNCOMMON, 6, dollars=1, copyable=False),
    "Every joker and consumable sells for $1 more after each round.",
)


class ToDoList(JokerKind):
    """`count` is the hand type that it asks for."""

    def created(self, joker: Joker, state: State) -> None:
        hands = visible_hands(state)
        joker.count = hands[state.pick(_TO_DO, len(hands))]

    def before(self, joker: Joker, play: Play) -> None:
        if play.hand == joker.count:
            play.earned += float(self.dollars)

    def round_ended(self, joker: Joker, state: State) -> None:
        hands = [hand for hand in visible_hands(state) if hand != joker.count]
        joker.count = hands[state.pick(_TO_DO, len(hands))]

    def target(self, joker: Joker, state: State) -> str:
        return HAND_NAMES[joker.count]

    def set_target(self, joker: Joker, state: State, target: str) -> None:
        joker.count = HAND_NAMES.index(target)


define(
    ToDoList(60, "j_todo_list", "To Do List", COMMON, 4, dollars=4),
    "$4 for playing its hand type, which changes every round.",
)


class Matador(JokerKind):
    def rejected(self, play: Play) -> None:
        play.earned += float(self.dollars)

    def main(self, joker: Joker, play: Play) -> None:
        if play.boss_triggered:
            play.earned += float(self.dollars)


define(
    Matador(129, "j_matador", "Matador", UNCOMMON, 7, dollars=8, locked=True),
    "$8 for each hand that sets off the boss.",
)


class Faceless(JokerKind):
    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        if discard.ends_with(card) and sum(is_face(state, other) for other in discard.cards) >= 3:
            state.money += self.dollars


define(
    Faceless(57, "j_faceless", "Faceless Joker", COMMON, 4, dollars=5),
    "$5 for discarding 3 or more face cards together.",
)


class MailInRebate(JokerKind):
    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        if card.rank_bit == 1 << state.mail_rank and not card.debuff:
            state.money += self.dollars

    def target(self, joker: Joker, state: State) -> str:
        return RANK_LETTERS[state.mail_rank]

    def set_target(self, joker: Joker, state: State, target: str) -> None:
        state.mail_rank = parse_rank(target)


define(
    MailInRebate(83, "j_mail", "Mail-In Rebate", COMMON, 4, dollars=5),
    "$5 for each discarded card of its rank, which changes every round.",
)


class TradingCard(JokerKind):
    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        if state.discards_used == 0 and len(discard.cards) == 1:
            state.money += self.dollars
            discard.destroys = True


define(
    TradingCard(95, "j_trading", "Trading Card", UNCOMMON, 6, dollars=3, copyable=False),
    "When a round's first discard is a single card, destroys it and pays $3.",
)
define(
    JokerKind(20, "j_credit_card", "Credit Card", COMMON, 1, credit=20, copyable=False), "Allows $20 of debt."
)
define(
    JokerKind(30, "j_chaos", "Chaos the Clown", COMMON, 4, free_rerolls=1, copyable=False),
    "One reroll in each shop is free.",
)
define(
    JokerKind(84, "j_to_the_moon", "To the Moon", UNCOMMON, 5, interest=1, copyable=False),
    "Each $5 that earns interest earns $1 more.",
)
define(
    JokerKind(
        143, "j_astronomer", "Astronomer", UNCOMMON, 8, bends=FREE_PLANETS, copyable=False, locked=True
    ),
    "Planets and Celestial Packs cost nothing.",
)
