"""Prices, sell values and what the player can afford."""

from mypy_extensions import i64

from balatro_engine.core.cards import FOIL, HOLO
from balatro_engine.core.items import Item, Joker
from balatro_engine.core.kinds import PLANET, PackKind
from balatro_engine.core.poker import FREE_PLANETS
from balatro_engine.core.state import State


def list_price(state: State, item: Item) -> i64:
    """The price before any tag makes it free."""
    kind = item.kind
    if isinstance(item, Joker) and item.rental:
        return 1
    if state.row.bent & FREE_PLANETS and (kind.holds if isinstance(kind, PackKind) else kind.group) == PLANET:
        return 0
    cost = kind.cost
    if item.edition:
        cost += 2 if item.edition == FOIL else 3 if item.edition == HOLO else 5
    return max(1, (2 * cost + 1) * (100 - state.discount) // 200)


def price(state: State, item: Item) -> i64:
    return 0 if item.free else list_price(state, item)


def sell_value(state: State, item: Item) -> i64:
    return max(1, list_price(state, item) // 2) + item.extra_sell


def jokers_sell_value(state: State) -> i64:
    total: i64 = 0
    for joker in state.jokers:
        total += sell_value(state, joker)
    return total


def affordable(state: State, cost: i64) -> bool:
    return cost == 0 or cost <= state.money + state.row.credit


def reprice_reroll(state: State) -> None:
    base = 0 if state.rerolls_from_zero else state.base_reroll_cost
    state.reroll_cost = 0 if state.free_rerolls else base + state.rerolls_paid
