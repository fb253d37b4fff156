"""The shipped networks."""

import math
from pathlib import Path

from balatro_policies.afterstate_policy import SIMULATIONS_A_MOVE, AfterstatePolicy
from balatro_policies.baselines import SEARCH_EFFORT
from balatro_policies.saved import SavedPolicy, load_policy

WEIGHTS = Path(__file__).with_name("weights")
_STRONGEST = "trained-v2"


def trained(effort: int = SEARCH_EFFORT) -> AfterstatePolicy:
    return _afterstate_policy(_STRONGEST, "trained", effort)


def trained_v0(effort: int = SEARCH_EFFORT) -> SavedPolicy | AfterstatePolicy:
    return load_policy(WEIGHTS / "trained-v0.safetensors", effort)


def trained_v1(effort: int = SEARCH_EFFORT) -> AfterstatePolicy:
    return _afterstate_policy("trained-v1", "trained-v1", effort)


def trained_v1_search(effort: int = SEARCH_EFFORT) -> AfterstatePolicy:
    return trained_v1(effort).with_search()


def trained_v2(effort: int = SEARCH_EFFORT) -> AfterstatePolicy:
    return _afterstate_policy("trained-v2", "trained-v2", effort)


def trained_v2_search(effort: int = SEARCH_EFFORT) -> AfterstatePolicy:
    return trained_v2(effort).with_search()


def trained_endless(effort: int = SEARCH_EFFORT) -> AfterstatePolicy:
    return _afterstate_policy("trained-endless", "trained-endless", effort)


class TrainedSearch(AfterstatePolicy):
    """`trained+search`, with a budget of your own."""

    def __init__(
        self, effort: int = SEARCH_EFFORT, seconds: float = math.inf, simulations: int = SIMULATIONS_A_MOVE
    ) -> None:
        plain = trained(effort)
        super().__init__("trained+search", plain.evaluator, plain.settings, simulations, seconds)


def _afterstate_policy(file: str, name: str, effort: int) -> AfterstatePolicy:
    policy = load_policy(WEIGHTS / f"{file}.safetensors", effort)
    assert isinstance(policy, AfterstatePolicy)
    # It plays every stake, so `eval` gives it the default one, as it does the other built-in agents.
    return AfterstatePolicy(name, policy.evaluator, policy.settings.model_copy(update={"stake": 1}))
