"""What an evaluation found."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from balatro_engine import ENGINE_VERSION, catalogue
from balatro_envs import EnvSettings
from balatro_envs.replays.words import stake_name
from balatro_policies.results import Comparison, Summary

_VERSIONS = {"version": 1, "engine_version": ENGINE_VERSION}
_SHOWN_FAILURES = 5


@dataclass(frozen=True)
class Cell:
    """The results on one deck and stake."""

    settings: EnvSettings
    effort: int | None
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
        played = self.settings.model_dump(include={"goal", "deck", "stake"}) | {"effort": self.effort}
        first, *others = map(asdict, self.summaries)
        if (comparison := self.comparison) is not None:
            first |= {"rival": others.pop(0), "comparison": asdict(comparison)}
        return _VERSIONS | played | first | {"baselines": others}


@dataclass(frozen=True)
class Report:
    cells: list[Cell]  # Deck by deck, and stake by stake for each.
    store_failure: str | None  # The results stand even if the store went away meanwhile.

    def problems(self) -> list[str]:
        """Each agent's first few broken games, and the store's failure."""
        failures: dict[str, list[str]] = defaultdict(list)
        for cell in self.cells:
            where = f" ({cell.title})" if len(self.cells) > 1 else ""
            for summary in cell.summaries:
                for seed, failure in summary.failures.items():
                    failures[summary.agent].append(f"{summary.agent} on seed {seed}{where}: {failure}")
        problems = [line for lines in failures.values() for line in lines[:_SHOWN_FAILURES]]
        if self.store_failure:
            problems.append(f"some wins did not reach the leaderboard: {self.store_failure}")
        return problems

    def as_dict(self, as_cells: bool = False) -> dict[str, Any]:
        cells = [cell.as_dict() for cell in self.cells]
        return _VERSIONS | {"cells": cells} if as_cells or len(cells) > 1 else cells[0]
