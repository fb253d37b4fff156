"""A batched env whose games run on engine workers. It plays exactly as the in-process one does."""

import itertools
import secrets
import time
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from balatro_cluster.sessions.protocol import Json
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.shard import Shard
from balatro_engine import ENGINE_VERSION, IllegalAction
from balatro_envs import BatchedEnv, Curriculum, EnvSettings, Episode, encoding_named
from balatro_envs.batched import BatchStep, Observation

# With fewer, a round trip costs more than the worker saves.
FEWEST_GAMES_A_SHARD = 16


class RemoteBatch(BatchedEnv):
    """Its games are split into shards that step at the same time, each on a worker of its own.

    Where `peers` batches share the pool, the `rank`th takes its own share of the workers. It serves
    training, so it deals its games from a stream of seeds, and its snapshots are only for moving shards.
    """

    def __init__(
        self, env_id: str, num_envs: int, settings: EnvSettings, pool: Pool, rank: int = 0, peers: int = 1
    ) -> None:
        super().__init__(encoding_named(env_id), settings, num_envs)
        self._pool, self._rank, self._peers = pool, rank, peers
        self._shards: list[Shard] = []
        self._rows: list[slice] = []
        self._finished: list[Episode] = []
        self._mask: NDArray[Any] | None = None
        self._snapshot_due = 0.0
        self._news: Json = {}  # It goes with the next reset or step, which a take-over repeats.

    @property
    def bytes_received(self) -> int:
        """From the workers that hold its shards now, as the replies were sent."""
        return sum(each.line.connection.bytes_received for each in self._shards if each.line.connection)

    def set_curriculum(self, curriculum: Curriculum) -> None:
        curriculum.check(self.settings)
        self._news = {"curriculum": curriculum.model_dump(mode="json")}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        VectorEnv.reset(self, seed=seed)
        options = options or {}
        if given := options.keys() & {"game", "seed"}:
            raise ValueError(f"the reset option `{given.pop()}` needs a local env")
        if seed is None and (self._mask is None or "stream" in options):
            seed = secrets.randbits(63)  # The shards must share one stream.
        if not self._shards:
            self._split()
        replies = self._advance([{"op": "batch_reset", "seed": seed, "options": options}] * len(self._shards))
        self._finished, self._snapshot_due = [], time.monotonic() + self._pool.snapshot_seconds
        return self._observe(replies), self._info(np.zeros(self.num_envs, np.int64))

    def step(self, actions: NDArray[Any]) -> BatchStep:
        numbers = self._checked_actions(actions).tolist()
        self._insist_on(numbers)
        if time.monotonic() >= self._snapshot_due:
            self._ask([{"op": "batch_snapshot"}] * len(self._shards))
            self._snapshot_due = time.monotonic() + self._pool.snapshot_seconds
        replies = self._advance([{"op": "batch_step", "actions": numbers[rows]} for rows in self._rows])
        self._finished = [
            Episode(**episode | {"env_index": episode["env_index"] + rows.start})
            for reply, rows in zip(replies, self._rows, strict=True)
            for episode in reply["episodes"]
        ]
        finals = [reply["final"] for reply in replies if reply["final"]]
        final = {key: _joined(finals, key) for key in finals[0]} if finals else {}
        outcome = self._outcome(_joined(replies, "retry_counts"), final)
        return self._observe(replies), _joined(replies, "rewards"), *outcome

    def finished_episodes(self) -> list[Episode]:
        return list(self._finished)

    def targets(self, teacher: str, temperature: float = 0.0) -> NDArray[np.float32]:
        """`Teacher.targets` of a built-in agent, which runs on the workers."""
        self._require_games()
        request = {"op": "batch_teach", "teacher": teacher, "temperature": temperature}
        return _joined(self._ask([request] * len(self._shards)), "targets")

    def snapshot(self) -> bytes:
        raise TypeError("only a local batch gives snapshots")

    def restore(self, snapshot: bytes) -> Observation:
        raise TypeError("only a local batch takes snapshots")

    def close_extras(self, **_: Any) -> None:
        for shard in self._shards:
            shard.close()

    def _split(self) -> None:
        share = -(-len(self._pool.addresses()) // self._peers)
        count = max(1, min(share, self.num_envs // FEWEST_GAMES_A_SHARD))
        edges = [self.num_envs * number // count for number in range(count + 1)]
        self._rows = [slice(*pair) for pair in itertools.pairwise(edges)]
        batch = {
            "engine": ENGINE_VERSION,
            "env": self.encoding.name,
            "settings": self.settings.model_dump(mode="json"),
            "total": self.num_envs,
        }
        self._shards = [
            Shard(self._pool, place, batch | {"first": rows.start, "size": rows.stop - rows.start})
            for place, rows in enumerate(self._rows, self._rank * count)
        ]

    def _ask(self, requests: list[Json]) -> list[Json]:
        """One for each shard."""
        for shard, request in zip(self._shards, requests, strict=True):
            shard.send(request)
        return [shard.receive() for shard in self._shards]

    def _advance(self, requests: list[Json]) -> list[Json]:
        replies = self._ask([request | self._news for request in requests])
        self._news = {}
        return replies

    def _observe(self, replies: list[Json]) -> Observation:
        parts = [reply["observation"] for reply in replies]
        observation = {key: _joined(parts, key) for key in parts[0]}
        self._mask = observation["action_mask"].copy()
        return observation

    def _require_games(self) -> NDArray[Any]:
        if self._mask is None:
            raise ResetNeeded("there is no game yet; call reset()")
        return self._mask

    def _insist_on(self, actions: list[int]) -> None:
        """A strict batch refuses a whole step, which no single worker can do."""
        mask = self._require_games()
        if self.settings.strict:
            for index, action in enumerate(actions):
                if not (0 <= action < mask.shape[1] and mask[index, action]):
                    raise IllegalAction(f"action {action} is masked out in env {index}")


def _joined(parts: list[Json], key: str) -> NDArray[Any]:
    return np.concatenate([part[key] for part in parts])
