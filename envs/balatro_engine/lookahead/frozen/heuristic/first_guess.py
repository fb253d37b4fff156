"""A rough worth for an afterstate, in nats. It gives an untrained policy something to copy."""

from typing import Final

from mypy_extensions import i64

from balatro_engine.core.cards import first_position
from balatro_engine.core.kinds import (
    GROUPS,
    JOKER,
    PLANET,
    SPECTRAL,
    TAROT,
    VOUCHER,
    ConsumableKind,
    Kind,
    PackKind,
)
from balatro_engine.core.state import BOSS, State
from balatro_engine.lookahead.frozen.heuristic.estimates import joker_assets, log_target, softplus
from balatro_engine.lookahead.frozen.heuristic.forecast import Forecast
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook

_NO_ROOM: Final = 0.3  # Of what a new joker is worth with a slot free.


def first_guess(state: State, outlook: Outlook, forecast: Forecast) -> float:
    """All but the `assets`."""
    weights = outlook.weights
    strength = (weights.now * forecast.now + weights.later * forecast.later) * outlook.future
    short = (
        forecast.boss_target - forecast.against_boss + weights.worth[state.boss.index] + weights.risk_margin
    )
    danger = softplus((short - weights.shop_gain * float(BOSS - state.blind)) / weights.risk_width)
    if state.blind != BOSS:
        short = log_target(state, state.blind) - forecast.now + weights.risk_margin
        danger += softplus(short / weights.risk_width)
    return strength - weights.risk * danger + outlook.wealth(state, state.money)


def assets(state: State, outlook: Outlook) -> float:
    """What is owned is worth this, apart from what it scores."""
    weights = outlook.weights
    worth = 0.0
    for tag in state.tags:
        worth += weights.worth[tag.index]
    for item in state.consumables:
        if isinstance(item.kind, ConsumableKind) and item.kind.targets:
            worth += 0.5 * weights.arcana
    vouchers = state.owned_vouchers
    while vouchers:
        worth += weights.worth[first_voucher(vouchers).index] * outlook.remaining
        vouchers &= vouchers - 1
    return joker_assets(state, outlook) + worth * outlook.future


def first_voucher(owned: i64) -> Kind:
    return GROUPS[VOUCHER][first_position(owned) - 1]


def unseen_worth(item: Kind | None, state: State, outlook: Outlook) -> float:
    """Of what a pack, a tag or a consumable may bring. None stands for a reroll."""
    weights = outlook.weights
    joker = weights.joker_find * (1.0 if len(state.jokers) < state.joker_slots else _NO_ROOM)
    if item is None:
        return joker if state.money >= 5 else 0.0
    if not isinstance(item, PackKind):
        return weights.worth[item.index] * outlook.future
    group = item.holds
    each = (
        2.5 * joker
        if group == JOKER
        else 2.0 * weights.planet_find
        if group == PLANET
        else weights.arcana
        if group == TAROT
        else weights.spectral
        if group == SPECTRAL
        else weights.standard
    )
    return each * (0.4 + 0.2 * float(item.size)) * (0.5 + 0.5 * float(item.picks))
