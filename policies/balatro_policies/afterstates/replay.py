"""What an afterstate network learns from: many past rounds, and the latest visits to shops and packs."""

from collections import deque

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from balatro_policies.afterstates.explorer import CUT_SHORT, LOST, WENT_ON, WON
from balatro_policies.networks import v1_columns as columns
from balatro_policies.networks.pooled import AfterstateNetwork, Prospects, consolations

Table = dict[str, Tensor]
"""Columns of equal length."""

_AFTERSTATE = ("row", "holdings", "holding_ids")
_LONGEST_RUN = 26  # In rounds.
_ROWS_AT_ONCE = 2048
_STALE_SHARE = 1 / 32  # Once this share of the rounds is new, all get targets from the present network.
_RECENT_BATCHES = 6
_ROUNDS_A_VISIT = 4  # In a minibatch.
_EVERY_NTH_STEP = 7  # Of those that leave nothing open, and so teach only `onward`.


class Replay:
    """It keeps the latest `capacity` rounds. Their targets are those of TD(`trace_decay`)."""

    def __init__(self, capacity: int, trace_decay: float) -> None:
        self._capacity, self._trace_decay = capacity, trace_decay
        self._recent: deque[Table] = deque(maxlen=_RECENT_BATCHES)
        self._ring: Table = {}
        self._added = self._renewed_at = 0
        self.rounds: Table = {}
        self.visits: Table = {}

    @torch.no_grad()
    def add(self, network: AfterstateNetwork, steps: Table) -> None:
        """`steps` has what `Explorer` recorded, and each step's `outcome`, as [game, time, ...]."""
        rounds, visits = split_steps(steps)
        self._keep(rounds | {"target": self._targets(network, rounds)})
        if self._added - self._renewed_at >= _STALE_SHARE * len(self.rounds["row"]):
            self._renewed_at = self._added
            self.rounds["target"][:] = self._targets(network, self.rounds)
        self._recent.append(visits)
        self.visits = {key: torch.cat([each[key] for each in self._recent]) for key in visits}

    def losses(self, network: AfterstateNetwork, draws: Tensor) -> Table:
        """Each of `draws`, from 0 to 1, picks a round, and some also pick a visit."""
        rounds, visits = _drawn(self.rounds, draws), _drawn(self.visits, draws[::_ROUNDS_A_VISIT])
        clear, beyond = _prospects(network, rounds)
        outcomes = rounds["outcome"][:, None]
        errors = binary_cross_entropy_with_logits(beyond, rounds["target"], reduction="none")
        cleared = (outcomes != LOST).float()
        prices = network.price(
            visits["row"].float(), visits["ids"], network.held(visits), visits["state"].float()
        )
        return {
            "clear": _mean(binary_cross_entropy_with_logits(clear, cleared, reduction="none")),
            "beyond": _mean(errors * ((outcomes == WENT_ON) | (outcomes == WON))),
            "opened": _mean((prices.opened - visits["opened"]).square() * visits["is_open"]),
            "onward": _mean((prices.onward - visits["onward"]).square()),
        }

    def _keep(self, rounds: Table) -> None:
        """A batch never ends with a round that went on, so no game runs on into the oldest rounds."""
        rounds = {key: rows[-self._capacity :] for key, rows in rounds.items()}
        count = len(rounds["row"])
        places = (self._added + torch.arange(count, device=rounds["row"].device)) % self._capacity
        self._added += count
        for key, rows in rounds.items():
            if key not in self._ring:
                self._ring[key] = rows.new_empty(self._capacity, *rows.shape[1:])
            self._ring[key][places] = rows
            self.rounds[key] = self._ring[key][: self._added]

    def _targets(self, network: AfterstateNetwork, rounds: Table) -> Tensor:
        parts = zip(*(torch.split(rounds[key], _ROWS_AT_ONCE) for key in _AFTERSTATE), strict=True)
        each = [_prospects(network, dict(zip(_AFTERSTATE, part, strict=True))) for part in parts]
        clear, beyond = (torch.cat(log_odds).sigmoid() for log_odds in zip(*each, strict=True))
        return returns(clear, beyond, consolations(rounds["row"]), rounds["outcome"], self._trace_decay)


