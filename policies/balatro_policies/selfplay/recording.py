"""Follows a game's decisions, and works out each one's targets from what came after it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from balatro_engine.actions import REROLL, SELECT_BLIND
from balatro_engine.episodes.playthrough import Playthrough
from balatro_policies.search import Decision, SearchResult
from balatro_policies.selfplay.examples import Draft, Encoder
from balatro_policies.selfplay.games import Target

# The shares of moves that become examples. A move that leaves something open has more to teach.
_OPEN_SHARE, _OTHER_SHARE = 0.5, 0.06
# Rows to pack: those of a target, with the chosen one first, or else the start of a round.
_Wanted = tuple[Draft, Target | None, list[int]]


@dataclass
class _Waiting:
    """A move whose outcome has not shown yet."""

    target: Target
    left_in_tray: float
    in_pack: bool
    rerolls: bool


@dataclass
class Recording:
    targets: list[Target] = field(default_factory=list)
    draft: Draft = field(default_factory=Draft)
    win_logits: list[float] = field(default_factory=list)
    _waiting: list[_Waiting] = field(default_factory=list)
    _visit: list[tuple[Target, float]] = field(default_factory=list)

    def arrive(self, moving_on: float, in_tray: float, best: float, in_pack: bool) -> None:
        """A pack is settled when it closes, and a reroll is worth the best choice on the new shelf.

        What a move puts in the tray, as The High Priestess does, counts as used.
        """
        for each in self._waiting:
            if each.in_pack or not in_pack:
                each.target.outcome = best if each.rerolls else moving_on + in_tray - each.left_in_tray
        self._waiting = [each for each in self._waiting if each.target.outcome is None]

    def keep(self, target: Target, win: float, waiting: _Waiting | None) -> None:
        self.targets.append(target)
        self._visit.append((target, win))
        self._waiting += [waiting] if waiting else []

    def start_round(self, win: float) -> None:
        for target, before in self._visit:
            target.visit_gain = win - before
        self._visit = []


def record(
    result: SearchResult,
    games: Sequence[tuple[Recording, Playthrough]],
    generator: np.random.Generator,
    encoder: Encoder | None,
    teaching: bool,
) -> None:
    """Before the moves are made. With an `encoder`, it packs the rows that the examples will need."""
    found, values = result.afterstates, result.values
    worth, is_open = values.value + values.chance_gain, found.fact("is_open")
    sure_gains = np.maximum(0, values.value - values.value[found.starts[found.owners]])
    sure_gains *= found.fact("uses_tray") * (1 - is_open)
    in_tray = np.bincount(found.owners, sure_gains, len(games)).tolist()
    draws = generator.random(len(games)).tolist()
    wanted: list[_Wanted] = []
    for (recording, playthrough), decision, tray, draw in zip(
        games, result.decisions, in_tray, draws, strict=True
    ):
        if decision.rows is None:
            continue
        first, code, in_pack = decision.rows.start, decision.moves[-1].code, playthrough.game.phase == "pack"
        row = first + decision.choice
        win = float(values.win[row])
        recording.win_logits.append(win + float(values.visit_gain[row]))
        recording.arrive(float(values.value[first]), tray, float(worth[decision.rows].max()), in_pack)
        options = _searched(decision, worth[decision.rows].tolist(), teaching)
        if options or draw < (_OPEN_SHARE if is_open[row] else _OTHER_SHARE):
            target = Target(len(playthrough.moves), len(decision.moves), float(values.value[row]))
            target.options = [decision.candidates[at].moves for at in options]
            target.option_values = list(options.values())
            waiting = _Waiting(target, tray - float(sure_gains[row]), in_pack, code == REROLL)
            recording.keep(target, win, waiting if is_open[row] else None)
            wanted.append((recording.draft, target, [row, *(first + at for at in options)]))
        if code == SELECT_BLIND:
            recording.start_round(win)
            wanted.append((recording.draft, None, [row]))
    if encoder is not None:
        _pack(result, wanted, encoder)


def _searched(decision: Decision, worths: list[float], teaching: bool) -> dict[int, float]:
    """The values to learn, by candidate. Search tells only their differences, so their mean stays."""
    searched = decision.searched
    shift = sum(searched.values()) / max(1, len(searched))
    found = {at: worths[at] + gain - shift for at, gain in searched.items()}
    return dict(enumerate(worths)) | found if teaching and len(worths) > 1 else found


def _pack(result: SearchResult, wanted: list[_Wanted], encoder: Encoder) -> None:
    """All games' rows are packed in one call, which costs little more than one game's."""
    packed = encoder.records(result.afterstates, [row for *_, rows in wanted for row in rows]).tobytes()
    size, at = encoder.dtype.itemsize, 0
    for draft, target, rows in wanted:
        chosen, options = packed[at : at + size], packed[at + size : at + size * len(rows)]
        at += size * len(rows)
        if target is None:
            draft.rounds.append(chosen)
            continue
        draft.moves.append((target, chosen))
        if options:
            draft.options.append((target.option_values, options))
