import subprocess
import sys
from contextlib import contextmanager

import pytest

from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs import EnvSettings
from balatro_envs.seeds import seed_list
from balatro_policies.play import play
from balatro_policies.search import SearchAgent


@pytest.fixture(scope="session")
def won_run(tmp_path_factory):
    """A runs folder whose leaderboard has one whole run won by `search`, and that replay."""
    out = tmp_path_factory.mktemp("runs")
    leaderboard = Leaderboard(open_store(out))
    for seed in seed_list("tuning", 40):
        game = play(SearchAgent(effort=1), seed, EnvSettings())
        had_doubts = len({note["value"] for note in game.notes if "value" in note}) > 2
        if had_doubts and leaderboard.submit_episodes([game], "search"):
            return out, leaderboard.replay(leaderboard.entries()[0])
    pytest.fail("search won no run")


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def serve(*options):
        """The real command, on a free port of loopback. Yields its URL."""
        command = [sys.executable, "-m", "balatro_rl", "web", "--port", "0", *map(str, options)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().split()[1].partition("?")[0]
            finally:
                server.terminate()

    return serve
