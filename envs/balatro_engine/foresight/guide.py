"""What the judges of one blind's lines share, so that their values can be compared."""

from typing import Final, final

from balatro_engine.core.rng import fresh_streams
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import fair_copy
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.tools.samples import SampleCache

# An endless run is always valued as if it had as far to go as an ordinary one has from this ante.
_ENDLESS_ANTE: Final = 4
_SCRATCH_STREAMS: Final = fresh_streams("SCRATCH")


def scratch_copy(state: State) -> State:
    """A copy to look at or preview on, which cannot use up the true game's luck."""
    return state.clone_with(_SCRATCH_STREAMS)


@final
class Guide:
    """Values the positions before one blind. All are scored on the same sample rounds, dealt from the deck of
    `reference`, since a search would otherwise pick the deck with the luckiest samples."""

    def __init__(self, reference: State, weights: Weights, samples: SampleCache) -> None:
        self.reference = fair_copy(reference)
        self.samples = samples
        position = scratch_copy(reference)
        if position.settings.endless:
            position.ante = min(position.ante, _ENDLESS_ANTE)
        self.outlook = Outlook(position, weights)
