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

# A move's targets are the values of the network that played, and there are many, so only the newest stay.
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
        self._games: deque[tuple[bytes, bytes]] = deque()  # Each one's rounds and options.
        self._moves: deque[bytes] = deque(maxlen=_RECENT_GAMES)
        self._generator = np.random.default_rng(seed)

    @property
    def games(self) -> int:
        return len(self._games)

    def add(self, games: Iterable[Examples]) -> int:
        """The oldest first. Returns the number of their rounds."""
        size, added = self.encoder.dtype.itemsize, 0
        for game in games:
            if game.rounds:
                self._games.append((game.rounds, game.options))
                self._moves.append(game.moves)
                added += len(game.rounds) // size
                self.rounds += len(game.rounds) // size
            while self.rounds > self.capacity and len(self._games) > 1:
                self.rounds -= len(self._games.popleft()[0]) // size
            while len(self._moves) > len(self._games):
                self._moves.popleft()
        return added

    def examples_in(self, file: Path | bytes) -> list[Examples]:
        """Of a file of stored games. They are encoded anew if other features made them."""
        known = read_examples(file, self.encoder.key)
        return [self.encoder.stored(game) for game in read_games(file)] if known is None else known

    def draw(self, rounds: int, device: torch.device | None = None) -> Minibatch:
        """About this many rounds, a few options of the same games, and a few moves of as many recent ones."""
        count = max(1, round(rounds * self.games / self.rounds))
        games = [self._games[at] for at in self._generator.integers(self.games, size=count).tolist()]
        recent = [self._moves[at] for at in self._generator.integers(len(self._moves), size=count).tolist()]
        whole, moves = [rounds for rounds, _ in games], self._slices(recent, _MOVES_A_GAME)
        options = self._slices([options for _, options in games], OPTIONS_A_GAME)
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
