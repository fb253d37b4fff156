"""The shipped networks."""

import math
from pathlib import Path

from balatro_policies.afterstate_policy import SIMULATIONS_A_MOVE, AfterstatePolicy
from balatro_policies.baselines import SEARCH_EFFORT
from balatro_policies.loading import SEARCH_SUFFIX
from balatro_policies.saved import SavedPolicy, load_policy

WEIGHTS = Path(__file__).with_name("weights")
_STRONGEST = "trained-v2"


def shipped(name: str, effort: int = SEARCH_EFFORT) -> AfterstatePolicy:
    """Any but `trained-v0`, which values no afterstates."""
    policy = load_policy(WEIGHTS / f"{_STRONGEST if name == 'trained' else name}.safetensors", effort)
    assert isinstance(policy, AfterstatePolicy)
    # It plays every stake, so `eval` gives it the default one, as it does the other built-in agents.
    return AfterstatePolicy(name, policy.evaluator, policy.settings.model_copy(update={"stake": 1}))


def named(name: str, effort: int = SEARCH_EFFORT) -> SavedPolicy | AfterstatePolicy:
    if name == "trained-v0":
        return load_policy(WEIGHTS / f"{name}.safetensors", effort)
    plain = shipped(name.removesuffix(SEARCH_SUFFIX), effort)
    return plain.with_search() if name.endswith(SEARCH_SUFFIX) else plain


class TrainedSearch(AfterstatePolicy):
    """`trained+search`, with a budget of your own."""

    def __init__(
        self, effort: int = SEARCH_EFFORT, seconds: float = math.inf, simulations: int = SIMULATIONS_A_MOVE
    ) -> None:
        plain = shipped("trained", effort)
        super().__init__("trained+search", plain.evaluator, plain.settings, simulations, seconds)
