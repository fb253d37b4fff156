"""The latest games' examples, from which the learner draws its minibatches."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from balatro_policies.evaluator import tensors
from balatro_policies.selfplay.examples import Encoder
from balatro_policies.selfplay.games import Examples, read_examples, read_games

# The targets of moves and options are the values of the network that played, so they go stale.
_RECENT_GAMES = 10_000
_MOVES_A_GAME, OPTIONS_A_GAME = 6, 24


class Minibatch(NamedTuple):
    """Three tables, each with the features' arrays and with the `labels` that `Encoder` describes."""

    rounds: dict[str, Tensor]
    """Whole games, each with its rounds in order."""
    moves: dict[str, Tensor]
    options: dict[str, Tensor]
    games: int


class Window:
    """Holds the latest `capacity` rounds, in whole games."""

    def __init__(self, encoder: Encoder, capacity: int, seed: int | None = None) -> None:
        self.encoder, self.capacity = encoder, capacity
        self.rounds = 0
        self._games: deque[bytes] = deque()
        self._recent: deque[Examples] = deque(maxlen=_RECENT_GAMES)
        self._generator = np.random.default_rng(seed)

    @property
    def games(self) -> int:
        return len(self._games)

    @property
    def bytes_held(self) -> int:
        others = sum(len(each.moves) + len(each.options) for each in self._recent)
        return self.rounds * self.encoder.dtype.itemsize + others

    def add(self, games: Iterable[Examples]) -> int:
        """The oldest first. Returns the number of their rounds."""
        size, added = self.encoder.dtype.itemsize, 0
        for game in games:
            if game.rounds:
                self._games.append(game.rounds)
                self._recent.append(game)
                added += len(game.rounds) // size
                self.rounds += len(game.rounds) // size
            while self.rounds > self.capacity and len(self._games) > 1:
                self.rounds -= len(self._games.popleft()) // size
            while len(self._recent) > len(self._games):
                self._recent.popleft()
        return added

    def examples_in(self, file: Path | bytes) -> list[Examples]:
        """Of a file of stored games. They are encoded anew if other features made them."""
        known = read_examples(file, self.encoder.key)
        return [self.encoder.stored(game) for game in read_games(file)] if known is None else known

    def refill(self, files: list[Path]) -> None:
        """From a run's files, oldest first. It reads only as many as it has room for."""
        room, size = self.capacity, self.encoder.dtype.itemsize
        games: list[Examples] = []
        for file in reversed(files):
            if room <= 0:
                break
            for game in reversed(self.examples_in(file)):
                games.append(game if len(games) < _RECENT_GAMES else Examples(game.rounds, b"", b""))
                room -= len(game.rounds) // size
        self.add(reversed(games))

    def draw(self, rounds: int, device: torch.device | None = None) -> Minibatch:
        """About this many rounds, and a few moves and options from each of as many recent games."""
        count = max(1, round(rounds * self.games / self.rounds))
        whole = [self._games[at] for at in self._generator.integers(self.games, size=count).tolist()]
        recent = [self._recent[at] for at in self._generator.integers(len(self._recent), size=count).tolist()]
        moves = self._slices([game.moves for game in recent], _MOVES_A_GAME)
        options = self._slices([game.options for game in recent], OPTIONS_A_GAME)
        tables = [self._table(parts, device) for parts in (whole, moves, options)]
        first_rows = np.cumsum([0, *map(len, options)])[:-1] // self.encoder.dtype.itemsize
        tables[2]["labels"][first_rows[first_rows < len(tables[2]["labels"])], 1] = 0
        return Minibatch(tables[0], tables[1], tables[2], count)

    def _slices(self, tables: list[bytes], rows: int) -> list[bytes]:
        """Consecutive rows of each, so that siblings stay together. Every row is equally likely."""
        size, slices = self.encoder.dtype.itemsize, []
        for table, draw in zip(tables, self._generator.random(len(tables)).tolist(), strict=True):
            first = size * int(draw * (len(table) // size))
            taken = table[first : first + size * rows]
            slices += [taken, table[: min(first, size * rows - len(taken))]]
        return slices

    def _table(self, parts: list[bytes], device: torch.device | None) -> dict[str, Tensor]:
        records = np.frombuffer(b"".join(parts), self.encoder.dtype)
        table = tensors({key: records[key].copy() for key in records.dtype.names or ()}, device)
        return {key: each.float() if each.is_floating_point() else each for key, each in table.items()}
