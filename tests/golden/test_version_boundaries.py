"""A later engine, with one thing added, still runs the released envs, policies and saved games."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import balatro_engine
from tests.support import ROOT

STILL_WORKS = """
import sys
from pathlib import Path
import balatro_engine, balatro_policies
from balatro_engine import Game
from tests.golden.trajectories import first_difference, recording

assert balatro_engine.__file__.startswith(sys.argv[1])
for case, steps in ("slots-red-white", 60), ("assisted-red-white", 12), ("afterstates-red-white", 12):
    assert first_difference(case, recording(case), steps) is None
saved = Path("tests/engine/samples/format-1.bin").read_bytes()
game = Game.from_bytes(saved)
assert game.to_bytes() == saved
policy = balatro_policies.load("tests/samples/policy-1.safetensors")
game.step(policy.act(game))
"""


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def add_a_deck(engine):
    with (engine / "content/decks.py").open("a") as file:
        file.write('define(DeckKind(16, "b_new", "New Deck", discards=1), "As the Red Deck.")\n')
    return """
import gymnasium
game = Game("A", deck="b_new")
game.step(policy.act(game))
for env_id in "Balatro-v0", "BalatroAssisted-v0":
    new, red = (gymnasium.make(env_id, deck=deck).reset(seed=0)[0]["context"] for deck in ("b_new", "b_red"))
    assert red[new != red].tolist() == [255]  # Only the deck goes unnamed.
"""


def add_a_field(engine):
    replace(engine / "core/state.py", "        # History.\n", "        self.rerolls: i64 = 7\n")
    listed = "_LATER_SCALARS: tuple[str, ...] = ("
    replace(engine / "storage/snapshot.py", listed, listed + '"rerolls", ')
    return """
state = balatro_engine.game.state_of(game)
assert state.rerolls == 7
state.rerolls = 8
assert balatro_engine.game.state_of(Game.from_bytes(game.to_bytes())).rerolls == 8
"""


def add_weights(engine):
    folder = engine / "lookahead/frozen/weights"
    shutil.copy(folder / "v0.json", folder / "v99.json")
    replace(folder / "v99.json", '"dollar": 0.0', '"dollar": 0.9')
    return """
from balatro_engine.lookahead.frozen.weights import shipped_weights
assert shipped_weights("v99").dollar > 0.9 > shipped_weights("v0").dollar
"""


@pytest.mark.parametrize("change", [add_a_deck, add_a_field, add_weights])
def test_the_release_outlives(change, tmp_path):
    engine = tmp_path / "balatro_engine"
    shutil.copytree(Path(balatro_engine.__file__).parent, engine, ignore=shutil.ignore_patterns("*.so"))
    program = STILL_WORKS + change(engine)
    variables = os.environ | {"PYTHONPATH": str(tmp_path), "BALATRO_RL_INTERPRETED": "1"}
    ended = subprocess.run(
        [sys.executable, "-c", program, engine], cwd=ROOT, env=variables, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
