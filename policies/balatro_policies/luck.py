"""How lucky a game was, as a control variate for its result.

Each time that chance had its say, a judge values what came and what could as well have come. The differences
add up to the luck. Each has a mean of zero, whoever played and however wrong the judge is, so taking luck
from results adds no bias. This is the chance term of AIVAT (Burch and others, 2018).
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balatro_engine import Action, Game
from balatro_engine.core.rng import fresh_streams
from balatro_engine.game import game_of, state_of
from balatro_engine.lookahead.facts.dice import Dice, sample_order
from balatro_engine.lookahead.facts.fair import fair_copy
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.search.building_rollout import BuildingRollouts
from balatro_engine.lookahead.frozen.search.rollout import RolloutStats
from balatro_engine.lookahead.frozen.weights import shipped_weights
from balatro_engine.rules.antes import draw_ante_voucher
from balatro_policies.calibration import sigmoid
from balatro_policies.search import Context, search
from balatro_policies.trained import shipped

_OTHER_OUTCOMES = 10
_ROLLOUTS = 12  # For each other draw. The true one gets as many as all of them.
# A round, or the shop after it, is passed over if the result can vary less than this there.
_LEAST_ROUND_VARIANCE = 0.001
_LEAST_SHOP_VARIANCE = 0.01
# Rollouts lose rounds that an agent would not, the more so the safer the judge finds a round.
_RISK_POWER = 0.3
_OFFERS_AT_ONCE = 12


@dataclass(frozen=True)
class _Chance:
    """A move whose outcome was left to chance."""

    before: Game
    move: Action
    after: Game
    name: str  # Another game on the same seed gets the same other outcomes, so that their noise cancels.

    def other_outcomes(self) -> list[Game]:
        """Only what chance was yet to decide is drawn again: a redeal would also forget what was seen."""
        games = []
        for number in range(_OTHER_OUTCOMES):
            luck = zlib.crc32(f"{self.name} {number}".encode())
            state = state_of(self.before).clone_with(fresh_streams(str(luck)))
            if self.before.phase == "selecting_hand":
                state.set_pile(sample_order(state.pile[: state.pile_size], Dice(luck), state.pile_size))
            elif self.move.type == "cash_out" and not state.voucher_seen:
                draw_ante_voucher(state)
            games.append(game_of(state))
            games[-1].step(self.move)
        return games


@dataclass
class _Round:
    start: Game
    draws: list[_Chance] = field(default_factory=list)
    offers: list[_Chance] = field(default_factory=list)  # Until the next round.


def luck_of(config: Mapping[str, Any], moves: Iterable[Mapping[str, Any]]) -> float:
    """What chance added to the chance to win. Whether a move counts never depends on its own outcome."""
    rounds = _rounds(Game(**config), map(Action.from_dict, moves))
    if not rounds:
        return 0.0
    _, clears, wins_if_cleared = _judged([each.start for each in rounds])
    luck, offered = 0.0, []
    for each, clear, win in zip(rounds, clears.tolist(), wins_if_cleared.tolist(), strict=True):
        if win**2 * clear * (1 - clear) > _LEAST_ROUND_VARIANCE:
            luck += win * (1 - clear) ** _RISK_POWER * sum(map(_luck_of_draw, each.draws))
        if win * (1 - win) > _LEAST_SHOP_VARIANCE:
            offered += [game for offer in each.offers for game in (offer.after, *offer.other_outcomes())]
    for first in range(0, len(offered), size := _OFFERS_AT_ONCE * (1 + _OTHER_OUTCOMES)):
        wins = _judged(offered[first : first + size])[0].reshape(-1, 1 + _OTHER_OUTCOMES)
        luck += float((wins[:, 0] - wins[:, 1:].mean(axis=1)).sum())
    return luck


def _rounds(game: Game, moves: Iterable[Action]) -> list[_Round]:
    rounds: list[_Round] = []
    seed, seen = game.config()["seed"], Counter[str]()
    for move in moves:
        if game.won:
            break
        before = game.clone()
        game.step(move)
        if move.type == "select_blind":
            rounds.append(_Round(before))
        elif rounds and move.type != "next_round":
            seen[kind := f"{len(rounds)} {move.type}"] += 1
            chance = _Chance(before, move, game.clone(), f"{seed} {kind} {seen[kind]}")
            if move.type in ("play", "discard"):
                rounds[-1].draws.append(chance)
            elif before.phase != "selecting_hand" and game.phase != "round_eval" and _rolled(before, game):
                rounds[-1].offers.append(chance)
            else:
                seen[kind] -= 1
    return rounds


def _rolled(before: Game, after: Game) -> bool:
    return list(state_of(before).streams.values) != list(state_of(after).streams.values)


def _luck_of_draw(draw: _Chance) -> float:
    others = (_chance_to_clear(game, _ROLLOUTS, seed) for seed, game in enumerate(draw.other_outcomes(), 1))
    return _chance_to_clear(draw.after, _ROLLOUTS * _OTHER_OUTCOMES, 0) - fmean(others)


def _chance_to_clear(game: Game, rollouts: int, seed: int) -> float:
    if game.phase != "selecting_hand":
        return float(game.won or not game.over)
    fair, stats = fair_copy(state_of(game)), RolloutStats()
    player = BuildingRollouts(fair, Outlook(fair, shipped_weights("v1")), seed)
    player.run(stats, fair.hand, 0, False, rollouts)
    return stats.mean(stats.cleared)


def _judged(games: list[Game]) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Each game's chance to win, and were it to move on, to beat the next blind and to win if it does."""
    evaluator = _judge("trained-v1").evaluator
    result = search(evaluator, games, [Context(evaluator, 0, 0)] * len(games))
    values, first = result.values, result.afterstates.starts[:-1]
    best = first + np.array([decision.choice for decision in result.decisions], np.int64)
    lost = values.if_lost[first]
    clear = ((sigmoid(values.value[first]) - lost) / (values.if_cleared[first] - lost + 1e-9)).clip(1e-6, 1)
    if_cleared = (sigmoid(values.win[first]) / clear).clip(1e-6, 1 - 1e-6)
    chances = evaluator.calibration.chances
    win = chances(values.win[best] + values.visit_gain[best])
    return win, clear, chances(np.log(if_cleared / (1 - if_cleared)))


_judge = cache(shipped)
