"""Compiled loops for benchmarks and soak tests."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import (
    BUY,
    CASH_OUT,
    CONSUMABLES,
    DISCARD,
    JOKERS,
    NEXT_ROUND,
    NO_AREA,
    PACKS,
    PICK,
    PLAY,
    REROLL,
    REROLL_BOSS,
    SELECT_BLIND,
    SELL,
    SHELF,
    SKIP_BLIND,
    SKIP_PACK,
    USE,
    Action,
)
from balatro_engine.core.items import Item
from balatro_engine.core.kinds import ConsumableKind
from balatro_engine.core.state import (
    BLIND_SELECT,
    GAME_OVER,
    ROUND_EVAL,
    SELECTING_HAND,
    SHOP,
    State,
)
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.facts.dice import Dice, mix
from balatro_engine.lookahead.facts.preview import Previewer, all_plays
from balatro_engine.rules.legality import area_size, forced_mask, offers_in, refusal
from balatro_engine.rules.moves import apply
from balatro_engine.rules.start import start_run

_AT_BLIND_SELECT: Final = vec[i64]([SELECT_BLIND, SKIP_BLIND, REROLL_BOSS, SELL, USE])
_IN_ROUND: Final = vec[i64]([PLAY, DISCARD, SELL, USE])
_AT_CASH_OUT: Final = vec[i64]([CASH_OUT, SELL, USE])
_IN_SHOP: Final = vec[i64]([BUY, REROLL, NEXT_ROUND, SELL, USE])
_IN_PACK: Final = vec[i64]([PICK, SKIP_PACK, SELL, USE])
_TRIES: Final = 8


def _random_cards(state: State, dice: Dice, count: i64) -> i64:
    mask = forced_mask(state)
    size: i64 = len(state.hand)
    wanted = min(count, size) - (1 if mask else 0)
    while wanted > 0:
        bit: i64 = 1 << dice.below(size)
        if not mask & bit:
            mask |= bit
            wanted -= 1
    return mask


def _random_targets(state: State, dice: Dice, item: Item) -> i64:
    kind = item.kind
    if not isinstance(kind, ConsumableKind) or not kind.targets:
        return 0
    return _random_cards(state, dice, kind.min_targets + dice.below(kind.targets - kind.min_targets + 1))


def _guess(state: State, dice: Dice, code: i64) -> Action | None:
    """A move of this kind, which may be illegal; None if there can be none."""
    if code == PLAY or code == DISCARD:
        return Action(code, NO_AREA, 0, _random_cards(state, dice, 1 + dice.below(5)))
    if code == USE or code == PICK:
        items = state.consumables if code == USE else state.pack_cards
        if not len(items):
            return None
        index = dice.below(len(items))
        return Action(code, NO_AREA, index, _random_targets(state, dice, items[index]))
    if code == SELL:
        place = JOKERS if dice.below(2) else CONSUMABLES
        return Action(SELL, place, dice.below(area_size(state, place)))
    if code == BUY:
        place = SHELF + dice.below(PACKS - SHELF + 1)
        return Action(BUY, place, dice.below(len(offers_in(state, place))), 0, dice.below(4) == 0)
    return Action(code)


def _kinds_of_move(phase: i64) -> vec[i64]:
    if phase == SELECTING_HAND:
        return _IN_ROUND
    if phase == BLIND_SELECT:
        return _AT_BLIND_SELECT
    return _AT_CASH_OUT if phase == ROUND_EVAL else _IN_SHOP if phase == SHOP else _IN_PACK


def random_move(state: State, dice: Dice) -> Action:
    """A legal move: first a kind of move, evenly, then its arguments. It never reorders or restarts."""
    codes = _kinds_of_move(state.phase)
    kinds: i64 = len(codes)
    if not len(state.jokers) and not len(state.consumables):
        kinds -= 2  # There is nothing to sell or use.
    while True:
        code = codes[dice.below(kinds)]
        tries: i64 = 0
        while tries < _TRIES:
            tries += 1
            action = _guess(state, dice, code)
            if action is None:
                break
            if not refusal(state, action):
                return action
            if code != BUY and code != SELL and code != USE and code != PICK:
                break


def play_randomly(start: Game, steps: int, seed: int, from_position: bool = False) -> int:
    """Makes `steps` random moves and returns a checksum of the games.

    Each game is a new run with the settings of `start`, or with `from_position` a clone of it.
    """
    origin = state_of(start)
    dice = Dice(seed)
    checksum: i64 = 0
    left: i64 = steps
    while left > 0:
        state = origin.clone() if from_position else start_run(origin.settings, str(dice.below(100_000_000)))
        while left > 0 and state.phase != GAME_OVER:
            apply(state, random_move(state, dice))
            left -= 1
        checksum = mix(checksum, abs(state.money) + state.round + i64(min(1e15, state.chips)))
    return checksum


def preview_all_plays(game: Game, repeats: int) -> float:
    """Scores every play of the hand `repeats` times, each time from scratch. Returns the sum for one pass."""
    state = state_of(game)
    total = 0.0
    for _ in range(repeats):
        previewer = Previewer(state)
        previewer.study(state.hand)
        total = 0.0
        for played in all_plays(len(state.hand)):
            total += previewer.quick_score(played)
    return total


def clone_repeatedly(game: Game, repeats: int) -> None:
    for _ in range(repeats):
        game.clone()


def replay(game: Game, actions: list[Action]) -> None:
    for action in actions:
        game.step(action)
