"""What travels from a runner to the algorithm, and from there to the run folder. No torch and no Ray."""

from dataclasses import dataclass, field
from typing import NamedTuple

from balatro_cluster.training.schedule import RunPosition
from balatro_cluster.training.stats import EpisodeStats, RealStats

REPORT = "report"
"""The one key of a trial's result that is not a number. The run's recorder takes it out."""


@dataclass
class SampleReport:
    """Of one call of a runner's `sample`."""

    runner: int
    stage: str | None
    steps: int = 0
    seconds: float = 0.0
    stats: EpisodeStats = field(default_factory=EpisodeStats)
    real: RealStats | None = None
    failure: str | None = None


class GameFile(NamedTuple):
    """Stored games, as the bytes of a Parquet file."""

    data: bytes
    rounds: int


@dataclass(repr=False)  # Tune spells out every result for a debug log, and this one holds a whole policy.
class IterationReport:
    """Of one iteration."""

    from_steps: int
    position: RunPosition
    stats: EpisodeStats = field(default_factory=EpisodeStats)
    real: RealStats = field(default_factory=RealStats)
    policy: bytes = b""
    """The policy that came out of it, as a safetensors file."""
    validation: EpisodeStats | None = None
    """How that policy did on the validation seeds, if they were played."""
    games: list[GameFile] = field(default_factory=list)
    trouble: str | None = None
    """What the user should know, though the run goes on."""
    failure: str | None = None
    """Why the run cannot go on. The rest of the report then means nothing."""


class RunFailure(Exception):
    """A fault that a restart from the last checkpoint would only meet again."""
