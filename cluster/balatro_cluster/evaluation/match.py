"""Plays two agents on the same deals until a sequential test has decided between them."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from balatro_cluster.evaluation.contest import VERSIONS, Contest, Terms
from balatro_cluster.evaluation.entrants import AgentOrName
from balatro_cluster.evaluation.jobs import Runner
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs.seed_choice import SeedSource, chosen_seeds
from balatro_policies.arena import split_deals
from balatro_policies.results import Summary
from balatro_policies.sequential import LuckRemover, SequentialTest

DEFAULT_MARGIN = 2.0
MOST_GAMES = 20_000
_GAMES_A_JOB = 3
_AGENTS_FIELDS = "agent", "effort", "weights_hash", "wins", "win_rate", "cpu_seconds_per_game", "failures"


class Match(Contest):
    """`games` caps the pairs, on all decks and stakes together. `margin` is in points."""

    def __init__(
        self,
        first: AgentOrName,
        second: AgentOrName,
        seeds: SeedSource,
        terms: Terms,
        *,
        games: int | None = None,
        margin: float = DEFAULT_MARGIN,
    ) -> None:
        if not 0 <= margin <= 100:
            raise ValueError(f"the margin is from 0 to 100 points, not {margin}")
        if games is not None and games < 1:
            raise ValueError(f"games must be at least 1, not {games}")
        super().__init__([first, second], terms)
        self.deals = split_deals(chosen_seeds(seeds, default=games or MOST_GAMES)[:games], self.cells)
        self.margin = margin
        self.test = SequentialTest(margin / 100, len(self.deals))
        self.measures_luck = self.goal in ("run", "endless")  # The judge knows only the chance of those wins.

    def run(
        self, runner: Runner, leaderboard: Leaderboard, on_progress: Callable[[], None] = lambda: None
    ) -> None:
        """Pairs count in the order of their deals. Lost games end sooner, so they must not count first."""
        test, luck = self.test, LuckRemover()
        with closing(self.play(runner, leaderboard, _GAMES_A_JOB)) as progress:
            for deal in self.deals:
                while (0, deal) not in self.played or (1, deal) not in self.played:
                    next(progress)
                first, second = self.played[0, deal], self.played[1, deal]
                test.add(luck.corrected(first.won - second.won, first.luck, second.luck))
                on_progress()
                # It ends early only when every deck and stake has had as many games.
                if test.games % len(self.cells) == 0 and test.over:
                    break
        del self.deals[test.games :]  # Games that were played beyond the verdict do not count.

    @property
    def summaries(self) -> list[Summary]:
        """Once it has been run."""
        return self.summaries_on(self.deals)

    def as_dict(self) -> dict[str, Any]:
        test = self.test
        first, second = ({field: getattr(each, field) for field in _AGENTS_FIELDS} for each in self.summaries)
        return VERSIONS | {
            "goal": self.goal,
            "decks": self.decks,
            "stakes": self.stakes,
            "verdict": test.verdict,
            "games": test.games,
            "difference": test.difference,
            "interval": test.interval,
            "first": first,
            "second": second,
        }
