"""Candidates between rounds: in the shop, in a pack and at the choice of blind."""

from typing import cast

from mypy_extensions import i64

from balatro_engine.actions import (
    BUY,
    CONSUMABLES,
    JOKERS,
    MOVE,
    NEXT_ROUND,
    NO_AREA,
    PACKS,
    PICK,
    REROLL,
    REROLL_BOSS,
    SELECT_BLIND,
    SELL,
    SHELF,
    SKIP_BLIND,
    SKIP_PACK,
    USE,
    VOUCHERS,
    Action,
)
from balatro_engine.content.jokers_growing import Dagger
from balatro_engine.core.items import CardOffer, Item, Joker
from balatro_engine.core.kinds import (
    AT_ONCE,
    FROM_PACK,
    FROM_SHOP,
    FROM_TRAY,
    ConsumableKind,
    PackKind,
    VoucherKind,
)
from balatro_engine.core.state import BLIND_SELECT, BOSS, State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.heuristic.offers import Valuer
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.ordering import is_unchanged, joker_orders
from balatro_engine.rules.legality import reroll_boss_refusal, room_refusal, use_refusal
from balatro_engine.rules.prices import affordable, price
from balatro_engine.rules.rounds import BOSS_REROLL_COST, blind_reward, interest_on
from balatro_engine.rules.shop import redeem, sell_consumable, sell_joker


def shop_candidates(valuer: Valuer, swaps: i64) -> list[Candidate]:
    fair = valuer.fair
    found = [Candidate(Action(NEXT_ROUND))]
    for index, item in enumerate(fair.shop):
        cost = price(fair, item)
        move = Action(BUY, SHELF, index)
        if isinstance(item, Joker):
            found += _joker_takes(valuer, move, item, cost, swaps)
        elif not affordable(fair, cost):
            continue
        elif isinstance(item, CardOffer):
            found.append(valuer.take_card(move, item, cost))
        elif not use_refusal(fair, item, 0, FROM_SHOP):
            found.append(valuer.use(Action(BUY, SHELF, index, 0, True), item, cost))
        elif not room_refusal(fair, item):
            kind = cast(ConsumableKind, item.kind)
            found.append(
                valuer.guessed(
                    Candidate(move, kind), cost, valuer.tarot_in_store(kind) if kind.targets else 0.0
                )
            )
    for index, item in enumerate(fair.vouchers):
        if affordable(fair, price(fair, item)):
            found.append(_voucher(valuer, Action(BUY, VOUCHERS, index), item))
    for index, item in enumerate(fair.packs):
        if affordable(fair, price(fair, item)):
            gain = valuer.pack_find(cast(PackKind, item.kind))
            found.append(
                valuer.guessed(Candidate(Action(BUY, PACKS, index), item.kind), price(fair, item), gain)
            )
    if affordable(fair, fair.reroll_cost):
        found.append(_reroll(valuer, found))
    return found + tray_candidates(valuer) + valuer.sales()


def _joker_takes(valuer: Valuer, move: Action, joker: Joker, cost: i64, swaps: i64) -> list[Candidate]:
    """Taking it outright if that can be done, or else in place of each of the most dispensable jokers."""
    fair = valuer.fair
    if affordable(fair, cost) and not room_refusal(fair, joker):
        return [valuer.take_joker(move, joker, cost, None)]
    found: list[Candidate] = []
    for sale in valuer.sales()[:swaps]:
        after = trial_copy(fair)
        sell_joker(after, sale.move().index)
        if affordable(after, price(after, joker) if cost else 0) and not room_refusal(after, joker):
            found.append(valuer.take_joker(move, joker, cost, sale))
    return found


def _voucher(valuer: Valuer, move: Action, item: Item) -> Candidate:
    fair, outlook = valuer.fair, valuer.outlook
    trial = valuer.paid(price(fair, item))
    trial.phase = BLIND_SELECT  # So that nothing is stocked.
    redeem(trial, cast(VoucherKind, item.kind))
    trial.interest_cap = fair.interest_cap  # Its prior stands for the higher cap.
    gain = outlook.weights.worth[item.kind.index] * outlook.remaining * outlook.future
    return valuer.judged(Candidate(move, item.kind), trial, gain)


