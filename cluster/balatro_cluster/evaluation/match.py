"""Plays two agents on the same deals until a sequential test has decided between them."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from typing import Any

from balatro_cluster.evaluation.contest import Contest, Terms
from balatro_cluster.evaluation.entrants import AgentOrName
from balatro_cluster.evaluation.jobs import Runner
from balatro_cluster.evaluation.report import VERSIONS, problems_in
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs.seed_choice import SeedSource, chosen_seeds
from balatro_policies.arena import Deal, split_deals
from balatro_policies.play import PlayedGame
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
        self._luck = LuckRemover()
        self._pairs: list[tuple[PlayedGame, PlayedGame]] = []

    def run(
        self, runner: Runner, leaderboard: Leaderboard, on_progress: Callable[[], None] = lambda: None
    ) -> None:
        """Pairs count in the order of their deals. Lost games end sooner, so they must not count first."""
        early: dict[Deal, dict[int, PlayedGame]] = defaultdict(dict)
        test = self.test
        with closing(self.games(runner, leaderboard, _GAMES_A_JOB)) as games:
            for place, deal, game in games:
                early[deal][place] = game.without_moves()
                while len(early[self.deals[test.games]]) == 2:
                    pair = early.pop(self.deals[test.games])
                    self._count(pair[0], pair[1])
                    on_progress()
                    # Until the last deal, it ends only when every deck and stake has had as many games.
                    if test.games == len(self.deals) or (test.games % len(self.cells) == 0 and test.over):
                        return

    def _count(self, first: PlayedGame, second: PlayedGame) -> None:
        self.test.add(self._luck.corrected(first.won - second.won, first.luck, second.luck))
        self._pairs.append((first, second))

    @cached_property
    def summaries(self) -> list[Summary]:
        """Once it has been run."""
        return list(map(Summary.of, self.players, zip(*self._pairs, strict=True)))

    def problems(self) -> list[str]:
        failures = (
            [f"{each.agent} on seed {seed}: {failure}" for seed, failure in each.failures.items()]
            for each in self.summaries
        )
        return problems_in(failures, self.store_failure)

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
