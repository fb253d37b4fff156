"""`BalatroAssisted-v1`: each candidate shows the position that it leads to, and the action picks one."""

from gymnasium import spaces

from balatro_engine.encodings.assisted_v1 import controls, items
from balatro_engine.encodings.candidate_controls import ACTIONS, CANDIDATE_ROWS, FIRST_CANDIDATE_ACTION
from balatro_engine.episodes.batch import Controls
from balatro_engine.lookahead.frozen.search.afterstate_planner import AfterstateLookahead
from balatro_engine.lookahead.frozen.weights import shipped_weights
from balatro_envs.assisted import AssistedSettings, candidate_option
from balatro_envs.batched import Encoding, Table
from balatro_envs.design import Design, feature_space, id_space

FEATURE_NAMES = {
    "state": controls.STATE.names,
    "holdings": items.ITEM.names,
    "candidates": controls.CANDIDATE.names,
}
IDS = int(items.VOCABULARY.size)

ENCODING = Encoding(
    name="BalatroAssisted-v1",
    observation_space=spaces.Dict(
        state=feature_space(controls.STATE_WIDTH),
        holdings=feature_space(controls.HOLDING_ROWS, items.ITEM_WIDTH),
        holding_ids=id_space(items.VOCABULARY, controls.HOLDING_ROWS),
        candidates=feature_space(CANDIDATE_ROWS, controls.CANDIDATE_WIDTH),
        candidate_ids=id_space(items.VOCABULARY, CANDIDATE_ROWS, controls.IDS_A_CANDIDATE),
        action_mask=spaces.MultiBinary(ACTIONS),
    ),
    action_space=spaces.Discrete(ACTIONS),
    tables=(
        Table("candidates", FIRST_CANDIDATE_ACTION, 1, ids="candidate_ids"),
        Table("holdings", ACTIONS, 0, ids="holding_ids"),
    ),
)


def _controls(buffers: controls.Buffers, index: int, settings: AssistedSettings) -> Controls:
    # One seed for all, so that a game's candidates do not depend on where in a batch it runs.
    lookahead = AfterstateLookahead(shipped_weights("v1"), settings.effort, 0)
    autoplay = settings.autoplay == "cards"
    return controls.AfterstateControls(buffers, index, lookahead, autoplay, settings.allow_restart)


DESIGN = Design(ENCODING, AssistedSettings, controls.Buffers, _controls, candidate_option)
