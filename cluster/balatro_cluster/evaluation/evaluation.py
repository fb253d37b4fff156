"""Plays agents on a fixed number of seeds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing

from balatro_cluster.evaluation.contest import Contest, Terms
from balatro_cluster.evaluation.entrants import AgentOrName, Entrant
from balatro_cluster.evaluation.jobs import Runner
from balatro_cluster.evaluation.report import Cell, Report
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs import EnvSettings
from balatro_envs.goals import Goal
from balatro_envs.replays.format import Origin
from balatro_envs.seed_choice import DEFAULT_GAMES, SeedSource, chosen_seeds
from balatro_policies.arena import Deal, DeckAndStake, shared_deals, split_deals
from balatro_policies.play import PlayedGame
from balatro_policies.results import Summary

# A first blind's win rate means little alone, and these take moments to play it.
_FIRST_BLIND_BASELINES = ("random", "greedy")
_MOST_GAMES_A_JOB = 10
_FEWEST_JOBS = 100


class Evaluation(Contest):
    """`games` counts those on each deck and stake."""

    def __init__(
        self,
        agents: Sequence[AgentOrName],
        seeds: SeedSource,
        terms: Terms,
        *,
        games: int | None = None,
        split_seeds: bool = False,
        with_baselines: bool = True,
    ) -> None:
        super().__init__(agents, terms)
        labels = [each.label for each in self.entrants]
        if twice := next((label for label in labels if labels.count(label) > 1), None):
            raise ValueError(f"{twice!r} is named twice; compare different agents")
        if with_baselines and self.trained_for and Goal.parse(self.goal).first_blind:
            self.entrants += [Entrant.of(name) for name in _FIRST_BLIND_BASELINES if name not in labels]
        lists = len(self.cells) if split_seeds else 1
        chosen = chosen_seeds(seeds, games and games * lists, DEFAULT_GAMES * lists)
        if len(chosen) < lists:
            raise ValueError(f"{len(chosen)} seeds cannot be split among {lists} decks and stakes")
        self.deals = (split_deals if split_seeds else shared_deals)(chosen, self.cells)

    def run(
        self,
        runner: Runner,
        leaderboard: Leaderboard,
        on_progress: Callable[[int], None] = lambda games: None,
        origin: Origin = "engine",
    ) -> Report:
        """`on_progress` gets the number of games finished so far."""
        played: dict[tuple[int, Deal], PlayedGame] = {}
        size = max(1, min(_MOST_GAMES_A_JOB, len(self.deals) // _FEWEST_JOBS))
        with closing(self.games(runner, leaderboard, size, origin)) as games:
            for place, deal, game in games:
                played[place, deal] = game.without_moves()
                on_progress(len(played))
        deals: dict[DeckAndStake, list[Deal]] = defaultdict(list)
        for deal in self.deals:
            deals[deal.deck, deal.stake].append(deal)
        cells, players = [], self.players
        for (deck, stake), its_deals in deals.items():
            summaries = [
                Summary.of(player, [played[place, deal] for deal in its_deals])
                for place, player in enumerate(players)
            ]
            settings = EnvSettings(goal=self.goal, deck=deck, stake=stake)
            cells.append(Cell(settings, summaries[: self.named], summaries[self.named :]))
        return Report(cells, self.store_failure)
