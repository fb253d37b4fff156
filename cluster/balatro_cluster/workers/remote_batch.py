"""A batched env whose games run on engine workers. It plays exactly as the in-process one does."""

import itertools
import secrets
import time
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from balatro_cluster.sessions.protocol import Json
from balatro_cluster.workers.batch_messages import ACTIONS, RETRY_COUNTS, REWARDS, TARGETS, Layout
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.shard import Reply, Shard
from balatro_cluster.workers.sockets import Frames
from balatro_engine import ENGINE_VERSION, Game, IllegalAction
from balatro_envs import BatchedEnv, Curriculum, EnvSettings, Episode, encoding_named
from balatro_envs.batched import BatchStep, Observation

# With fewer, a round trip costs more than the worker saves.
FEWEST_GAMES_A_SHARD = 16


class _Snapshot(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    shards: list[bytes]
    curriculum: Curriculum


class RemoteBatch(BatchedEnv):
    """Its games are split into shards that step at the same time, each on a worker of its own.

    Where `peers` batches share the pool, the `rank`th takes its own share of the workers.
    """

    def __init__(
        self, env_id: str, num_envs: int, settings: EnvSettings, pool: Pool, rank: int = 0, peers: int = 1
    ) -> None:
        super().__init__(encoding_named(env_id), settings, num_envs)
        self._pool, self._rank, self._peers = pool, rank, peers
        self._layout = Layout(self.encoding)
        self._shards: list[Shard] = []
        self._rows: list[slice] = []
        self._finished: list[Episode] = []
        self._mask: NDArray[Any] | None = None
        self._snapshot_due = 0.0
        self._curriculum = Curriculum()
        self._news: Json = {}  # It goes with the next reset or step, which a take-over repeats.

    @property
    def bytes_received(self) -> int:
        """From the workers that hold its shards now, as the replies were sent."""
        return sum(shard.bytes_received for shard in self._shards)

    def set_curriculum(self, curriculum: Curriculum) -> None:
        curriculum.check(self.settings)
        self._curriculum = curriculum
        self._news = {"curriculum": curriculum.model_dump(mode="json")}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        VectorEnv.reset(self, seed=seed)
        options = dict(options or {})
        if "game" in options:
            raise ValueError(
                "engine workers start games from seeds; the reset option `game` needs a local env"
            )
        given = options.get("seed")
        if isinstance(given, list | tuple):
            if len(given) != self.num_envs:
                raise ValueError(f"the reset option `seed` takes a str, or a list of {self.num_envs}")
            for text in given:
                Game(str(text))  # One shard must not refuse a seed after the others have started afresh.
        if seed is None and (self._mask is None or "stream" in options):
            seed = secrets.randbits(63)  # The shards must share one stream.
        if not self._shards:
            share = -(-len(self._pool.addresses()) // self._peers)
            self._split(max(1, min(share, self.num_envs // FEWEST_GAMES_A_SHARD)))
        each = [
            options | {"seed": given[r]} if isinstance(given, list | tuple) else options for r in self._rows
        ]
        replies = self._advance("batch_reset", [({"seed": seed, "options": own}, []) for own in each])
        observation = self._begin([frames[0] for _, frames in replies])
        return observation, self._info(np.zeros(self.num_envs, np.int64))

    def step(self, actions: NDArray[Any]) -> BatchStep:
        wild = int(self.encoding.action_space.n)
        actions = self._checked_actions(actions)
        numbers = np.where((actions < 0) | (actions >= wild), wild, actions.astype(np.int64)).astype(ACTIONS)
        self._insist_on(actions, numbers)
        if time.monotonic() >= self._snapshot_due:
            self._snapshots("redis")
            self._snapshot_due = time.monotonic() + self._pool.snapshot_seconds
        replies = self._advance("batch_step", [({}, [numbers[rows].tobytes()]) for rows in self._rows])

        self._finished = [
            Episode(**episode | {"env_index": episode["env_index"] + rows.start})
            for (reply, _), rows in zip(replies, self._rows, strict=True)
            for episode in reply["episodes"]
        ]
        seen, rewards, retries, final = zip(*(frames for _, frames in replies), strict=True)
        last = self._layout.unpack(final) if self._finished else {}
        outcome = self._outcome(_joined(retries, RETRY_COUNTS), last)
        return self._observe(seen), _joined(rewards, REWARDS), *outcome

    def finished_episodes(self) -> list[Episode]:
        return list(self._finished)

    def targets(self, teacher: str, temperature: float = 0.0) -> NDArray[np.float32]:
        """`Teacher.targets` of a built-in agent, which runs on the workers."""
        self._require_games()
        request = {"teacher": teacher, "temperature": temperature}
        replies = self._all("batch_teach", [(request, [])] * len(self._shards))
        return _joined([frames[0] for _, frames in replies], TARGETS).reshape(self.num_envs, -1)

    def snapshot(self) -> bytes:
        self._require_games()
        parts = [bytes(frames[0]) for _, frames in self._snapshots("client")]
        return _Snapshot(shards=parts, curriculum=self._curriculum).model_dump_json().encode()

    def restore(self, snapshot: bytes) -> Observation:
        try:
            saved = _Snapshot.model_validate_json(snapshot)
        except ValidationError:
            saved = _Snapshot(shards=[], curriculum=Curriculum())
        parts = saved.shards
        if not 0 < len(parts) <= self.num_envs:
            raise ValueError("the snapshot is damaged, or is not of a remote batch of this size")
        before = self._shards, self._rows
        self._split(len(parts))
        try:
            frames = [shard.restore(part) for shard, part in zip(self._shards, parts, strict=True)]
        except BaseException:
            self.close_extras()
            self._shards, self._rows = before
            raise
        for shard in before[0]:
            shard.close()
        self.set_curriculum(saved.curriculum)  # It may not have reached the workers before the snapshot.
        return self._begin(frames)

    def close_extras(self, **_: Any) -> None:
        for shard in self._shards:
            shard.close()

    def _split(self, count: int) -> None:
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

    def _all(self, op: str, requests: Sequence[tuple[Json, Frames]]) -> list[Reply]:
        for shard, (fields, binary) in zip(self._shards, requests, strict=True):
            shard.send(op, fields, binary)
        return [shard.receive() for shard in self._shards]

    def _advance(self, op: str, requests: Sequence[tuple[Json, Frames]]) -> list[Reply]:
        replies = self._all(op, [(fields | self._news, binary) for fields, binary in requests])
        self._news = {}
        return replies

    def _snapshots(self, to: str) -> list[Reply]:
        return self._all("batch_snapshot", [({"to": to}, [])] * len(self._shards))

    def _begin(self, frames: Sequence[memoryview]) -> Observation:
        self._finished = []
        self._snapshot_due = time.monotonic() + self._pool.snapshot_seconds
        return self._observe(frames)

    def _observe(self, frames: Sequence[memoryview]) -> Observation:
        observation = self._layout.unpack(frames)
        self._mask = observation["action_mask"].copy()
        return observation

    def _require_games(self) -> NDArray[Any]:
        if self._mask is None:
            raise ResetNeeded("there is no game yet; call reset()")
        return self._mask

    def _insist_on(self, actions: NDArray[Any], numbers: NDArray[Any]) -> None:
        """A strict batch refuses a whole step, which no single worker can do."""
        mask = self._require_games()
        if self.settings.strict:
            for index, number in enumerate(numbers):
                if number == mask.shape[1] or not mask[index, number]:
                    raise IllegalAction(f"action {actions[index]} is masked out in env {index}")


def _joined(frames: Sequence[memoryview], dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.concatenate([np.frombuffer(frame, dtype) for frame in frames])
