"""Where a runner's games come from: its own player, engine workers, or files. No RLlib."""

import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from balatro_cluster.training.reports import GameFile
from balatro_cluster.training.selfplay.stage import SelfPlayStage
from balatro_cluster.training.stats import EpisodeStats
from balatro_cluster.workers.selfplay_host import as_file
from balatro_envs import Episode
from balatro_envs.seeds import TrainingSeeds
from balatro_policies.evaluator import Evaluator
from balatro_policies.selfplay.examples import Encoder
from balatro_policies.selfplay.games import Examples
from balatro_policies.selfplay.player import Finished
from balatro_policies.selfplay.sources import examples_from
from balatro_policies.selfplay.window import Window

_EVERY_NTH = 16


@dataclass
class Batch:
    """What came of `rollout.envs` times `rollout.steps` steps."""

    stage: str
    steps: int = 0
    cpu_seconds: float = 0.0
    """Of playing alone, without transport and storing."""
    stats: EpisodeStats = field(default_factory=EpisodeStats)
    files: list[GameFile] = field(default_factory=list)
    examples: list[Examples] = field(default_factory=list)
    """Of games that were read, which the run does not store again."""
    forecasts: list[tuple[list[float], bool]] = field(default_factory=list)
    """For calibration: some of each game's logits of a win, and whether it was won."""
    failure: str | None = None

    def count(self, episodes: list[Episode], win_logits: list[list[float]]) -> None:
        self.stats.count(episodes)
        for episode, logits in zip(episodes, win_logits, strict=True):
            self.forecasts.append((logits[len(logits) % _EVERY_NTH :: _EVERY_NTH], episode.won))


class Source:
    def advance(self, batch: Batch) -> None:
        """Does a little work, and adds it to the batch."""
        raise NotImplementedError

    def complete(self, batch: Batch) -> None:
        pass

    def close(self) -> None:
        pass


class LocalGames(Source):
    def __init__(self, stage: SelfPlayStage, evaluator: Evaluator, seed: int) -> None:
        self._player = stage.player(evaluator, TrainingSeeds(seed), seed)
        self._finished: list[Finished] = []

    def advance(self, batch: Batch) -> None:
        began, steps = time.thread_time(), self._player.steps
        self._finished += self._player.play(1)
        batch.steps += self._player.steps - steps
        batch.cpu_seconds += time.thread_time() - began

    def complete(self, batch: Batch) -> None:
        finished, self._finished = self._finished, []
        batch.count([each.episode for each in finished], [each.win_logits for each in finished])
        batch.files = [GameFile(*as_file(finished, self._player.encoder))] if finished else []


class ReadGames(Source):
    """Passes over the files without end. A step is a round."""

    def __init__(
        self, files: Sequence[Path], read: Callable[[Path], bytes], encoder: Encoder, seed: int
    ) -> None:
        self._files, self._read, self._random = list(files), read, random.Random(seed)
        self._window, self._waiting, self._found_rounds = Window(encoder, 0), list[Path](), True

    def advance(self, batch: Batch) -> None:
        if not self._waiting:
            if not self._found_rounds:
                raise ValueError(f"the games in {self._files[0].parent} have no round to learn from")
            self._waiting, self._found_rounds = self._random.sample(self._files, len(self._files)), False
        began, file = time.thread_time(), self._waiting.pop()
        with tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder, file.name)).write_bytes(self._read(file))
            examples = list(examples_from(copy, self._window))
        rounds = sum(len(each.rounds) for each in examples) // self._window.encoder.dtype.itemsize
        self._found_rounds |= rounds > 0
        batch.examples += examples
        batch.steps += rounds
        batch.cpu_seconds += time.thread_time() - began
