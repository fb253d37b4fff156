"""Which games a batch deals: a mix of goals, decks and stakes, and restarts from late positions."""

from pydantic import BaseModel, ConfigDict, Field

from balatro_envs.goals import HIGHEST_ANTE, Goal
from balatro_envs.settings import DeckKey, EnvSettings, GoalName, StakeNumber


class Curriculum(BaseModel):
    """Each game draws one entry of each list, so a repeated entry counts more. Empty means the env's own."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    goals: tuple[GoalName, ...] = Field(default=(), description="Goals to draw from.")
    decks: tuple[DeckKey, ...] = Field(default=(), description="Decks to draw from.")
    stakes: tuple[StakeNumber, ...] = Field(default=(), description="Stakes to draw from.")
    restarts: float = Field(
        default=0.0, ge=0, lt=1, description="The share of episodes that begin late in an earlier game."
    )
    restart_ante: int = Field(
        default=4, ge=2, le=HIGHEST_ANTE, description="The earliest ante in which a restart begins."
    )

    def check(self, settings: EnvSettings) -> None:
        """Refuses restarts that could never happen in an env with these settings."""
        goals = [Goal.parse(goal) for goal in self.goals or [settings.goal]]
        if self.restarts and all(goal.last_ante < self.restart_ante for goal in goals):
            names = " or ".join(dict.fromkeys(goal.name for goal in goals))
            raise ValueError(
                f"restarts begin in ante {self.restart_ante} or later, which the goal {names} never reaches; "
                "lower `restart_ante`, or set `restarts` to 0"
            )
