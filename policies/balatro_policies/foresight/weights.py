"""How the solver's opinions differ from those of the fair agent that guides it."""

from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.weights import shipped_values

# A player who knows the draws scores more than sample rounds say, and a beam can afford to lose a line. So
# the solver is bolder, looks further ahead and spends more.
_WITH_FORESIGHT = {
    "risk_margin": -0.1,
    "boss_margin": -0.1,
    "caution": 0.0,
    "horizon": 11.0,
    "level_rate": 0.5,
    "round_growth": 1.5,
    "dollar": 0.026,
    "excess": 0.3,
    "fade": 2.0,
    "worth.j_todo_list": -0.6,  # What it asks for varies between copies of the game.
}
# Past ante 8 the targets outgrow all but what multiplies without end, as Perkeo's planets do in Observatory.
_IN_A_LONG_RUN = {
    "worth.j_perkeo": 3.0,
    "worth.j_blueprint": 0.6,
    "worth.j_brainstorm": 0.6,
    "worth.v_telescope": 1.0,
    "worth.v_observatory": 2.0,
}
# Attempts take these in turn, so that a seed that one misjudges falls to another.
_VARIANTS: list[dict[str, float]] = [
    {},
    {"goal.Flush": 0.2, "goal.Straight": 0.25, "goal.Full House": 0.35, "goal.Three of a Kind": 0.2},
    {"dollar": 0.034, "risk": 1.0, "eternal": 0.35},
]


def solving_weights(attempt: int, long_run: bool) -> Weights:
    values = shipped_values("v0") | _WITH_FORESIGHT | _VARIANTS[attempt % len(_VARIANTS)]
    return Weights(values | _IN_A_LONG_RUN if long_run else values)


def saving_weights(money_weight: float) -> Weights:
    """For a line that must pay for a wish: a dollar counts `money_weight` times as much."""
    values = shipped_values("v0") | _WITH_FORESIGHT
    return Weights(values | {"dollar": money_weight * values["dollar"], "excess": 1.0})
