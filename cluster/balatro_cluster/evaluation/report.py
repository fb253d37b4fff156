"""What an evaluation found."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from balatro_engine import ENGINE_VERSION, catalogue
from balatro_envs import EnvSettings
from balatro_envs.replays.words import stake_name
from balatro_policies.results import Comparison, Mean, Summary

VERSIONS = {"version": 1, "engine_version": ENGINE_VERSION}
_SHOWN_FAILURES = 5


@dataclass(frozen=True)
class Cell:
    """The results on one deck and stake."""

    settings: EnvSettings
    agents: list[Summary]
    baselines: list[Summary]

    @property
    def title(self) -> str:
        return f"{catalogue.name_of(self.settings.deck)}, {stake_name(self.settings.stake)}"

    @property
    def summaries(self) -> list[Summary]:
        return self.agents + self.baselines

    @property
    def comparison(self) -> Comparison | None:
        """Of the first two agents."""
        wins = [[outcome.won for outcome in agent.results.values()] for agent in self.agents[:2]]
        return Comparison.of(*wins) if len(wins) == 2 else None

    def as_dict(self) -> dict[str, Any]:
        played = self.settings.model_dump(include={"goal", "deck", "stake"})
        first, *others = map(asdict, self.summaries)
        if (comparison := self.comparison) is not None:
            first |= {"rival": others.pop(0), "comparison": asdict(comparison)}
        return VERSIONS | played | first | {"baselines": others}


@dataclass(frozen=True)
class Report:
    cells: list[Cell]  # Deck by deck, and stake by stake for each.
    store_failure: str | None  # The results stand even if the store went away meanwhile.

    def problems(self) -> list[str]:
        failures: dict[str, list[str]] = defaultdict(list)
        for cell in self.cells:
            where = f" ({cell.title})" if len(self.cells) > 1 else ""
            for summary in cell.summaries:
                for seed, failure in summary.failures.items():
                    failures[summary.agent].append(f"{summary.agent} on seed {seed}{where}: {failure}")
        return problems_in(failures.values(), self.store_failure)

    @property
    def means(self) -> list[Mean]:
        """Each agent's win rate over all the cells."""
        return [Mean.of(each) for each in zip(*(cell.summaries for cell in self.cells), strict=True)]

    def as_dict(self, as_cells: bool = False) -> dict[str, Any]:
        cells = [cell.as_dict() for cell in self.cells]
        if as_cells or len(cells) > 1:
            return VERSIONS | {"means": list(map(asdict, self.means)), "cells": cells}
        return cells[0]


def problems_in(failures: Iterable[list[str]], store_failure: str | None) -> list[str]:
    """Each agent's first few broken games, and the store's failure."""
    problems = [line for lines in failures for line in lines[:_SHOWN_FAILURES]]
    return problems + ([f"some wins did not reach the leaderboard: {store_failure}"] if store_failure else [])
