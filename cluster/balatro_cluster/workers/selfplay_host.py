"""The worker's side of self-play. Each player has a thread, which rests whenever it needs values."""

import itertools
import queue
import threading
import time
from typing import Any

import numpy as np

from balatro_cluster.sessions.protocol import Code, Json, Request, SessionError
from balatro_cluster.workers import selfplay_messages as messages
from balatro_envs import Curriculum
from balatro_envs.assisted import AssistedSettings
from balatro_envs.seeds import TrainingSeeds
from balatro_policies.calibration import Calibration
from balatro_policies.evaluator import Evaluator, Values
from balatro_policies.features import Afterstates, AssistedFeatures, Features
from balatro_policies.selfplay.examples import Encoder
from balatro_policies.selfplay.games import games_bytes
from balatro_policies.selfplay.player import Finished, Player
from balatro_policies.selfplay.settings import SelfPlay

FEATURES: dict[messages.FeaturesName, Any] = {"cards": Features, "assisted": AssistedFeatures}


def as_file(finished: list[Finished], encoder: Encoder) -> tuple[bytes, int]:
    """With the number of rounds in it."""
    games = [each.game for each in finished]
    size = sum(len(game.examples.rounds) for game in games if game.examples)
    return games_bytes(games, encoder.key), size // encoder.dtype.itemsize


class _ClientsEvaluator(Evaluator):
    """Hands afterstates to the thread that serves requests, and waits for one to bring their values."""

    def __init__(self, request: messages.Open, endless: bool) -> None:
        self.features, self.endless, self._guidance = FEATURES[request.features](), endless, request.guidance
        self.calibration = Calibration(**request.calibration)
        self.questions: queue.SimpleQueue[Afterstates | Exception | None] = queue.SimpleQueue()
        self.answers: queue.SimpleQueue[Values | None] = queue.SimpleQueue()

    @property
    def guidance(self) -> float:
        return self._guidance

    def __call__(self, afterstates: Afterstates) -> Values:
        self.questions.put(afterstates)
        if (values := self.answers.get()) is None:
            raise ConnectionError("the client has gone")
        return values


class HostedPlayer:
    def __init__(self, request: messages.Open) -> None:
        env, curriculum = AssistedSettings.of(request.env), Curriculum(**request.curriculum)
        self.size, self._draining, self._rows, self._cpu_seconds = request.size, False, 0, 0.0
        self._evaluator = _ClientsEvaluator(request, env.endless)
        seeds = itertools.takewhile(lambda _: not self._draining, TrainingSeeds(request.seed))
        student = Encoder(FEATURES[request.student](), env.effort, env.endless) if request.student else None
        settings = SelfPlay(**request.settings)
        self._player = Player(
            self._evaluator, env, seeds, self.size, settings, curriculum, student, request.seed
        )
        self._finished: list[Finished] = []
        threading.Thread(target=self._play, daemon=True).start()

    def answer(self, request: Request, data: bytes) -> Json:
        if isinstance(request, messages.Open):
            return self._next_question(collect=False)
        if not isinstance(request, messages.Values):
            raise SessionError(Code.BAD_REQUEST, "these are self-play's games, and not a batch")
        if len(data) != (size := len(Values._fields) * self._rows * messages.VALUES.itemsize):
            raise SessionError(Code.BAD_REQUEST, f"the values take a frame of {size} bytes, not {len(data)}")
        self._draining |= request.drain
        columns = np.frombuffer(bytearray(data), messages.VALUES).reshape(len(Values._fields), self._rows)
        self._evaluator.answers.put(Values(*columns))
        return self._next_question(request.collect)

    def _next_question(self, collect: bool) -> Json:
        if isinstance(found := self._evaluator.questions.get(), Exception):
            raise found
        reply: Json = {"steps": self._player.steps, "cpu_seconds": self._cpu_seconds, "done": found is None}
        if found is not None:
            self._rows = len(found.owners)
            reply |= {"candidates": [*map(len, found.candidates)], "rows": found.rows, "shared": found.shared}
        if self._finished and (collect or found is None):
            file, reply["rounds"] = as_file(self._finished, self._player.encoder)
            reply["episodes"] = [each.episode for each in self._finished]
            reply["win_logits"] = [each.win_logits for each in self._finished]
            reply["file"] = np.frombuffer(file, np.uint8)
            self._finished.clear()
        return reply

    def close(self) -> None:
        self._evaluator.answers.put(None)

    def _play(self) -> None:
        try:
            while self._player.playing:
                self._finished.extend(self._player.play(1))
                self._cpu_seconds = time.thread_time()
            self._evaluator.questions.put(None)
        except Exception as error:  # It becomes the reply, if anyone still waits for one.
            self._evaluator.questions.put(error)
