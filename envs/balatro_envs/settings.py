"""The typed settings of an env, which an experiment file embeds."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from balatro_envs.goals import Goal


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
        description="Per strong hand: the square of the share of the target that it scores, up to 1.",
    )
    hands_saved: float = Field(default=0.02, description="Per hand left when a new furthest blind is beaten.")
    retries: float = Field(default=-0.01, description="Times `retry_count`, for each illegal action.")


REWARD_TERMS = tuple(RewardWeights.model_fields)


class EnvSettings(_Settings):
    """The keyword arguments of `gymnasium.make`, for every env."""

    goal: str = Field(default="run", description="`first_blind`, `ante:N`, `run` or `endless`.")
    deck: str = Field(default="b_red", description="A deck's key or name.")
    stake: int = Field(default=1, description="1 to 8, or a stake's name.")
    reward: RewardWeights = RewardWeights()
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

    @field_validator("goal")
    @classmethod
    def _known_goal(cls, text: str) -> str:
        return Goal.parse(text).name
