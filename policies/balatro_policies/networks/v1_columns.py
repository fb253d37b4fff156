"""Where things stand in `BalatroAssisted-v1`'s observation."""

from balatro_envs.assisted_v1 import FEATURE_NAMES

CANDIDATE, STATE = FEATURE_NAMES["candidates"], FEATURE_NAMES["state"]


def _span(prefix: str) -> slice:
    places = [place for place, name in enumerate(CANDIDATE) if name.startswith(prefix)]
    return slice(places[0], places[-1] + 1)


GAINED, LOST, AFTER = _span("gained."), _span("lost."), _span("after.")
MOVE = slice(0, GAINED.start)
LEAVES_OPEN = _span("leaves_")
REROLLS = CANDIDATE.index("leaves_shelf_open")
OPENS_PACK = CANDIDATE.index("leaves_pack_open")
STARTS_ROUND = CANDIDATE.index("starts_round")
FIRST_GUESS = CANDIDATE.index("gain")
REGRET = CANDIDATE.index("value_below_best")
ROUNDS_LEFT = CANDIDATE.index("after.rounds_left")
SAVINGS = CANDIDATE.index("after.money_up_to_25")

IN_ROUND = STATE.index("in_round")
IN_PACK = STATE.index("in_pack")
