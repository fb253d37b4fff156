"""Tarots, and the shapes that Spectrals share with them."""

from typing import Final

from mypy_extensions import i64

from balatro_engine.core.cards import (
    ACE,
    BONUS,
    CLUBS,
    DIAMONDS,
    GLASS,
    GOLD,
    HEARTS,
    LUCKY,
    MULT,
    SPADES,
    STEEL,
    STONE,
    WILD,
    Card,
    cards_at,
    is_among,
    position_of,
)
from balatro_engine.core.items import Joker
from balatro_engine.core.kinds import (
    FROM_TRAY,
    PLANET,
    TAROT,
    ConsumableKind,
    define,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State
from balatro_engine.rules.inventory import (
    create_consumable,
    gain_consumable,
    gain_joker,
    has_consumable_room,
    has_joker_room,
    pick_joker,
)
from balatro_engine.rules.pools import (
    Source,
    draw_joker,
    new_consumable,
    sure_edition,
)
from balatro_engine.rules.prices import jokers_sell_value
from balatro_engine.rules.table import (
    change_card,
    destroy_from_hand,
    set_played_mark,
)

_WHEEL: Final = Stream("wheel_of_fortune")
_EMPEROR: Final = Source("emp")
_PRIESTESS: Final = Source("pri")
_JUDGEMENT: Final = Source("jud")


class ChangesTargets(ConsumableKind):
    def changed(self, state: State, card: Card) -> Card:
        raise NotImplementedError

    def use(self, state: State, targets: i64) -> None:
        position: i64 = 0
        for card in state.hand:
            if targets >> position & 1:
                change_card(state, position, self.changed(state, card))
            position += 1


class Enhances(ChangesTargets):
    def changed(self, state: State, card: Card) -> Card:
        set_played_mark(state, card.id, False)
        return card.changed(enhancement=self.becomes)


define(
    Enhances(TAROT, 2, "c_magician", "The Magician", targets=2, becomes=LUCKY), "Makes up to 2 cards Lucky."
)
define(
    Enhances(TAROT, 4, "c_empress", "The Empress", targets=2, becomes=MULT), "Makes up to 2 cards Mult cards."
)
define(
    Enhances(TAROT, 6, "c_heirophant", "The Hierophant", targets=2, becomes=BONUS),
    "Makes up to 2 cards Bonus cards.",
)
define(Enhances(TAROT, 7, "c_lovers", "The Lovers", targets=1, becomes=WILD), "Makes a card Wild.")
define(Enhances(TAROT, 8, "c_chariot", "The Chariot", targets=1, becomes=STEEL), "Makes a card Steel.")
define(Enhances(TAROT, 9, "c_justice", "Justice", targets=1, becomes=GLASS), "Makes a card Glass.")
define(Enhances(TAROT, 16, "c_devil", "The Devil", targets=1, becomes=GOLD), "Makes a card Gold.")
define(Enhances(TAROT, 17, "c_tower", "The Tower", targets=1, becomes=STONE), "Makes a card Stone.")


class ChangesSuit(ChangesTargets):
    def changed(self, state: State, card: Card) -> Card:
        return card.changed(suit=self.becomes)


define(
    ChangesSuit(TAROT, 18, "c_star", "The Star", targets=3, becomes=DIAMONDS), "Makes up to 3 cards Diamonds."
)
define(ChangesSuit(TAROT, 19, "c_moon", "The Moon", targets=3, becomes=CLUBS), "Makes up to 3 cards Clubs.")
define(ChangesSuit(TAROT, 20, "c_sun", "The Sun", targets=3, becomes=HEARTS), "Makes up to 3 cards Hearts.")
define(
    ChangesSuit(TAROT, 22, "c_world", "The World", targets=3, becomes=SPADES), "Makes up to 3 cards Spades."
)


class Strength(ChangesTargets):
    def changed(self, state: State, card: Card) -> Card:
        return card.changed(rank=2 if card.rank == ACE else card.rank + 1)


define(Strength(TAROT, 12, "c_strength", "Strength", targets=2), "Raises up to 2 cards by one rank.")


class HangedMan(ConsumableKind):
    def use(self, state: State, targets: i64) -> None:
        destroy_from_hand(state, targets, True)


define(HangedMan(TAROT, 13, "c_hanged_man", "The Hanged Man", targets=2), "Destroys up to 2 cards.")


class Death(ConsumableKind):
    def use(self, state: State, targets: i64) -> None:
        pair = cards_at(state.hand, targets)
        left, right = pair[0], pair[1]
        set_played_mark(state, left.id, is_among(right.id, state.played_ids))
        twin = right.copied(left.id, left.first_suit, right.debuff, left.face_down)
        change_card(state, position_of(state.hand, left.id), twin)


define(
    Death(TAROT, 14, "c_death", "Death", targets=2, min_targets=2),
    "Turns the left of 2 cards into the right one.",
)


class CreatesConsumables(ConsumableKind):
    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        return "" if origin == FROM_TRAY or has_consumable_room(state) else "no consumable slot is free"

    def use(self, state: State, targets: i64) -> None:
        for _ in range(self.amount):
            create_consumable(state, self.becomes, _EMPEROR if self.becomes == TAROT else _PRIESTESS)


define(
    CreatesConsumables(TAROT, 3, "c_high_priestess", "The High Priestess", amount=2, becomes=PLANET),
    "Creates 2 Planets.",
)
define(CreatesConsumables(TAROT, 5, "c_emperor", "The Emperor", amount=2, becomes=TAROT), "Creates 2 Tarots.")


class Fool(CreatesConsumables):
    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        if state.last_consumable is None or state.last_consumable is self:
            return "there is no Tarot or Planet to repeat"
        return super().obstacle(state, targets, origin)

    def use(self, state: State, targets: i64) -> None:
        if state.last_consumable is not None and has_consumable_room(state):
            gain_consumable(state, new_consumable(state, state.last_consumable))


define(
    Fool(TAROT, 1, "c_fool", "The Fool"), "Creates the Tarot or Planet used last, unless that was The Fool."
)


class Hermit(ConsumableKind):
    def use(self, state: State, targets: i64) -> None:
        state.money += max(0, min(state.money, self.amount))


define(Hermit(TAROT, 10, "c_hermit", "The Hermit", amount=20), "Pays as much as you hold, up to $20.")


class Temperance(ConsumableKind):
    def use(self, state: State, targets: i64) -> None:
        state.money += min(jokers_sell_value(state), self.amount)


define(
    Temperance(TAROT, 15, "c_temperance", "Temperance", amount=50),
    "Pays what your jokers would sell for, up to $50.",
)


class GivesJokerEdition(ConsumableKind):
    def candidates(self, state: State) -> list[Joker]:
        return [joker for joker in state.jokers if not joker.edition]

    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        return "" if self.candidates(state) else "it needs a joker without an edition"


class WheelOfFortune(GivesJokerEdition):
    def use(self, state: State, targets: i64) -> None:
        if state.chance(_WHEEL, float(self.amount)):
            joker = pick_joker(state, self.candidates(state), _WHEEL)
            joker.edition = sure_edition(state, _WHEEL)


define(
    WheelOfFortune(TAROT, 11, "c_wheel_of_fortune", "The Wheel of Fortune", amount=4),
    "A 1 in 4 chance of making a random joker Foil, Holographic or Polychrome.",
)


class CreatesJoker(ConsumableKind):
    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        return "" if has_joker_room(state) else "no joker slot is free"


class Judgement(CreatesJoker):
    def use(self, state: State, targets: i64) -> None:
        gain_joker(state, draw_joker(state, _JUDGEMENT), False)


define(Judgement(TAROT, 21, "c_judgement", "Judgement"), "Creates a random joker.")
