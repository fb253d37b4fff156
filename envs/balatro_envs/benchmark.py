"""How fast the batched env steps."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balatro_engine.encodings.slots_v0 import layout
from balatro_envs.batched import Observation
from balatro_envs.local import LocalBatch

GAMES = 256
_FEWEST_STEPS = 50  # The games start together, and take a while to spread over the phases.


def random_legal(observation: Observation, generator: np.random.Generator) -> NDArray[Any]:
    mask = observation["action_mask"]
    counts = mask.sum(axis=1)
    chosen = counts.cumsum() - counts + generator.integers(counts)
    return np.asarray(np.flatnonzero(mask)[chosen] % mask.shape[1])


def measure(seconds: float) -> dict[str, float]:
    """Uniformly random legal actions in whole runs, with no reordering or restarts, on one core.

    The CPU time counted is that of `step` and `finished_episodes`: observations, masks, rewards and resets.
    """
    env = LocalBatch("Balatro-v0", GAMES, goal="run", allow_restart=False, max_free_moves=0)
    observation, _ = env.reset(seed=0)
    generator = np.random.default_rng(0)
    steps = selections = 0
    spent = 0.0
    while spent < seconds or steps < GAMES * _FEWEST_STEPS:
        actions = random_legal(observation, generator)
        started = time.thread_time()
        observation, *_ = env.step(actions)
        env.finished_episodes()
        spent += time.thread_time() - started
        steps += GAMES
        of_hand = (actions >= layout.FIRST_HAND_ACTION) & (actions < layout.FIRST_ITEM_ACTION)
        selections += int(of_hand.sum())
    return {"env_steps_per_s": steps / spent, "env_moves_per_s": (steps - selections) / spent}
