"""Golden trajectories: what the released envs show and pay, step by step.

    .venv/bin/python -m tests.golden.trajectories

records them again. Do that to add a case or an env. A recording that changes is a broken promise.
"""

import importlib
from pathlib import Path

import numpy as np

from balatro_envs import make_batch, settings_class
from balatro_envs.design import DESIGNS
from balatro_policies import load
from balatro_policies.lessons import Teacher

FOLDER = Path(__file__).parent
SLOTS, ASSISTED, AFTERSTATES = "Balatro-v0", "BalatroAssisted-v0", "BalatroAssisted-v1"
ODD_REWARD = {"win": 3, "loss": -1, "progress": 0.5, "hand_quality": 0.2, "hands_saved": 0.1, "retries": -0.3}
# Name -> the env, its settings and the number of steps.
CASES = {
    "slots-red-white": (SLOTS, {}, 900),
    "slots-plasma-gold": (SLOTS, {"deck": "plasma", "stake": 8, "reward": ODD_REWARD}, 700),
    "slots-ghost-endless": (
        SLOTS,
        {"deck": "ghost", "stake": 4, "goal": "endless", "max_free_moves": 5},
        700,
    ),
    "slots-erratic-first-blind": (
        SLOTS,
        {"deck": "erratic", "goal": "first_blind", "allow_restart": False},
        200,
    ),
    "assisted-red-white": (ASSISTED, {}, 400),
    "assisted-blue-gold": (ASSISTED, {"deck": "blue", "stake": 8, "effort": 1, "autoplay": "cards"}, 400),
    "assisted-zodiac-endless": (
        ASSISTED,
        {"deck": "zodiac", "goal": "endless", "effort": 2, "autoplay": "cards"},
        300,
    ),
    "assisted-anaglyph-purple": (
        ASSISTED,
        {"deck": "anaglyph", "stake": 6, "effort": 4, "reward": ODD_REWARD},
        250,
    ),
    "assisted-checkered-ante-3": (
        ASSISTED,
        {"deck": "checkered", "goal": "ante:3", "effort": 16, "allow_restart": False},
        120,
    ),
    "afterstates-red-white": (AFTERSTATES, {}, 300),
    "afterstates-black-gold": (
        AFTERSTATES,
        {"deck": "black", "stake": 8, "effort": 1, "autoplay": "cards"},
        300,
    ),
    "afterstates-plasma-green": (AFTERSTATES, {"deck": "plasma", "stake": 3, "effort": 16}, 150),
}
SHARE_AT_RANDOM = 0.04
SHARE_ILLEGAL = 0.01


def _env(case):
    env_id, settings, _ = CASES[case]
    return make_batch(env_id, 1, settings_class(env_id).of(settings))


def _steps(env, case, choose, count):
    """Each step's action, with the observation that it answered and what came of it."""
    observation, _ = env.reset(seed=sum(case.encode()))
    for step in range(count):
        action = choose(step, observation)
        seen = {key: values[0] for key, values in observation.items()}
        observation, reward, terminated, truncated, _ = env.step(np.array([action]))
        yield seen | {
            "action": action,
            "reward": reward[0],
            "terminated": terminated[0],
            "truncated": truncated[0],
        }


def record(case):
    """Mostly good play, to get far, with some random and illegal actions."""
    env, luck = _env(case), np.random.default_rng(0)
    teacher = Teacher(env, load("search", effort=1) if CASES[case][0] == SLOTS else "search")

    def choose(_, observation):
        mask, targets, draw = observation["action_mask"][0], teacher.targets()[0], luck.random()
        if draw < SHARE_ILLEGAL:
            return luck.choice(np.flatnonzero(mask == 0))
        if draw < SHARE_AT_RANDOM or not targets.any():
            return luck.choice(np.flatnonzero(mask))
        return targets.argmax()

    steps = list(_steps(env, case, choose, CASES[case][2]))
    np.savez_compressed(FOLDER / case, **{key: np.array([step[key] for step in steps]) for key in steps[0]})


def recording(case):
    with np.load(FOLDER / f"{case}.npz") as file:
        return dict(file)


def first_difference(case, golden, count=None):
    """Makes the recorded actions. Says where the env first departs from the recording, or returns None."""
    actions = golden["action"][:count]
    for number, step in enumerate(_steps(_env(case), case, lambda n, _: actions[n], len(actions))):
        if step.keys() != golden.keys():
            return f"the observation's keys differ by {sorted(step.keys() ^ golden.keys())}"
        for key, got in step.items():
            expected = golden[key][number]
            if (got.shape, got.dtype) != (expected.shape, expected.dtype):
                return f"{key} was {expected.dtype}{expected.shape}, and is {got.dtype}{got.shape}"
            if not np.array_equal(got, expected):
                place = tuple(np.argwhere(got != expected)[0].tolist())
                return f"step {number}: {_named(case, key, place)} was {expected[place]}, and is {got[place]}"
    return None


def _named(case, key, place):
    module = importlib.import_module(DESIGNS[CASES[case][0]].partition(":")[0])
    name = f" ({module.FEATURE_NAMES[key][place[-1]]})" if key in module.FEATURE_NAMES else ""
    return f"{key}{list(place) or ''}{name}"


if __name__ == "__main__":
    for name in CASES:
        record(name)
