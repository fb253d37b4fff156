"""`BalatroAssisted-v0`: look-ahead proposes candidate moves, and the action picks one."""

from typing import Any, Literal

from gymnasium import spaces
from pydantic import Field

from balatro_engine.encodings.assisted_v0 import controls, features
from balatro_engine.encodings.candidate_controls import (
    ACTIONS,
    CANDIDATE_ROWS,
    FIRST_CANDIDATE_ACTION,
    CandidateControls,
)
from balatro_engine.encodings.slots_v0 import items, position
from balatro_engine.episodes.batch import Controls
from balatro_engine.lookahead.frozen.search.planner import MAX_EFFORT, Lookahead
from balatro_engine.lookahead.frozen.weights import shipped_weights
from balatro_envs.batched import Encoding, Table
from balatro_envs.design import Design, byte_space, feature_space, id_space
from balatro_envs.settings import EnvSettings

FEATURE_NAMES = {
    "state": features.STATE.names,
    "context": position.CONTEXT.names[: position.SHARED_CONTEXT_WIDTH],
    "build": items.COLUMNS.names,
    "candidates": features.CANDIDATE.names,
}


class AssistedSettings(EnvSettings):
    autoplay: Literal["none", "cards"] = Field(
        default="none", description="`cards` lets look-ahead play the rounds."
    )
    effort: int = Field(default=0, ge=0, le=MAX_EFFORT, description="How hard look-ahead works.")


ENCODING = Encoding(
    name="BalatroAssisted-v0",
    observation_space=spaces.Dict(
        state=feature_space(features.STATE_WIDTH),
        context=byte_space(position.SHARED_CONTEXT_WIDTH),
        build=byte_space(controls.BUILD_ROWS, items.WIDTH),
        build_ids=id_space(items.VOCABULARY, controls.BUILD_ROWS),
        candidates=feature_space(CANDIDATE_ROWS, features.WIDTH),
        candidate_ids=id_space(items.VOCABULARY, CANDIDATE_ROWS, controls.IDS_A_CANDIDATE),
        action_mask=spaces.MultiBinary(ACTIONS),
    ),
    action_space=spaces.Discrete(ACTIONS),
    tables=(
        Table("candidates", FIRST_CANDIDATE_ACTION, 1, ids="candidate_ids"),
        Table("build", ACTIONS, 0, ids="build_ids"),
    ),
)


def _controls(buffers: controls.Buffers, index: int, settings: AssistedSettings) -> Controls:
    # One seed for all, so that a game's candidates do not depend on where in a batch it runs.
    lookahead = Lookahead(shipped_weights("v0"), settings.effort, 0)
    autoplay = settings.autoplay == "cards"
    return controls.AssistedControls(buffers, index, lookahead, autoplay, settings.allow_restart)


def candidate_option(seat: CandidateControls, action: int) -> dict[str, Any]:
    return {"moves": [move.to_dict() for move in seat.moves_of(action)]}


DESIGN = Design(ENCODING, AssistedSettings, controls.Buffers, _controls, candidate_option)
