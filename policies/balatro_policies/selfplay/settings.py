"""The keys of a self-play stage. Apart from the rest, so that reading an experiment needs no torch."""

from pydantic import BaseModel, ConfigDict, Field

from balatro_envs.plugins import ClassName


class SelfPlay(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # Playing.
    simulations: int = Field(default=24, ge=0, le=10_000, description="The most for a move that is searched.")
    search_share: float = Field(
        default=0.01, ge=0, le=1, description="The share of moves in shops and packs that are searched."
    )
    exploration: float = Field(
        default=0.04, ge=0, description="The size, in logits, of a game's random biases."
    )
    optimism: float = Field(
        default=0, ge=0, le=1, description="The chance that a game strongly favours a joker or a voucher."
    )
    gifts: float = Field(
        default=0, ge=0, lt=1, description="The share of games that begin with a few random gifts."
    )
    guidance: float = Field(default=0.1, ge=0, description="The weight of look-ahead's hand-made guess.")

    # Learning.
    window: int = Field(
        default=600_000, ge=1000, le=10_000_000, description="The latest rounds that are learned from."
    )
    reuse: float = Field(default=12, gt=0, le=1000, description="How often a round is drawn, on average.")
    td_lambda: float = Field(default=0.3, ge=0, le=1, description="The λ of TD(λ), from round to round.")
    search_weight: float = Field(
        default=1, ge=0, description="The weight in the loss of the values that search, or a teacher, gave."
    )
    prior: float = Field(
        default=2, ge=0, description="The penalty on the network's weights, which is divided by the window."
    )
    averaging: float = Field(
        default=0.99, ge=0, lt=1, description="The decay, at each update, of the averaged weights that play."
    )
    loss: ClassName | None = Field(default=None, description="A subclass of `Loss`, as `module:Class`.")
