"""Self-play sent from a laptop, on machines made of namespaces that come and go."""

import json
import re
import shutil
import time

import pytest

from balatro_policies.selfplay.games import game_files, read_games
from tests.support import wait_until
from tests.training.test_runs import rows

pytestmark = pytest.mark.ray(lane="cluster")
EXPERIMENT = """
env: {goal: "ante:1"}
network: {custom: "my_net:Slow", width: 8}
rollout: {runners: 1000, envs: 4, steps: 2}
ppo: {minibatch: 64}
stages: {learn: {kind: selfplay}}
"""
# It sleeps, so that the test's waiting costs little CPU time.
NETWORK = """
import time
from torch import nn
from balatro_policies.networks.value import ValueNetwork


class Slow(ValueNetwork):
    def __init__(self, features, settings):
        super().__init__(features, settings)
        self.layer = nn.Linear(self.position_width, settings.width)

    def forward(self, rows):
        time.sleep(PAUSE)
        return self.layer(rows["position"]).relu()
"""


def test_a_late_machine_is_used_and_may_die_and_a_killed_runs_games_and_policy_come_home(network):
    head, late, laptop = (network.add(name) for name in ("head", "late", "laptop"))
    started = head.cli("cluster", "up", "--host", "head", "--cpus", 1, "--workers", 0)
    for machine in late, laptop:
        shutil.copytree(re.search(r"BALATRO_RL_KEYS=(\S+)", started)[1], machine.home / "keys")
    reach, run = ["--address", "head", "--keys", "keys"], head.home / "runs/mine-1"
    (laptop.home / "mine.yaml").write_text(EXPERIMENT)
    (laptop.home / "my_net.py").write_text(NETWORK.replace("PAUSE", "0.2"))
    laptop.cli("train", "mine.yaml", "--detach", *reach)

    def trains_with(runners):
        def reached():
            assert not (run / "error.txt").exists(), (run / "error.txt").read_text()
            new = rows(run)[before:]
            return any(
                row["selfplay/runners"] == runners and "loss/total" in row for row in new
            ) or time.sleep(0.5)

        before = len(rows(run))
        wait_until(reached, f"an update with {runners} runners", 600)

    trains_with(0)
    late.cli("cluster", "up", "--join", "head", "--keys", "keys", "--cpus", 1, "--workers", 0)
    trains_with(1)
    assert late.processes("ray::SelfPlayRunner")
    late.pull_the_plug()
    trains_with(0)

    head.processes("--as-job")[-1].kill()  # The driver, below its shell.
    laptop.cli("runs", "pull", "mine-1", *reach)
    copy = laptop.home / "runs/mine-1"
    pulled, kept = ({path.name: path.read_bytes() for path in game_files(each)} for each in (copy, run))
    assert pulled == kept
    seeds = [game.seed for game in read_games(copy)]
    assert len(set(seeds)) == len(seeds) >= sum(row["episodes/count"] for row in rows(run)) > 0
    (laptop.home / "my_net.py").write_text(NETWORK.replace("PAUSE", "0"))
    output = laptop.cli("eval", "mine-1+search", "--games", 1, "--workers", 1, "--json")
    result = json.loads(output[output.index("{") :])  # On a busy machine, a line of progress comes first.
    assert (result["agent"], result["games"], result["failures"]) == ("runs/mine-1+search", 1, {})
