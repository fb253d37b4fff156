"""Tunes look-ahead's weights on the tuning seeds, from the priors. docs/agents.md describes the method.

    python benchmarks/tune_search.py --generations 188 --state tuning.json --out tuned.json

It can be stopped and run again with the same `--state`. The result does not depend on `--workers`.
"""

import argparse
import json
import math
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from search_priors import SCALARS, prior_values

from balatro_engine import Game, catalogue
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.search.planner import Lookahead
from balatro_engine.lookahead.frozen.tools.candidates import best_of
from balatro_envs.files import write_atomically
from balatro_envs.seeds import seed_list

Vector = NDArray[np.float64]

PAIRS = 50  # Seeds in a generation; each is played with a nudge and with its opposite.
EFFORT = 1
RATE = 0.04  # Steps moved for each unit of reward that one pair shows.
SHRINK = 0.002  # Share of the way back to the priors for each generation in which a weight mattered.
PROGRESS_REWARD = 0.5  # For getting through all the rounds; a win adds 1.

PRIORS = {
    f"worth.{key}": 0.0 for key in catalogue.keys("joker") + catalogue.keys("blind")[2:]
} | prior_values()
NAMES = sorted(PRIORS)
# These may change sign, so they move by these amounts. All others move by factors.
SHIFTS = {"goal": 0.08, "income": 1.0, "worth": 0.08, "risk_margin": 0.12, "boss_margin": 0.15, "enough": 0.3}
LOG_STEP = 0.25
ITEM_OF = [None if name in SCALARS or name.startswith("goal.") else name.split(".")[1] for name in NAMES]


def weights_at(steps: Vector) -> dict[str, float]:
    values = {}
    for name, step in zip(NAMES, steps, strict=True):
        shift = SHIFTS.get(name.split(".")[0])
        values[name] = PRIORS[name] + shift * step if shift else PRIORS[name] * math.exp(LOG_STEP * step)
    return values


def play(seed: str, steps: Vector, luck: int, met: set[str | None]) -> tuple[bool, float]:
    """Returns the win and the reward, and adds to `met` the items that were up for a decision."""
    lookahead, game = Lookahead(Weights(weights_at(steps)), EFFORT, luck), Game(seed)
    while not game.over:
        candidates = lookahead.candidates(game)
        best = best_of(candidates)
        met.update(c.item.key for c in candidates if c.item is not None and c.value > best.value - 0.3)
        game.step(best.moves[0])
    view = game.view()
    met.update(view["bosses_drawn"])
    blinds = 3 * (view["ante"] - 1) + ("Small", "Big", "Boss").index(view["blind"])
    return game.won, game.won + PROGRESS_REWARD * min(1.0, blinds / 24)


def try_pair(seed: str, number: int, centre: Vector) -> tuple[Vector, Vector, int]:
    """Returns an estimate of the reward's slope, which weights could have mattered, and the wins."""
    nudge = np.random.default_rng(number).choice([-1.0, 1.0], len(NAMES))
    met: set[str | None] = {None}
    (won_up, up), (won_down, down) = (play(seed, centre + sign * nudge, number, met) for sign in (1, -1))
    mattered = np.array([item in met for item in ITEM_OF], float)
    return (up - down) / 2 * nudge * mattered, mattered, won_up + won_down


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--generations", type=int, default=188)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--state", type=Path, required=True, help="Where progress is kept.")
    parser.add_argument("--out", type=Path, required=True, help="A new file for the weights.")
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists, and an env may depend on it; name a new file")

    saved = json.loads(options.state.read_text()) if options.state.exists() else {"version": 1, "path": []}
    path = [np.array([steps.get(name, 0.0) for name in NAMES]) for steps in saved["path"]]
    seeds = seed_list("tuning", options.generations * PAIRS)
    with ProcessPoolExecutor(options.workers) as pool:
        for generation in range(len(path), options.generations):
            centre = path[-1] if path else np.zeros(len(NAMES))
            numbers = range(generation * PAIRS, (generation + 1) * PAIRS)
            results = pool.map(try_pair, [seeds[n] for n in numbers], numbers, [centre] * PAIRS)
            slopes, mattered, wins = (sum(column) for column in zip(*results, strict=True))
            path.append((centre * (1 - SHRINK * mattered / PAIRS) + RATE * slopes).round(4))
            saved["path"].append(dict(zip(NAMES, path[-1].tolist(), strict=True)))
            write_atomically(options.state, json.dumps(saved))
            print(f"generation {generation + 1}: {wins} of {2 * PAIRS} nudged games won", flush=True)

    # The mean of the second half of the path is less noisy than its end.
    path = path[: options.generations]
    tuned = weights_at(np.mean(path[len(path) // 2 :], axis=0))
    weights = {name: float(f"{value:.4g}") for name, value in tuned.items()}
    record = {"version": 1, "generations": len(path), "weights": weights}
    write_atomically(options.out, json.dumps(record, indent=0) + "\n")


if __name__ == "__main__":
    main()
