"""What removing luck saves: `compare_reach.py FIRST SECOND PAIRS`, at Gold Stake on every deck.

An agent may be given as NAME@EFFORT.
"""

import sys
import time
from statistics import fmean, stdev, variance

from balatro_engine import catalogue
from balatro_envs.seeds import seed_list
from balatro_policies import load
from balatro_policies.arena import play_deals, split_deals
from balatro_policies.luck import luck_of
from balatro_policies.sequential import LuckRemover


def main(first: str, second: str, pairs: int) -> None:
    deals = split_deals(seed_list("tuning", pairs), [(deck, 8) for deck in catalogue.keys("deck")])
    named = [each.partition("@") for each in (first, second)]
    agents = [load(name, int(effort) if effort else None) for name, _, effort in named]
    remover, plain, corrected, lucks = LuckRemover(), [], [], []
    playing = measuring = 0.0
    for games in zip(*(play_deals(agent, deals) for agent in agents), strict=True):
        started = time.process_time()
        lucks.append([luck_of(game.config, game.moves) for game in games])
        measuring += time.process_time() - started
        playing += sum(game.cpu_seconds for game in games)
        plain.append(games[0].won - games[1].won)
        corrected.append(remover.corrected(plain[-1], *lucks[-1]))
    for name, values in ("plain", plain), ("corrected", corrected), ("luck", list(map(fmean, lucks))):
        print(f"{name}: mean {fmean(values):+.3f} ± {stdev(values) / pairs**0.5:.3f}")
    share = variance(corrected) / variance(plain)
    print(f"CPU seconds a pair: {playing / pairs:.2f} to play, {measuring / pairs:.2f} to measure luck")
    cost = share * (1 + measuring / playing)
    print(f"The same standard error takes {share:.0%} of the games, and {cost:.0%} of the CPU time")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
