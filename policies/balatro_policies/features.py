"""Features: how a position's candidates are listed, and how their afterstates become arrays."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balatro_engine import Game
from balatro_engine.encodings.assisted_v1.controls import AfterstateControls, Buffers
from balatro_engine.encodings.assisted_v1.items import VOCABULARY
from balatro_engine.game import game_of
from balatro_engine.lookahead.frozen.search.afterstate_planner import AfterstateLookahead
from balatro_engine.lookahead.frozen.search.afterstates import Afterstate
from balatro_engine.lookahead.frozen.weights import shipped_weights
from balatro_engine.lookahead.learned import rows as layout
from balatro_engine.lookahead.learned.build import JOKER_ROWS
from balatro_engine.lookahead.learned.move_facts import FACTS, move_facts
from balatro_engine.lookahead.learned.planner import LearnedLookahead
from balatro_envs import assisted_v1
from balatro_envs.design import live_views

Arrays = dict[str, NDArray[Any]]
FACT = {name: column for column, name in enumerate(FACTS)}
"""The columns of the `facts` array, which all features have."""
OWNER = "owner"


@dataclass
class Afterstates:
    """The candidates of many games. Each has a row in every array of `rows`, game after game."""

    candidates: list[list[Afterstate]]
    guesses: list[float]
    """Look-ahead's hand-made value of each game's position, in nats."""
    rows: Arrays
    shared: Arrays = field(default_factory=dict)
    """Arrays with one row for each game, which all its candidates share."""

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """Each game's first row, and then the number of rows."""
        return np.cumsum([0, *map(len, self.candidates)])

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """Each row's game."""
        return np.repeat(np.arange(len(self.candidates)), np.diff(self.starts))

    def fact(self, name: str) -> NDArray[np.float32]:
        return self.rows["facts"][:, FACT[name]]

    def take(self, rows: NDArray[np.int64]) -> Arrays:
        """Some rows, each with its own copy of what is shared."""
        own = {key: array[rows] for key, array in self.rows.items()}
        return own | {key: array[self.owners[rows]] for key, array in self.shared.items()}


class BaseFeatures:
    """What search needs of features."""

    ids = int(VOCABULARY.size)
    """Item ids are below this, and 0 is no item."""

    def lookahead(self, effort: int, seed: int, endless: bool = False) -> Any:
        """It keeps what it has worked out, so give each game its own. With `endless` it plays to go far."""
        raise NotImplementedError

    def afterstates(self, games: list[Game], lookaheads: list[Any]) -> Afterstates:
        """Between rounds, the first candidate moves on. In a round, rows price gains and aims."""
        raise NotImplementedError

    def names(self) -> dict[str, list[str]]:
        """The names of the columns of each array."""
        raise NotImplementedError

    def digest(self) -> str:
        """It catches features that have changed but kept their name."""
        return hashlib.sha256(json.dumps([self.names(), FACTS, self.ids]).encode()).hexdigest()[:16]


class Features(BaseFeatures):
    """The features named `cards`. To add your own, name them in `own`, and override `describe`."""

    own: Sequence[str] = ()

    def describe(self, position: Game) -> Sequence[float]:
        """A number for each of `own`. `position` is a fair copy, as the move would leave it."""
        return ()

    def names(self) -> dict[str, list[str]]:
        position = [*layout.POSITION.names, *self.own]
        return {"position": position, "jokers": layout.JOKER.names, "move": layout.MOVE.names}

    def lookahead(self, effort: int, seed: int, endless: bool = False) -> LearnedLookahead:
        return LearnedLookahead(shipped_weights("v1"), effort, seed, endless)

    def afterstates(self, games: list[Game], lookaheads: list[LearnedLookahead]) -> Afterstates:
        written = layout.Rows(games, lookaheads, bool(self.own))
        numbers = _array(written.numbers, np.float64, layout.WIDTH).astype(np.float32)
        ends = np.cumsum([len(layout.POSITION.names), len(layout.MOVE.names)]).tolist()
        position, move, jokers, joker_ids = np.split(numbers, [*ends, -JOKER_ROWS], axis=1)
        if self.own:
            position = np.hstack([position, self._own_columns(written.candidates)])
        rows = {
            "position": position,
            "holdings": _array(written.holdings, np.uint8, self.ids).copy(),
            "jokers": jokers.reshape(-1, JOKER_ROWS, len(layout.JOKER.names)),
            "joker_ids": joker_ids.astype(np.int16),
            "move": move,
        }
        return Afterstates(written.candidates, written.guesses, rows | _facts(games, written.candidates))

    def _own_columns(self, candidates: list[list[Afterstate]]) -> NDArray[np.float32]:
        described = [self.describe(game_of(after.state.clone())) for each in candidates for after in each]
        if any(len(row) != len(self.own) or not np.isfinite(row).all() for row in described):
            raise ValueError(f"{type(self).__name__}.describe must give {len(self.own)} finite numbers")
        return np.array(described, np.float32).reshape(-1, len(self.own))


class AssistedFeatures(BaseFeatures):
    """The observations of `BalatroAssisted-v1`, which networks of the kind `afterstate` read."""

    _seats: Sequence[AfterstateControls] = ()

    def names(self) -> dict[str, list[str]]:
        return assisted_v1.FEATURE_NAMES

    def lookahead(self, effort: int, seed: int, endless: bool = False) -> AfterstateLookahead:
        return AfterstateLookahead(shipped_weights("v1"), effort, seed)

    def afterstates(self, games: list[Game], lookaheads: list[AfterstateLookahead]) -> Afterstates:
        if len(games) > len(self._seats):
            buffers = Buffers(len(games))
            self._views = live_views(assisted_v1.ENCODING, buffers, len(games))
            self._seats = [
                AfterstateControls(buffers, at, each, True, False) for at, each in enumerate(lookaheads)
            ]
        listed: list[Any] = []
        guesses = []
        for game, lookahead, seat in zip(games, lookaheads, self._seats, strict=False):
            seat.lookahead = seat.planner = lookahead
            if between_rounds := game.phase != "selecting_hand":
                seat.look(game)
            listed.append(seat.candidates if between_rounds else [])
            guesses.append(lookahead.base_guess)
        found, views = Afterstates(listed, guesses, _facts(games, listed)), self._views
        places = found.owners, np.arange(len(found.owners)) - found.starts[found.owners]
        found.rows |= {
            "candidate": views["candidates"][places].astype(np.float32),
            "candidate_ids": views["candidate_ids"][places],
            "state": views["state"][found.owners].astype(np.float32),
        }
        found.shared = {
            "holdings": views["holdings"][: len(games)].astype(np.float32),
            "holding_ids": views["holding_ids"][: len(games)].copy(),
        }
        return found


def _array(numbers: Any, dtype: Any, width: int) -> NDArray[Any]:
    return (np.frombuffer(numbers, dtype) if len(numbers) else np.empty(0, dtype)).reshape(-1, width)


def _facts(games: list[Game], candidates: list[list[Afterstate]]) -> Arrays:
    return {"facts": _array(move_facts(games, candidates), np.float64, len(FACTS)).astype(np.float32)}
