"""Simulates `compare` on agents whose true difference is known. Run it for a table of false verdicts."""

import random
from typing import NamedTuple

from balatro_policies.sequential import LuckRemover, SequentialTest


class Case(NamedTuple):
    only_first: float  # The chance that the first alone wins a seed.
    only_second: float
    margin: float
    most: int
    with_luck: bool = False


def simulated(case, dice):
    test, remover = SequentialTest(case.margin, case.most), LuckRemover()
    true = case.only_first - case.only_second
    while True:
        roll = dice.random()
        difference = (roll < case.only_first) - (roll > 1 - case.only_second)
        if case.with_luck:  # It explains about half of the variance.
            lucks = (sign * 0.25 * (difference - true) + dice.gauss(0, 0.15) for sign in (1, -1))
            difference = remover.corrected(difference, *lucks)
        test.add(difference)
        if test.over:
            return test


def false_share(case, runs):
    """A verdict follows from the interval, so it can be false only if that misses. Both shares are given."""
    dice, true = random.Random(0), round(case.only_first - case.only_second, 9)
    right = {"first": true > 0, "second": true < 0, "equal": abs(true) < case.margin, "undecided": True}
    tests = [simulated(case, dice) for _ in range(runs)]
    false = sum(not right[test.verdict] for test in tests)
    return false / runs, sum(not test.interval[0] <= true <= test.interval[1] for test in tests) / runs


if __name__ == "__main__":
    for case, runs in [
        (Case(0.05, 0.05, 0.02, 20_000), 1000),
        (Case(0.06, 0.04, 0.02, 20_000), 1000),
        (Case(0.02, 0, 0.02, 20_000), 4000),
        (Case(0.12, 0.12, 0.1, 20_000), 4000),
        (Case(0.17, 0.07, 0.1, 20_000), 4000),
        (Case(0.12, 0.12, 0.1, 20_000, with_luck=True), 2000),
        (Case(0.12, 0.12, 0.02, 60, with_luck=True), 4000),
        (Case(0.12, 0.12, 0.02, 100), 10_000),
        (Case(0.5, 0.5, 0.02, 30), 10_000),
        (Case(0.25, 0.25, 0.02, 10), 10_000),
    ]:
        print(case, "{:.1%} false, {:.1%} missed, of {:,}".format(*false_share(case, runs), runs), flush=True)
