"""The compiled engine's classes are hidden from the garbage collector, so a cycle among them is a leak."""

import gc
import sys

import pytest

from balatro_envs import EnvSettings
from balatro_policies import load
from balatro_policies.play import play


@pytest.mark.parametrize("name", ["search", "trained-v0", "trained-v1", "trained", "trained+search"])
def test_playing_a_game_again_leaves_nothing_more_in_memory(name):
    agent, blocks = load(name, effort=1), []
    for _ in range(3):
        play(agent, "7LB2WVPK", EnvSettings(goal="ante:3"))
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[2] - blocks[1] < 150
