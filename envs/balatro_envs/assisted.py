"""`BalatroAssisted-v0`: look-ahead proposes candidate moves, and the action picks one."""

from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field

from balatro_engine.encodings.assisted_v0 import controls, features
from balatro_engine.encodings.candidate_controls import (
    ACTIONS,
    CANDIDATE_ROWS,
    FIRST_CANDIDATE_ACTION,
    CandidateControls,
)
from balatro_engine.encodings.columns import BOUND
from balatro_engine.encodings.slots_v0 import items, position
from balatro_engine.episodes.batch import Controls
from balatro_engine.lookahead.frozen.search.planner import MAX_EFFORT, Lookahead
from balatro_engine.lookahead.frozen.weights import shipped_weights
from balatro_envs.batched import Encoding, Observation, Table
from balatro_envs.design import Design, live_views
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


def feature_space(*shape: int) -> spaces.Box:
    return spaces.Box(-BOUND, BOUND, shape, np.float32)


def _ids(*shape: int) -> spaces.Box:
    return spaces.Box(0, int(items.VOCABULARY.size) - 1, shape, np.int16)


ENCODING = Encoding(
    name="BalatroAssisted-v0",
    observation_space=spaces.Dict(
        state=feature_space(features.STATE_WIDTH),
        context=spaces.Box(0, 255, (position.SHARED_CONTEXT_WIDTH,), np.uint8),
        build=spaces.Box(0, 255, (controls.BUILD_ROWS, items.WIDTH), np.uint8),
        build_ids=_ids(controls.BUILD_ROWS),
        candidates=feature_space(CANDIDATE_ROWS, features.WIDTH),
        candidate_ids=_ids(CANDIDATE_ROWS, controls.IDS_A_CANDIDATE),
        action_mask=spaces.MultiBinary(ACTIONS),
    ),
    action_space=spaces.Discrete(ACTIONS),
    tables=(
        Table("candidates", FIRST_CANDIDATE_ACTION, 1, ids="candidate_ids"),
        Table("build", ACTIONS, 0, ids="build_ids"),
    ),
)


def _attach(settings: AssistedSettings, games: int) -> tuple[list[Controls], Observation]:
    buffers = controls.Buffers(games)
    autoplay = settings.autoplay == "cards"
    # One seed for all, so that a game's candidates do not depend on where in a batch it runs.
    lookaheads = [Lookahead(shipped_weights("v0"), settings.effort, 0) for _ in range(games)]
    return [
        controls.AssistedControls(buffers, index, lookahead, autoplay, settings.allow_restart)
        for index, lookahead in enumerate(lookaheads)
    ], live_views(ENCODING, buffers, games)


def candidate_option(seat: CandidateControls, action: int) -> dict[str, Any]:
    return {"moves": [move.to_dict() for move in seat.moves_of(action)]}


DESIGN = Design(ENCODING, AssistedSettings, _attach, candidate_option)
