"""Turns games into rows to learn from: their rounds, some of their moves, and their searched options."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balatro_engine import Action, Game, IllegalAction
from balatro_engine.actions import RESTART_RUN, SELECT_BLIND
from balatro_envs.goals import Goal
from balatro_policies.features import Afterstates, BaseFeatures
from balatro_policies.selfplay.games import Examples, StoredGame, Target

# How a round ended.
CLEARED, LOST, WON, CUT_SHORT = range(4)
# The goal `first_blind` was reached, which says nothing of the rest of a run.
BLIND_WON = 4
Records = NDArray[np.void]


class Encoder:
    """Packs the afterstates of some features. Each row also has three `labels`, by its table:

    - a round: how it ended, and 1 if its game is endless;
    - a move: its `Target`'s value, outcome and visit gain, with NaN for what is not known;
    - an option: its value, and 1 if the row before it is a sibling.
    """

    def __init__(self, features: BaseFeatures, effort: int, endless: bool = False) -> None:
        self.features, self.effort, self.endless = features, effort, endless
        sample = features.afterstates([Game("A")], [features.lookahead(0, 0)]).take(np.arange(1))
        fields = [
            (key, np.float16 if array.dtype == np.float32 else array.dtype, array.shape[1:])
            for key, array in sample.items()
        ]
        self.dtype = np.dtype([*fields, ("labels", np.float32, (3,))])
        own = type(features)
        self.key = f"{own.__module__}:{own.__qualname__} {features.digest()}{' endless' * endless}"
        """Examples of one key can be mixed."""

    def records(self, afterstates: Afterstates, rows: Sequence[int]) -> Records:
        records = np.zeros(len(rows), self.dtype)
        for key, array in afterstates.take(np.array(rows, np.int64)).items():
            records[key] = array.clip(-6e4, 6e4) if array.dtype == np.float32 else array
        return records

    def stored(self, game: StoredGame) -> Examples:
        """Plays its moves again."""
        playthrough = Goal.parse(game.goal).follow(game.first_position())

        def positions() -> Iterator[Game]:
            for move in game.moves:
                yield playthrough.game
                playthrough.step(move)

        try:
            draft = self.draft(positions(), game.moves, game.targets)
        except IllegalAction as error:
            raise ValueError(
                f"the stored game on seed {game.seed} breaks this engine's rules: {error}"
            ) from None
        last_round = ending(playthrough.game, playthrough.won, game.moves)
        return draft.examples(self.dtype, last_round, game.goal == "endless")

    def draft(
        self, positions: Iterator[Game], moves: list[Action], targets: Sequence[Target] = ()
    ) -> "Draft":
        """`positions` gives the game before each move."""
        draft, lookahead = Draft(), None
        by_move = {target.move: target for target in targets}
        for number, position in enumerate(positions):
            target, starts_round = by_move.get(number), moves[number].code == SELECT_BLIND
            if target is None and not starts_round:
                continue
            if lookahead is None:
                lookahead = self.features.lookahead(self.effort, lookahead_seed(position), self.endless)
            found = self.features.afterstates([position], [lookahead])
            listed = [candidate.moves for candidate in found.candidates[0]]
            if starts_round:
                draft.rounds.append(self.records(found, [0]).tobytes())
            if target is None:
                continue
            # Other features may not list all the candidates that the game's own did.
            if (chosen := moves[number : number + target.length]) in listed:
                draft.moves.append((target, self.records(found, [listed.index(chosen)]).tobytes()))
            known = [(listed.index(each), value) for each, value in _options(target) if each in listed]
            if len(known) > 1:
                rows, values = zip(*known, strict=True)
                draft.options.append((list(values), self.records(found, rows).tobytes()))
        return draft


@dataclass
class Draft:
    """A game's packed rows, whose labels are not all known until it ends."""

    rounds: list[bytes] = field(default_factory=list)
    moves: list[tuple[Target, bytes]] = field(default_factory=list)
    options: list[tuple[list[float], bytes]] = field(default_factory=list)

    def examples(self, dtype: np.dtype[np.void], last_round: int, endless: bool) -> Examples:
        def labelled(rows: list[bytes], labels: list[Any]) -> bytes:
            records = np.frombuffer(bytearray().join(rows), dtype)
            records["labels"] = np.array(labels, np.float32).reshape(-1, 3)
            return records.tobytes()

        endings = [*[CLEARED] * (len(self.rounds) - 1), last_round][: len(self.rounds)]
        return Examples(
            labelled(self.rounds, [(each, endless, 0) for each in endings]),
            labelled(
                [row for _, row in self.moves],
                [(target.value, target.outcome, target.visit_gain) for target, _ in self.moves],
            ),
            labelled(
                [rows for _, rows in self.options],
                [(value, at > 0, 0) for values, _ in self.options for at, value in enumerate(values)],
            ),
        )


def lookahead_seed(game: Game) -> int:
    """For training. Were it the same in every game, the network would learn its sample rounds' errors."""
    return zlib.crc32(str(game.config()["seed"]).encode())


def ending(game: Game, won: bool, moves: Sequence[Action]) -> int:
    """How the last round ended. An endless game goes on after its win, until it is lost or left."""
    left = not game.over and game.phase != "selecting_hand"
    if game.won and (left or not game.config()["endless"]):
        return WON
    if moves and moves[-1].code == RESTART_RUN:
        return CUT_SHORT
    if won and not game.won:
        return BLIND_WON
    return LOST if game.over else CUT_SHORT


def _options(target: Target) -> Iterator[tuple[list[Action], float]]:
    return zip(target.options, target.option_values, strict=True)