def returns(clear: Tensor, beyond: Tensor, if_lost: Tensor, outcomes: Tensor, trace_decay: float) -> Tensor:
    """TD(lambda)'s targets for `beyond`. A round that went on is followed by the next of its game.

    That round counts by its chance to be beaten, and not by whether it was.
    """
    went_on, at_the_end = outcomes[:, None] == WENT_ON, torch.where(outcomes[:, None] == WON, 1.0, beyond)
    targets = at_the_end
    for _ in range(_LONGEST_RUN if trace_decay else 1):
        payoffs = if_lost.lerp(beyond.lerp(targets, trace_decay), clear)
        targets = torch.where(went_on, payoffs.roll(-1, 0), at_the_end)
    return targets


def split_steps(steps: Table) -> tuple[Table, Table]:
    """The steps that start rounds, and some of the rest with the log-odds that were gained after them."""
    last = steps["outcome"] != WENT_ON
    last[:, -1] = True
    steps = {key: column.flatten(0, 1) for key, column in steps.items()}
    row, outcome, win = steps["row"], steps["outcome"], steps["win"]
    places = torch.arange(len(row), device=row.device)
    game = torch.cat([places[:1], last.flatten().cumsum(0)])  # With one more, for the place past the end.

    def in_same_game(later: Tensor) -> tuple[Tensor, Tensor]:
        return later.clamp(max=len(row) - 1), game[later] == game[:-1]

    starts = row[:, columns.STARTS_ROUND] != 0
    next_start, has_next = in_same_game(_next_where(starts))
    rounds = {key: steps[key][starts] for key in _AFTERSTATE}
    rounds["outcome"] = outcome.masked_fill((outcome == WENT_ON) & ~has_next, CUT_SHORT)[starts]

    # A pack is settled when it closes. A reroll is worth the best choice on the new shelf.
    # What a move puts in the tray, as The High Priestess does, counts as used.
    closed = _next_where(steps["state"][:, columns.IN_PACK] == 0)
    after, was_seen = in_same_game(torch.where(row[:, columns.OPENS_PACK] != 0, closed, places + 1))
    with_tray = (steps["moving_on"] + steps["in_tray"])[after] - steps["left_in_tray"]
    known = torch.where(row[:, columns.REROLLS] != 0, steps["favourite"][after], with_tray)
    is_open = row[:, columns.LEAVES_OPEN].any(dim=1) & was_seen
    visits = {key: steps[key] for key in (*_AFTERSTATE, "ids", "state")} | {
        "is_open": is_open,
        "opened": (known - steps["chosen"]).clamp(-2, 2),
        "onward": (win[torch.where(starts, places, next_start)] - win).clamp(-3, 3),
    }
    kept = (starts | has_next) & (is_open | (places % _EVERY_NTH_STEP == 0))
    return rounds, {key: column[kept] for key, column in visits.items()}


def _next_where(flags: Tensor) -> Tensor:
    """For each place, the first later one with a flag, or else the place past the end."""
    places = torch.arange(1, len(flags) + 1, device=flags.device)
    flagged = torch.where(flags.roll(-1), places, len(flags))
    return flagged.flip(0).cummin(0).values.flip(0)


def _prospects(network: AfterstateNetwork, rounds: Table) -> Prospects:
    return network.prospects(rounds["row"].float(), network.held(rounds))[0]


def _drawn(table: Table, draws: Tensor) -> Table:
    size = len(table["row"])
    places = (draws * size).long().clamp(max=size - 1)[: len(draws) if size else 0]
    return {key: column.index_select(0, places) for key, column in table.items()}


def _mean(errors: Tensor) -> Tensor:
    """0 for a batch too short to hold any."""
    return errors.sum() / max(1, errors.numel())
