"""Takes one line from the end of a shop to the end of the next round."""

from collections.abc import Iterator

from balatro_engine.actions import JOKERS, MOVE, NEXT_ROUND, REROLL_BOSS, SELECT_BLIND, SELL, Action
from balatro_engine.content.blinds import VerdantLeaf
from balatro_engine.content.jokers_creating import Perkeo
from balatro_engine.content.jokers_growing import Dagger
from balatro_engine.content.jokers_rules import Luchador
from balatro_engine.core.kinds import NO_BOSS
from balatro_engine.core.state import ROUND_EVAL, SELECTING_HAND, SHOP
from balatro_engine.foresight.guide import Guide
from balatro_engine.foresight.line import Line
from balatro_engine.foresight.rounds import RoundSearch
from balatro_engine.foresight.shop_judge import has_perkeo
from balatro_engine.foresight.shops import ShopSearch
from balatro_engine.lookahead.frozen.tools.ordering import is_copier, joker_orders

_NEAR_MISS = 0.7  # A round lost with this share of the target is searched again, more broadly.
_BROAD = 4


def leave_shop(line: Line) -> Line:
    """Perkeo acts now, so whatever copies jokers is first made to copy it."""
    if line.state.phase != SHOP:
        return line
    jokers = line.state.jokers
    if has_perkeo(line.state) and any(map(is_copier, jokers)):
        places = [0 if j.rules.copies(1) == 2 else 1 if isinstance(j.rules, Perkeo) else 2 for j in jokers]
        order = tuple(sorted(range(len(jokers)), key=places.__getitem__))
        line = line.then(Action(MOVE, JOKERS, order=order))
    return line.then(Action(NEXT_ROUND))


def best_round(guide: Guide, line: Line) -> Line:
    """A win, by the least costly way in that gives one; or else the best loss."""
    losses = []
    for dealt in _ways_in(guide, line):
        ending = RoundSearch(guide, dealt.fork(), 1).best() if dealt.state.phase == SELECTING_HAND else dealt
        if not _survives(ending) and ending.state.chips > _NEAR_MISS * ending.state.target:
            ending = RoundSearch(guide, dealt, _BROAD).best()
        if _survives(ending):
            return ending
        losses.append(ending)
    return max(losses, key=lambda loss: loss.state.chips)


def _survives(ending: Line) -> bool:
    state = ending.state
    return state.phase == ROUND_EVAL or (state.won and not state.settings.endless)


def _ways_in(guide: Guide, line: Line) -> Iterator[Line]:
    """The blind as it is dealt; then with a joker sold to disable the boss; then with the boss rerolled."""
    jokers = line.state.jokers
    if any(isinstance(joker.rules, Dagger) for joker in jokers):
        line = line.then(Action(MOVE, JOKERS, order=tuple(joker_orders(jokers)[0])))
    dealt = _dealt(guide, line)
    yield dealt
    boss = dealt.state.active_boss
    if boss is NO_BOSS:
        return
    for slot, joker in enumerate(dealt.state.jokers):
        sale = Action(SELL, JOKERS, slot)
        if (isinstance(boss, VerdantLeaf) or isinstance(joker.rules, Luchador)) and dealt.allows(sale):
            yield dealt.then(sale)
    if line.allows(Action(REROLL_BOSS)):
        yield _dealt(guide, line.then(Action(REROLL_BOSS)))


def _dealt(guide: Guide, line: Line) -> Line:
    dealt = line.then(Action(SELECT_BLIND))
    if len(dealt.state.consumables) and dealt.state.phase == SELECTING_HAND:
        return ShopSearch(guide, dealt, 1).with_tray_used(dealt)
    return dealt
