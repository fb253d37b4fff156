"""Positions that the search values in a CPU-second, for one game at a time and for many.

python benchmarks/search_speed.py trained-v1
"""

import gc
import sys
import time

from balatro_engine import Game
from balatro_envs.seeds import seed_list
from balatro_policies import load
from balatro_policies.afterstate_policy import SIMULATIONS_A_MOVE
from balatro_policies.search import Context, search

_DECISIONS = 30


def shops(games: int) -> list[list[Game]]:
    """Each game's decisions in shops and packs, as `trained-v1` meets them at Gold Stake."""
    agent, found = load("trained-v1", effort=1), []
    for seed in seed_list("tuning", games):
        game, positions = Game(seed, stake="gold"), []
        agent.reset(0)
        while not game.over:
            move = agent.act(game)
            if game.phase in ("shop", "pack") and agent.notes():
                positions.append(game.clone())
            game.step(move)
        found.append(positions)
    return found


def main(name: str) -> None:
    gc.set_threshold(100_000)  # As self-play's runners do.
    evaluator, games = load(name).evaluator, [each[:_DECISIONS] for each in shops(64)]
    for label, batches in ("one game", [[game] for game in games[:6]]), ("64 games", [games]):
        began, positions = time.process_time(), 0
        for batch in batches:
            contexts = [Context(evaluator, 1, 0) for _ in batch]
            for step in range(max(map(len, batch))):
                going = [at for at, game in enumerate(batch) if step < len(game)]
                asked = [batch[at][step] for at in going], [contexts[at] for at in going]
                positions += search(evaluator, *asked, SIMULATIONS_A_MOVE).positions
        print(f"{label}: {positions / (time.process_time() - began):,.0f} positions a CPU-second")


if __name__ == "__main__":
    main(sys.argv[1])
