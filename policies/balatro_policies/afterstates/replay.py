"""What an afterstate network learns from: many past rounds, and the latest visits to shops and packs."""

from collections import deque

import torch
from torch import Tensor, nn

from balatro_policies.afterstates import columns
from balatro_policies.afterstates.explorer import CUT_SHORT, LOST, WENT_ON, WON
from balatro_policies.afterstates.network import HEADS, AfterstateNetwork, Prices

Table = dict[str, Tensor]
"""Columns of equal length."""

_INPUTS = ("row", "ids", "holdings", "holding_ids", "state")
_LONGEST_RUN = 26  # In rounds.
_ROWS_AT_ONCE = 2048
_STALE_SHARE = 1 / 16  # Once this share of the rounds is new, all get targets from the present network.
_RECENT_BATCHES = 6
_EVERY_NTH_STEP = 7  # Of those that leave nothing open, and so teach only `onward`.


class Replay:
    """It keeps the latest `capacity` rounds. Their targets are those of TD(`trace_decay`)."""

    def __init__(self, capacity: int, trace_decay: float) -> None:
        self._capacity, self._trace_decay = capacity, trace_decay
        self._recent: deque[Table] = deque(maxlen=_RECENT_BATCHES)
        self._added_since_renewal = 0
        self.rounds: Table = {}
        self.visits: Table = {}

    @torch.no_grad()
    def add(self, network: AfterstateNetwork, steps: Table) -> None:
        """`steps` has what `Explorer` recorded, and each step's `outcome`, as [game, time, ...]."""
        rounds, visits = split_steps(steps)
        rounds["target"] = self._targets(network, rounds)
        self.rounds = {key: rows[-self._capacity :] for key, rows in _joined([self.rounds, rounds]).items()}
        self._added_since_renewal += len(rounds["row"])
        if self._added_since_renewal >= _STALE_SHARE * len(self.rounds["row"]):
            self._added_since_renewal = 0
            self.rounds["target"] = self._targets(network, self.rounds)
        self._recent.append(visits)
        self.visits = _joined(list(self._recent))

    def losses(self, network: AfterstateNetwork, draws: Tensor) -> Table:
        """Each of `draws`, from 0 to 1, picks a round, and every second one also picks a visit."""
        rounds, visits = _drawn(self.rounds, draws), _drawn(self.visits, draws[::2])
        prices = _prices(network, _joined([{key: each[key] for key in _INPUTS} for each in (rounds, visits)]))
        count = len(rounds["target"])
        errors = nn.functional.binary_cross_entropy_with_logits(
            prices.settled[:count], rounds["target"], reduction="none"
        )
        opened, onward = prices.opened[count:], prices.onward[count:]
        return {
            "settled": _mean(errors * (rounds["outcome"] != CUT_SHORT)[:, None]),
            "opened": _mean((opened - visits["opened"]).square() * visits["is_open"][:, None]),
            "onward": _mean((opened.detach() + onward - visits["gained"]).square()),
        }

    def _targets(self, network: AfterstateNetwork, rounds: Table) -> Tensor:
        parts = zip(*(torch.split(rounds[key], _ROWS_AT_ONCE) for key in _INPUTS), strict=True)
        log_odds = [_prices(network, dict(zip(_INPUTS, part, strict=True))).settled for part in parts]
        later_rounds = 12 + 8 * rounds["row"][:, columns.ROUNDS_LEFT].float()  # As before the env scaled it.
        predicted = (-torch.cat(log_odds)).sigmoid()
        return 1 - losing_returns(predicted, rounds["outcome"], 1 + later_rounds // 3, self._trace_decay)


def losing_returns(predicted: Tensor, outcomes: Tensor, antes_to_win: Tensor, trace_decay: float) -> Tensor:
    """TD(lambda)'s costs of losing, by head. A round that went on is followed by the next of its game."""
    discounts, consolations, _ = predicted.new_tensor(HEADS).T
    outcomes, loss = outcomes[:, None], 1 - consolations ** antes_to_win[:, None]
    at_the_end = torch.where(outcomes == LOST, loss, torch.where(outcomes == WON, 0.0, predicted))
    returns = predicted
    for _ in range(_LONGEST_RUN):
        later = predicted.lerp(returns, trace_decay).roll(-1, 0)
        returns = torch.where(outcomes == WENT_ON, discounts * later, at_the_end)
    return returns


def split_steps(steps: Table) -> tuple[Table, Table]:
    """The steps that start rounds, and some of the rest with the log-odds that were gained after them."""
    last = steps["outcome"] != WENT_ON
    last[:, -1] = True
    steps = {key: column.flatten(0, 1) for key, column in steps.items()}
    row, outcome, chosen = steps["row"], steps["outcome"], steps["chosen"]
    places = torch.arange(len(row), device=row.device)
    game = torch.cat([places[:1], last.flatten().cumsum(0)])  # With one more, for the place past the end.

    def in_same_game(later: Tensor) -> tuple[Tensor, Tensor]:
        return later.clamp(max=len(row) - 1), game[later] == game[:-1]

    starts = row[:, columns.STARTS_ROUND] != 0
    next_start, has_next = in_same_game(_next_where(starts))
    rounds = {key: steps[key][starts] for key in _INPUTS}
    rounds["outcome"] = outcome.masked_fill((outcome == WENT_ON) & ~has_next, CUT_SHORT)[starts]

    # A pack is settled when it closes. A reroll is worth the best choice on the new shelf.
    closed = _next_where(steps["state"][:, columns.IN_PACK] == 0)
    after, was_seen = in_same_game(torch.where(row[:, columns.OPENS_PACK] != 0, closed, places + 1))
    rerolls = row[:, columns.REROLLS, None] != 0
    is_open = row[:, columns.LEAVES_OPEN].any(dim=1) & was_seen
    visits = {key: steps[key] for key in _INPUTS} | {
        "is_open": is_open,
        "opened": (torch.where(rerolls, steps["favourite"][after], steps["moving_on"][after]) - chosen).clamp(
            -2, 2
        ),
        "gained": (chosen[torch.where(starts, places, next_start)] - chosen).clamp(-3, 3),
    }
    kept = (starts | has_next) & (is_open | (places % _EVERY_NTH_STEP == 0))
    return rounds, {key: column[kept] for key, column in visits.items()}


def _next_where(flags: Tensor) -> Tensor:
    """For each place, the first later one with a flag, or else the place past the end."""
    places = torch.arange(1, len(flags) + 1, device=flags.device)
    flagged = torch.where(flags.roll(-1), places, len(flags))
    return flagged.flip(0).cummin(0).values.flip(0)


def _prices(network: AfterstateNetwork, steps: Table) -> Prices:
    return network.price(steps["row"].float(), steps["ids"], network.held(steps), steps["state"].float())


def _joined(tables: list[Table]) -> Table:
    return {key: torch.cat([table[key] for table in tables if table]) for key in tables[-1]}


def _drawn(table: Table, draws: Tensor) -> Table:
    size = len(table["row"])
    places = (draws * size).long().clamp(max=size - 1)[: len(draws) if size else 0]
    return {key: column.index_select(0, places) for key, column in table.items()}


def _mean(errors: Tensor) -> Tensor:
    """0 for a batch too short to hold any."""
    return errors.sum() / max(1, errors.numel())
