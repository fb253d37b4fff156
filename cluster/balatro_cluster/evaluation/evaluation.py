"""Plays agents on a fixed number of seeds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from balatro_cluster.evaluation.contest import VERSIONS, Contest, Terms
from balatro_cluster.evaluation.entrants import AgentOrName, Entrant
from balatro_cluster.evaluation.jobs import Runner
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs.goals import Goal
from balatro_envs.replays.format import Origin
from balatro_envs.seed_choice import DEFAULT_GAMES, SeedSource, chosen_seeds
from balatro_policies.arena import Deal, DeckAndStake, shared_deals, split_deals
from balatro_policies.results import Comparison, Mean, Summary

# A first blind's win rate means little alone, and these take moments to play it.
_FIRST_BLIND_BASELINES = ("random", "greedy")
_MOST_GAMES_A_JOB = 10
_FEWEST_JOBS = 100


@dataclass(frozen=True)
class Cell:
    """The results on one deck and stake."""

    goal: str
    deck: str
    stake: int
    agents: list[Summary]
    baselines: list[Summary]

    @property
    def summaries(self) -> list[Summary]:
        return self.agents + self.baselines

    @property
    def comparison(self) -> Comparison | None:
        """Of the first two agents."""
        wins = [[outcome.won for outcome in agent.results.values()] for agent in self.agents[:2]]
        return Comparison.of(*wins) if len(wins) == 2 else None

    def as_dict(self) -> dict[str, Any]:
        played = {"goal": self.goal, "deck": self.deck, "stake": self.stake}
        first, *others = map(asdict, self.summaries)
        if (comparison := self.comparison) is not None:
            first |= {"rival": others.pop(0), "comparison": asdict(comparison)}
        return VERSIONS | played | first | {"baselines": others}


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
    ) -> None:
        """`on_progress` gets the number of games finished so far."""
        size = max(1, min(_MOST_GAMES_A_JOB, len(self.deals) // _FEWEST_JOBS))
        with closing(self.play(runner, leaderboard, size, origin)) as progress:
            for games in progress:
                on_progress(games)

    @cached_property
    def results(self) -> list[Cell]:
        """Once it has been run: deck by deck, and stake by stake for each."""
        deals: dict[DeckAndStake, list[Deal]] = defaultdict(list)
        for deal in self.deals:
            deals[deal.deck, deal.stake].append(deal)
        return [
            Cell(self.goal, deck, stake, summaries[: self.named], summaries[self.named :])
            for (deck, stake), summaries in zip(deals, map(self.summaries_on, deals.values()), strict=True)
        ]

    @property
    def means(self) -> list[Mean]:
        """Each agent's win rate over all the cells."""
        return [Mean.of(each) for each in zip(*(cell.summaries for cell in self.results), strict=True)]

    def as_dict(self, as_cells: bool = False) -> dict[str, Any]:
        cells = [cell.as_dict() for cell in self.results]
        if as_cells or len(cells) > 1:
            return VERSIONS | {"means": list(map(asdict, self.means)), "cells": cells}
        return cells[0]
