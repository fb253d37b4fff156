"""What each part of a cluster spends on one iteration, as runners are added. docs/scaling.md has the result.

    python benchmarks/cluster_scale.py [KEY=VALUE]...

It starts a cluster on loopback that claims a CPU for every runner, so each gets a fraction of a real one.
In the first rows each runner plays the same few steps, so a cost that follows the data doubles from row to
row, and anything worse stands out. The last row has a batch of a usual size, for the cost of a step.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

# Runners, the games of each, its steps in an iteration, and the minibatch.
ROWS = [*((runners, 32, 16, 512) for runners in (2, 4, 8, 16)), (2, 256, 32, 2048)]
WARM_UP, MEASURED = 2, 5
# Not 127.0.0.1, where training knows that it has one machine, and leaves fragments unpacked.
HOST = "127.0.0.2"
SETTINGS = ["env_id=BalatroAssisted-v1", "ppo.epochs=2", "learner.count=2"]
# By words in their processes' titles.
PARTS = {
    "driver": "--as-job",
    "algorithm": "ray::Trial",
    "learners": "ray::_WrappedExecutable",
    "runners": "ray::BatchedRunner",
    "engine workers": "balatro_rl worker",
    "Redis": "redis-server",
    "GCS": "gcs/gcs_server",
    "raylet": "raylet/raylet",
}


def cpu_seconds(supervisor: psutil.Process) -> Counter[str]:
    spent: Counter[str] = Counter()
    for process in supervisor.children(recursive=True):
        with suppress(psutil.Error):
            title = " ".join(process.cmdline())
            if part := next((part for part, words in PARTS.items() if words in title), None):
                spent[part] += sum(process.cpu_times()[:2])
    return spent


def wait_for(iterations: int, run: Path) -> int:
    """Returns how many there are, as soon as another has ended and they are enough."""

    def count() -> int:
        if (run / "error.txt").exists():
            sys.exit((run / "error.txt").read_text())
        return (run / "metrics.jsonl").read_text().count("\n") if (run / "metrics.jsonl").exists() else 0

    iterations = max(iterations, count() + 1)
    while count() < iterations:
        time.sleep(0.05)
    return count()


def main(folder: Path, overrides: list[str]) -> None:
    def command(*words: object) -> None:
        line = [sys.executable, "-m", "balatro_rl", *map(str, words)]
        subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    reach = ["--address", HOST, "--keys", "keys"]
    command("cluster", "up", "--dir", ".", "--host", HOST, "--cpus", max(ROWS)[0] + 2, "--workers", 2)
    try:
        supervisor = psutil.Process(json.loads((folder / "node.json").read_text())["pid"])
        print("CPU ms for one iteration\n| runners | steps |", " | ".join(PARTS), "| wall seconds |")
        for number, (runners, envs, steps, minibatch) in enumerate(ROWS):
            sizes = [f"rollout.runners={runners}", f"rollout.envs={envs}", f"rollout.steps={steps}"]
            settings = [*SETTINGS, *sizes, f"ppo.minibatch={minibatch}", *overrides, f"name=row{number}"]
            command("train", "cluster", *settings, "--detach", *reach)
            run = folder / f"runs/row{number}-1"
            first, before, began = wait_for(WARM_UP, run), cpu_seconds(supervisor), time.monotonic()
            iterations, spent = wait_for(first + MEASURED, run) - first, cpu_seconds(supervisor) - before
            cells = [f"{1000 * spent[part] / iterations:,.0f}" for part in PARTS]
            cells.append(f"{(time.monotonic() - began) / iterations:.1f}")
            print(f"| {runners} | {runners * envs * steps:,} |", " | ".join(cells), "|", flush=True)
            command("cluster", "stop", run.name, *reach)
    finally:
        command("cluster", "down", "--dir", ".")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
