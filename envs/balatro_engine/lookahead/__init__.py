"""Fair look-ahead: candidate moves, each with what the engine can work out about it."""

from functools import cache

from balatro_engine.lookahead._priors import tuned_values
from balatro_engine.lookahead.weights import Weights


@cache
def tuned_weights() -> Weights:
    return Weights(tuned_values())
