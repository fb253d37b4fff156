"""What each joker adds to a build's score, and what more chips, mult or a level would."""

import math
from typing import Final, cast, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.items import Joker
from balatro_engine.core.kinds import NO_BOSS
from balatro_engine.core.poker import LEVEL_CHIPS, LEVEL_MULT, NO_HAND
from balatro_engine.core.row import Row
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.dice import mix
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.heuristic.estimates import log_of
from balatro_engine.lookahead.frozen.tools.gauge import Gauge
from balatro_engine.lookahead.frozen.tools.ordering import in_order, joker_orders
from balatro_engine.lookahead.frozen.tools.samples import Samples, build_signature, round_start
from balatro_engine.lookahead.learned.samples import BuildSamples, SampleTurn

JOKER_ROWS: Final = 8
_MOST_KNOWN: Final = 500


@final
@mypyc_attr(acyclic=True)
class Build:
    """Each figure is a change in the log of the score."""

    def __init__(self) -> None:
        self.chip = 0.0
        self.mult = 0.0
        self.level = 0.0
        self.shares = vec[float]()  # What the first `JOKER_ROWS` jokers of `arranged` each add.


def arranged(state: State) -> vec[Joker]:
    """The jokers in an order that depends only on which they are, with any copier on one that multiplies."""
    orders = joker_orders(state.jokers)
    return in_order(state.jokers, orders[len(orders) - 1])


@final
class Builds:
    """Measures builds on the first of some sample rounds, and remembers the results."""

    def __init__(self) -> None:
        self.known: dict[int, Build] = {}

    def of(self, state: State, samples: Samples, goal: i64) -> Build:
        start = round_start(state, NO_BOSS)
        start.jokers = arranged(start)
        start.row, start.active_boss = Row(start.jokers), NO_BOSS
        key = mix(mix(build_signature(start), samples.signature), goal + 16 * start.discards_left)
        for joker in start.jokers:
            key = mix(key, 2 * joker.kind.index + i64(joker.debuff))
        known = self.known.get(int(key))
        if known is None:
            if len(self.known) >= _MOST_KNOWN:
                self.known.clear()
            known = self.known[int(key)] = _measured(start, samples, goal)
        return known


def _measured(start: State, samples: Samples, goal: i64) -> Build:
    build, discards = Build(), start.discards_left
    hands = cast(BuildSamples, samples).dealt_for(start, goal)[: samples.hands]
    whole = _log_score(start, hands, discards)
    gauge = Gauge(start, goal)
    build.chip, build.mult = gauge.chip, gauge.mult
    build.level = math.log((1.0 + LEVEL_CHIPS[goal] * gauge.chip) * (1.0 + LEVEL_MULT[goal] * gauge.mult))
    for joker in start.jokers[:JOKER_ROWS]:
        share = 0.0
        if not joker.debuff:
            joker.debuff = True
            start.row = Row(start.jokers)
            share = whole - _log_score(start, hands, discards)
            joker.debuff = False
        build.shares = append(build.shares, share)
    return build


def _log_score(state: State, hands: list[SampleTurn], discards: i64) -> float:
    previewer, total = Previewer(state), 0.0
    state.round_hands, state.first_hand, state.hands_used = 0, NO_HAND, 0
    for sample in hands:
        state.hand, state.hands_left = sample.cards, len(hands) - state.hands_used
        state.discards_left = max(0, discards - sample.discards_used)
        state.pile_size = len(state.deck) - sample.drawn
        if len(sample.plays):
            total += previewer.score(sample.cards, sample.plays[0].mask)
            state.round_hands |= 1 << previewer.play.hand
        state.hands_used += 1
    return log_of(total)