def _reroll(valuer: Valuer, others: list[Candidate]) -> Candidate:
    fair, weights = valuer.fair, valuer.outlook.weights
    left = fair.money + fair.row.credit - fair.reroll_cost
    slots = float(fair.shop_slots)
    gain = weights.shelf_find * valuer.joker_find(0.7 * slots, left)
    if left >= 3:
        gain += 0.1 * slots * weights.planet_find * valuer.base.urgency
    trial = valuer.paid(fair.reroll_cost)
    for slot in trial.row.growing:
        trial.jokers[slot].rules.rerolled(trial.jokers[slot])
    candidate = valuer.judged(Candidate(Action(REROLL)), trial, gain)
    for other in others:
        if (
            other.value > 0.0 and other.move().code == BUY
        ):  # It can wait until the shop's own wares are bought.
            candidate.value = min(candidate.value, 0.5 * other.value)
    return candidate


def tray_candidates(valuer: Valuer) -> list[Candidate]:
    """Using or selling each held consumable."""
    fair = valuer.fair
    found: list[Candidate] = []
    for index, item in enumerate(fair.consumables):
        kind = cast(ConsumableKind, item.kind)
        use = use_candidate(valuer, USE, index, item, FROM_TRAY)
        if use is not None:
            found.append(use)
        trial = trial_copy(fair)
        sell_consumable(trial, index)
        kept = valuer.tarot_in_store(kind) if kind.targets else 0.0 if use is None else max(0.0, use.value)
        found.append(valuer.judged(Candidate(Action(SELL, CONSUMABLES, index), kind), trial, -kept))
    return found


def use_candidate(valuer: Valuer, code: i64, index: i64, item: Item, origin: i64) -> Candidate | None:
    fair = valuer.fair
    if not cast(ConsumableKind, item.kind).targets:
        return (
            None if use_refusal(fair, item, 0, origin) else valuer.use(Action(code, NO_AREA, index), item, 0)
        )
    candidate = valuer.aimed(code, index, item)
    if candidate is None or (
        len(candidate.moves) == 1 and use_refusal(fair, item, candidate.move().mask, origin)
    ):
        return None
    return candidate


def pack_candidates(valuer: Valuer, swaps: i64) -> list[Candidate]:
    fair = valuer.fair
    skipped = trial_copy(fair)
    for slot in skipped.row.growing:
        skipped.jokers[slot].rules.pack_skipped(skipped.jokers[slot])
    found = [valuer.judged(Candidate(Action(SKIP_PACK)), skipped, -1e-6)]
    for index, item in enumerate(fair.pack_cards):
        move = Action(PICK, NO_AREA, index)
        if isinstance(item, Joker):
            found += _joker_takes(valuer, move, item, 0, swaps)
        elif isinstance(item, CardOffer):
            found.append(valuer.take_card(move, item, 0))
        elif (use := use_candidate(valuer, PICK, index, item, FROM_PACK)) is not None:
            found.append(use)
    return found + tray_candidates(valuer)


def selection_moves(fair: State) -> list[Action]:
    """Selects the blind, once any Ceremonial Dagger stands where it can destroy nothing."""
    if any(isinstance(joker.rules, Dagger) for joker in fair.jokers[: len(fair.jokers) - 1]):
        order = joker_orders(fair.jokers)[0]
        if not isinstance(fair.jokers[len(fair.jokers) - 1].rules, Dagger) and not is_unchanged(order):
            return [Action(MOVE, JOKERS, order=tuple(order)), Action(SELECT_BLIND)]
    return [Action(SELECT_BLIND)]


def blind_candidates(valuer: Valuer) -> list[Candidate]:
    fair = valuer.fair
    select = Candidate(Action(SELECT_BLIND))
    select.moves = selection_moves(fair)
    found = [select]
    if fair.blind != BOSS:
        found.append(_skip(valuer))
    elif not reroll_boss_refusal(fair):
        gain = valuer.base.risk - valuer.appraiser.risk_against_plain_boss()
        found.append(valuer.guessed(Candidate(Action(REROLL_BOSS), fair.boss), BOSS_REROLL_COST, gain))
    return found + tray_candidates(valuer)


def _skip(valuer: Valuer) -> Candidate:
    fair, outlook = valuer.fair, valuer.outlook
    tag = fair.skip_tags[fair.blind]
    trial = trial_copy(fair)
    trial.skips += 1
    trial.blind += 1
    gain = outlook.weights.worth[tag.index] * outlook.future
    if tag.moment == AT_ONCE and not gain:
        tag.fire(trial)
    forgone = blind_reward(fair, fair.blind) + interest_on(fair, fair.money) + 2
    gain -= outlook.weights.skip * max(0.5, outlook.future) - outlook.cost(fair, -forgone)
    candidate = valuer.judged(Candidate(Action(SKIP_BLIND), tag), trial, gain)
    candidate.value += min(0.0, candidate.risk)  # The blinds ahead do not get safer by being nearer.
    return candidate
