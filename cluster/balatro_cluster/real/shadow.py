"""The engine, following a real game on the same seed until the two differ."""

import logging
import time
from pathlib import Path
from typing import Any

from balatro_engine import Game, IllegalAction
from balatro_envs.replays.compare import recorded_differences
from balatro_envs.replays.format import RecordingHeader, Run, Step, write_run

_SETTINGS = ("deck", "stake", "hand_sort", "ante_end", "endless", "hand_order", "profile")
_SHOWN_DIFFERENCES = 3
_log = logging.getLogger(__name__)


class Shadow:
    """`opening` is the mod's reply to the start of a run. The first difference is saved in `folder`."""

    def __init__(self, seed: str, opening: dict[str, Any], folder: Path) -> None:
        config: dict[str, Any] = {"seed": seed} | {name: opening["state"][name] for name in _SETTINGS}
        self.game = Game(**config)
        self.difference: str | None = None
        self._folder = folder
        about: dict[str, Any] = {"card_fields": opening["card_fields"], "source": "shadow engine 1"}
        self._header = RecordingHeader(**config | about)
        self._steps: list[Step] = []
        self.follow(None, opening["revealed"])

    def follow(self, action: dict[str, Any] | None, revealed: dict[str, Any]) -> None:
        if self.difference:
            return
        self._steps.append(Step(action=action, after=revealed))
        try:
            if action:
                self.game.step(action)
        except IllegalAction as error:
            return self._save(f"the real game took a move that the engine refuses ({error})")
        found = list(recorded_differences(revealed, self.game.view(reveal=True), self._header.card_fields))
        if found:
            self._save("; ".join(map(str, found[:_SHOWN_DIFFERENCES])))

    def _save(self, problem: str) -> None:
        step = len(self._steps) - 1
        path = self._folder / f"{self._header.seed}-{time.time_ns() // 10**6}-step-{step}.jsonl.gz"
        write_run(Run(self._header, self._steps), path)
        self.difference = f"step {step}, saved as {path}: {problem}"
        _log.warning("the engine and the real game differ at %s", self.difference)
