"""One pass of the search: a beam of lines that moves through the run a blind at a time."""

import time
from collections import Counter
from collections.abc import Iterator

from balatro_engine.actions import CASH_OUT, SKIP_BLIND, Action
from balatro_engine.content.tags import Orbital
from balatro_engine.core.state import ROUND_EVAL, State
from balatro_engine.episodes.playthrough import BLINDS_PER_ANTE
from balatro_engine.foresight.guide import Guide
from balatro_engine.foresight.hunt import still_offered
from balatro_engine.foresight.line import Line, best_lines
from balatro_engine.foresight.shop_judge import WISH_WORTH
from balatro_engine.foresight.shops import ShopSearch
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.tools.samples import SampleCache
from balatro_policies.foresight.blinds import best_round, leave_shop

_SAMPLES = 3
_SHOP_BREADTH = 1
_EXITS_A_SHOP = 6
_WIDTH_FOR_ORBITAL_TAGS = 8
_TRIES = 4  # For each line that should go on, this many may try the blind.
_SAMENESS = 0.4  # In nats: what a line loses for each better one with the same jokers.
# An endless run is paced to get this many blinds past ante 8, and always a few further than it has got.
_ENDLESS_BLINDS = 18
_FEW_BLINDS = 9


def beam_search(start: Line, width: int, weights: Weights, luck: int, deadline: float) -> Iterator[Line]:
    """Yields each line as it ends a round or has shopped, until all have lost or the time is up.

    At most `width` lines go on from each blind, and fewer if they would not reach the last one by `deadline`,
    which is a `time.process_time()`. `luck` deals the sample rounds on which builds are valued.
    """
    samples = SampleCache(_SAMPLES, luck, weights.caution)
    guide = Guide(start.state, weights, samples)
    lines, began, lines_carried, carried = [start], time.process_time(), 0, width
    while lines:
        survivors: list[Line] = []
        skips: list[Line] = []
        for line in _varied(lines, carried)[: _TRIES * (carried + 1)]:
            line = leave_shop(line)
            if len(skips) < carried and _may_skip(line, width):
                skips.append(line.then(Action(SKIP_BLIND)))
            ending = best_round(guide, line)
            yield ending
            if time.process_time() > deadline:
                return
            if ending.state.phase == ROUND_EVAL:
                survivors.append(ending.then(Action(CASH_OUT)))
                if len(survivors) == carried:
                    break
        lines = []
        for arrival in survivors + skips:
            if not lines:
                guide = Guide(arrival.state, weights, samples)
            exits = _exits(guide, arrival)
            yield exits[0]
            if time.process_time() > deadline:
                return
            lines += exits
        lines_carried += carried
        if lines:
            now = time.process_time()
            seconds_a_line = (now - began) / lines_carried * _blinds_ahead(lines[0].state)
            carried = max(1, int(min(width, (deadline - now) / max(1e-6, seconds_a_line))))


def _may_skip(line: Line, width: int) -> bool:
    """An Orbital Tag's hand varies between copies of the game, so the first, narrow beams do without it."""
    if not line.allows(Action(SKIP_BLIND)):
        return False
    orbital = isinstance(line.state.skip_tags[line.state.blind], Orbital)
    return not orbital or width >= _WIDTH_FOR_ORBITAL_TAGS or bool(line.wishes)


def _blinds_ahead(state: State) -> int:
    ahead = BLINDS_PER_ANTE * (state.settings.ante_end + 1 - state.ante) - state.blind
    return max(ahead + _ENDLESS_BLINDS, _FEW_BLINDS) if state.settings.endless else ahead


def _exits(guide: Guide, arrival: Line) -> list[Line]:
    exits = ShopSearch(guide, arrival, _SHOP_BREADTH).exits()
    if arrival.wishes:
        hopeful = 0
        for line in (exits := best_lines(exits, len(exits))):
            if hopeful < _EXITS_A_SHOP and still_offered(line.state, line.wishes, line.met):
                line.value += WISH_WORTH * len(line.wishes)
                hopeful += 1
    return best_lines(exits, _EXITS_A_SHOP)


def _varied(lines: list[Line], width: int) -> list[Line]:
    """Best first, but so that lines with one set of jokers do not fill the beam."""
    seen: Counter[frozenset[str]] = Counter()
    for line in (lines := best_lines(lines, len(lines))):
        build = frozenset(joker.kind.key for joker in line.state.jokers)
        line.value -= _SAMENESS * seen[build] / width**0.5
        seen[build] += 1
    return sorted(lines, key=lambda line: -line.value)
