"""Fits the line that corrects the log-odds of `trained`'s network, over every deck and stake.

python benchmarks/calibrate.py 600
"""

import sys

import numpy as np
from numpy.typing import NDArray

from balatro_engine import Game
from balatro_engine.core.kinds import DECK, GROUPS
from balatro_envs.seeds import seed_list
from balatro_policies.agent import Agent, notes_of
from balatro_policies.saved import load_policy
from balatro_policies.search import SEARCH_EFFORT
from balatro_policies.trained import WEIGHTS

STAKES = 8
FOLDS = 5
TENTHS = np.arange(1, 10) / 10
LEAST_VALUE = 0.0005  # The notes round it to three places.

Array = NDArray[np.float64]


def values_and_outcome(agent: Agent, game: Game) -> tuple[list[float], bool]:
    agent.reset(0)
    values = []
    while not game.over:
        between_rounds = game.phase != "selecting_hand"
        game.step(agent.act(game))
        if between_rounds and "value" in (notes := notes_of(agent)):
            values.append(notes["value"])
    return values, game.won


def log_odds(values: Array) -> Array:
    values = values.clip(LEAST_VALUE, 1 - LEAST_VALUE)
    return np.asarray(np.log(values / (1 - values)))


def chances(curve: Array, values: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.polyval(curve, log_odds(values)))))


def fit(values: Array, wins: Array) -> Array:
    """Logistic regression by Newton's method. Returns the slope and the intercept."""
    inputs, curve = np.vander(log_odds(values), 2), np.zeros(2)
    for _ in range(20):
        said = chances(curve, values)
        curve += np.linalg.solve(inputs.T * said * (1 - said) @ inputs, inputs.T @ (wins - said))
    return curve


def report(games: list[tuple[list[float], bool]]) -> None:
    rows = [(number, value, won) for number, (values, won) in enumerate(games) for value in values]
    numbers, values, wins = np.array(rows).T
    print("slope {:.2f}, intercept {:.2f}, from {} positions".format(*fit(values, wins), len(rows)))
    held_out = np.zeros(len(rows))
    for fold in range(FOLDS):
        tested = numbers // STAKES % FOLDS == fold
        held_out[tested] = chances(fit(values[~tested], wins[~tested]), values[tested])
    for name, said in ("The value itself", values), ("The line, on held-out games", held_out):
        print(f"{name}: Brier score {np.mean((said - wins) ** 2):.3f}")
        bands = np.digitize(said, TENTHS)
        for band in (bands == number for number in np.unique(bands)):
            seen_in = len(set(numbers[band]))
            print(f"  said {said[band].mean():.0%}, won {wins[band].mean():.0%}, in {seen_in} games")


def main(count: int) -> None:
    agent, decks = load_policy(WEIGHTS / "trained-v1.safetensors", SEARCH_EFFORT), GROUPS[DECK]
    games = (
        Game(seed, decks[at % len(decks)].key, 1 + at % STAKES)
        for at, seed in enumerate(seed_list("tuning", count))
    )
    report([values_and_outcome(agent, game) for game in games])


if __name__ == "__main__":
    main(int(sys.argv[1]))
