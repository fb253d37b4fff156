"""The typed settings of an env, which an experiment file embeds."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from balatro_engine import catalogue
from balatro_envs.goals import Goal
from balatro_envs.plugins import ClassName

GoalName = Annotated[str, AfterValidator(lambda text: Goal.parse(text).name)]
DeckKey = Annotated[str, AfterValidator(lambda text: catalogue.deck_key(text))]
StakeNumber = Annotated[int, BeforeValidator(lambda value: catalogue.stake_number(value))]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class RewardWeights(_Settings):
    """The reward is the sum of these terms, each times its weight. A cost has a negative weight."""

    win: float = Field(default=1.0, description="Paid once, when the goal is reached.")
    loss: float = Field(default=0.0, description="Paid once, for a loss or a restart.")
    progress: float = Field(
        default=0.25,
        description="Per blind of new furthest progress; a share of the target is a share of a blind.",
    )
    hand_quality: float = Field(
        default=0.05,
        description="Per hand: 0 up to a quarter of the target, rising to 1 at the whole of it.",
    )
    hands_saved: float = Field(default=0.02, description="Per hand left when a new furthest blind is beaten.")
    retries: float = Field(default=-0.01, description="Times `retry_count`, for each illegal action.")
    custom: float = Field(default=1.0, description="Times the amount of `custom_reward`, if there is one.")


REWARD_TERMS = tuple(RewardWeights.model_fields)


class EnvSettings(_Settings):
    """The keyword arguments of `gymnasium.make`, for every env."""

    goal: GoalName = Field(default="run", description="`first_blind`, `ante:N`, `run` or `endless`.")
    deck: DeckKey = Field(default="b_red", description="A deck's key or name.")
    stake: StakeNumber = Field(default=1, description="1 to 8, or a stake's name.")
    reward: RewardWeights = RewardWeights()
    custom_reward: ClassName | None = Field(default=None, description="A `RewardTerm`, as `module:Class`.")
    allow_restart: bool = Field(default=True, description="False masks `restart_run`.")
    max_free_moves: int = Field(
        default=40,
        ge=0,
        le=10_000,
        description="Reorderings and cleared selections allowed between real moves.",
    )
    max_retries: int = Field(
        default=10, ge=1, le=10_000, description="Illegal actions in a row that truncate."
    )
    strict: bool = Field(default=False, description="True makes an illegal action raise `IllegalAction`.")

    @property
    def endless(self) -> bool:
        return self.goal == "endless"

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Validates like the constructor, but its error is one line."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            if first["type"] == "extra_forbidden":
                known = REWARD_TERMS if len(first["loc"]) > 1 else cls.model_fields
                raise ValueError(f"unknown setting `{key}`; choose from {', '.join(known)}") from None
            raise ValueError(f"{key}: {first['msg'].removeprefix('Value error, ')}") from None
