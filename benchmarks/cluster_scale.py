"""What each part of a cluster spends as runners are added. docs/scaling.md has the result.

    python benchmarks/cluster_scale.py selfplay|ppo [KEY=VALUE]...

It starts a cluster on loopback that claims a CPU for every runner, so each gets a fraction of a real one.
A cost that follows the data doubles from row to row, and anything worse stands out.

In self-play the runners hand over games that were played beforehand, and sleep for as long as those took. So
the other parts meet the traffic of a real core for each. In the last row, batches are eight times
as large and come as often. PPO's last row has a batch of a usual size.
"""

import json
import math
import os
import pickle
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

from balatro_cluster.training.selfplay.stage import SelfPlayStage
from balatro_envs.assisted import AssistedSettings
from balatro_envs.seeds import TrainingSeeds
from balatro_policies.evaluator import Evaluator
from balatro_policies.selfplay.examples import Encoder
from balatro_policies.selfplay.player import Finished, Player
from balatro_policies.selfplay.settings import SelfPlay
from balatro_policies.trained import shipped

RUNNERS = (2, 4, 8, 16)
SELFPLAY = """
start_from: trained-v1
env: {stake: gold}
validation: {games: 1}
learner: {count: 2}
stages: {learn: {kind: "cluster_scale:Paced", selfplay: {reuse: 0.1}}}
"""
PPO = ["cluster", "env_id=BalatroAssisted-v1", "ppo.epochs=2", "learner.count=2"]
ROWS = {
    "selfplay": [
        *((runners, ["selfplay.yaml"]) for runners in RUNNERS),
        (4, ["selfplay.yaml", "rollout.steps=256"]),
    ],
    "ppo": [
        *(
            (runners, [*PPO, "rollout.envs=32", "rollout.steps=16", "ppo.minibatch=512"])
            for runners in RUNNERS
        ),
        (2, [*PPO, "ppo.minibatch=2048"]),
    ],
}
WARM_UP, MEASURED = 2, 8
# Not 127.0.0.1, where training knows that it has one machine, and leaves fragments unpacked.
HOST = "127.0.0.2"
# By words in their processes' titles.
PARTS = {
    "driver": "--as-job",
    "algorithm": "ray::Trial",
    "learners": "ray::_WrappedExecutable",
    "runners": "Runner",
    "engine workers": "balatro_rl worker",
    "Redis": "redis-server",
    "GCS": "gcs/gcs_server",
    "raylet": "raylet/raylet",
}


class Paced(SelfPlayStage):
    def player(self, evaluator: Evaluator, seeds: Iterator[str], seed: int) -> Any:
        return Playback(Encoder(evaluator.features, 0), seed, self.experiment.rollout.steps / 32)


class Playback:
    def __init__(self, encoder: Encoder, seed: int, speed: float) -> None:
        self.encoder, self.steps, self._random = encoder, 0, random.Random(seed)
        self._games, self._seconds_a_step = pickle.loads(Path(os.environ["PLAYED"]).read_bytes())
        self._seconds_a_step /= speed

    def play(self, steps: float) -> list[Finished]:
        finished: Finished = self._random.choice(self._games)
        self.steps += finished.episode.steps
        time.sleep(finished.episode.steps * self._seconds_a_step)
        return [finished]


def play_beforehand(folder: Path) -> None:
    (folder / "selfplay.yaml").write_text(SELFPLAY)
    shutil.copy(__file__, folder)
    env = AssistedSettings(stake=8, autoplay="cards", effort=1)
    player = Player(shipped("trained-v1").evaluator, env, islice(TrainingSeeds(0), 128), 128, SelfPlay())
    began = time.process_time()
    games = player.play(math.inf)
    seconds_a_step = (time.process_time() - began) / player.steps
    print(f"A core plays {1 / seconds_a_step:,.0f} steps a second")
    (folder / "played").write_bytes(pickle.dumps((games, seconds_a_step)))
    os.environ["PLAYED"] = str(folder / "played")


def cpu_seconds(supervisor: psutil.Process) -> Counter[str]:
    spent: Counter[str] = Counter()
    for process in supervisor.children(recursive=True):
        with suppress(psutil.Error):
            title = " ".join(process.cmdline())
            if part := next((part for part, words in PARTS.items() if words in title), None):
                spent[part] += sum(process.cpu_times()[:2])
    return spent


def wait_for(iterations: int, run: Path, runners: int) -> list[dict[str, float]]:
    """Returns the iterations that had all the runners, as soon as they are enough."""
    while True:
        if (run / "error.txt").exists():
            sys.exit((run / "error.txt").read_text())
        lines = (
            (run / "metrics.jsonl").read_text().split("\n")[:-1] if (run / "metrics.jsonl").exists() else []
        )
        rows = [
            row
            for row in map(json.loads, lines)
            if row["steps"] and row.get("selfplay/runners", runners) == runners
        ]
        if len(rows) >= iterations:
            return rows
        time.sleep(0.1)


def main(folder: Path, kind: str, *overrides: str) -> None:
    def command(*words: object) -> None:
        line = [sys.executable, "-m", "balatro_rl", *map(str, words)]
        subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    if kind == "selfplay":
        play_beforehand(folder)
    reach, workers = ["--address", HOST, "--keys", "keys"], 2 if kind == "ppo" else 0
    command("cluster", "up", "--dir", ".", "--host", HOST, "--cpus", max(RUNNERS) + 2, "--workers", workers)
    try:
        supervisor = psutil.Process(json.loads((folder / "node.json").read_text())["pid"])
        print("CPU ms for one iteration\n| runners | steps |", " | ".join(PARTS), "| wall seconds |")
        for number, (runners, settings) in enumerate(ROWS[kind]):
            command(
                "train",
                *settings,
                f"rollout.runners={runners}",
                *overrides,
                f"name=row{number}",
                "--detach",
                *reach,
            )
            run = folder / f"runs/row{number}-1"
            early, before, began = wait_for(WARM_UP, run, runners), cpu_seconds(supervisor), time.monotonic()
            late, spent = wait_for(len(early) + MEASURED, run, runners), cpu_seconds(supervisor) - before
            iterations, steps = len(late) - len(early), late[-1]["steps"] - early[-1]["steps"]
            cells = [f"{each / iterations:,.0f}" for each in (steps, *(1000 * spent[part] for part in PARTS))]
            cells.append(f"{(time.monotonic() - began) / iterations:.1f}")
            print(f"| {runners} |", " | ".join(cells), "|", flush=True)
            command("cluster", "stop", run.name, *reach)
    finally:
        command("cluster", "down", "--dir", ".")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
