"""Measures the solver and the seed search on one core, for the figures in docs/seeds.md.

python benchmarks/solve_seeds.py shares --stake gold --games 100 --seconds 60
python benchmarks/solve_seeds.py find
python benchmarks/solve_seeds.py endless

Machines differ, so each first times `trained-v0`. Times are given as on the reference machine, where one of
its White Stake games takes 0.7 CPU-seconds.
"""

import argparse
import statistics
import time

from balatro_engine import Game
from balatro_envs.replays.verify import verify
from balatro_envs.seeds import seed_list
from balatro_policies import load
from balatro_policies.foresight.attempts import Puzzle, Solution, run_attempt
from balatro_policies.foresight.finder import Sweep, run_sweep
from balatro_policies.foresight.solver import Schedule

REFERENCE_SECONDS = 0.7
TIMED_GAMES = 20
TIMES = [1, 3, 10, 30, 60]
FIRST_ANTE_WANTS = ["Charm Tag@1", "Telescope@1", "The Hook@1"]
ENDLESS_WANTS = ["Perkeo@1", "Blueprint@2", "Observatory@3"]
ENDLESS_SECONDS_A_SEED = 20
ANTE_TO_BEAT = 13
HOUR = 3600


def solve(puzzle: Puzzle, seconds: float) -> Solution:
    schedule = Schedule([puzzle], seconds)
    return next(filter(None, (schedule.record(attempt, run_attempt(attempt)) for attempt in schedule)))


def slowness() -> float:
    """This machine's CPU-seconds for one of the reference machine's."""
    agent = load("trained-v0")
    began = time.process_time()
    for seed in seed_list("tuning", TIMED_GAMES):
        game = Game(seed)
        agent.reset(0)
        while not game.over:
            game.step(agent.act(game))
    seconds = (time.process_time() - began) / TIMED_GAMES
    print(f"`trained-v0` takes {seconds:.3f} CPU-seconds a game here", flush=True)
    return seconds / REFERENCE_SECONDS


def verified(solution: Solution) -> bool:
    """Returns whether the line depends on the order of hand types."""
    replay = solution.replay()
    if mismatch := verify(replay):
        raise SystemExit(f"the line for {solution.puzzle.seed} does not verify: {mismatch}")
    return bool(replay.header.model_dump()["depends_on_hand_order"])


def shares(seeds: list[str], stake: str, seconds: float, scale: float) -> None:
    times, moves, order_dependent = [], [], 0
    for seed in seeds:
        solution = solve(Puzzle.of(seed, "red", stake, "run"), seconds * scale)
        spent = solution.cpu_seconds / scale
        print(f"  {seed} {spent:5.1f} s {'solved' if solution.won else 'not solved'}", flush=True)
        if solution.won:
            times.append(spent)
            moves.append(len(solution.moves))
            order_dependent += verified(solution)
    within = ", ".join(
        f"{sum(t <= limit for t in times)} in {limit} s" for limit in TIMES if limit <= seconds
    )
    print(f"{stake}: of {len(seeds)} seeds, {within}")
    if times:
        print(f"  the median win: {statistics.median(times):.1f} s, {statistics.median(moves):.0f} moves")
        print(f"  {order_dependent} of {len(times)} wins depend on the order of hand types", flush=True)


def find(scale: float) -> None:
    seeds, began = seed_list("tuning", 200_000), time.process_time()
    for seed in seeds:
        Game(seed)
    print(f"Game(seed): {len(seeds) * scale / (time.process_time() - began):,.0f} a second")
    for wants in *([want] for want in FIRST_ANTE_WANTS), FIRST_ANTE_WANTS:
        found = run_sweep(Sweep.of(wants, "red", 1, count=1000, seconds=3))
        print(
            f"{', '.join(wants)}: {found.searched * scale / found.search_seconds:,.0f} seeds a second, "
            f"of {found.searched:,}; {len(found.hits) * scale / found.cpu_seconds:,.0f} hits a second"
        )
    found = run_sweep(Sweep.of(["Perkeo@1"], "red", 1, count=1, seconds=60))
    print(
        f"Perkeo@1: {sum(bool(hit.moves) for hit in found.hits)} proved in {found.cpu_seconds / scale:.2f} s"
    )


def endless(scale: float) -> None:
    found = run_sweep(Sweep.of(ENDLESS_WANTS, "red", 1, count=3, seconds=HOUR / 2 * scale))
    spent = found.cpu_seconds / scale
    print(f"{len(found.hits)} seeds in {spent:.1f} s", flush=True)
    for hit in found.hits:
        solution = solve(Puzzle.of(hit.seed, "red", 1, "endless"), ENDLESS_SECONDS_A_SEED * scale)
        verified(solution)
        spent += solution.cpu_seconds / scale
        print(f"  {hit.seed} reaches ante {solution.ante}, {solution.score:.3g} chips; {spent:.1f} s in all")
        if solution.ante > ANTE_TO_BEAT:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["shares", "find", "endless"])
    parser.add_argument("--stake", nargs="+", default=["white"])
    parser.add_argument("--seeds", choices=["evaluation", "tuning"], default="evaluation")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    scale = slowness()
    if options.what == "shares":
        for stake in options.stake:
            shares(seed_list(options.seeds, options.games), stake, options.seconds, scale)
    else:
        (find if options.what == "find" else endless)(scale)


if __name__ == "__main__":
    main()
