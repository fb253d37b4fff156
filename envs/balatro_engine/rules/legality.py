"""Which moves are legal. Each check returns the reason against a move, or an empty string."""

from typing import Final, cast

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import (
    BUY,
    CASH_OUT,
    CONSUMABLES,
    DISCARD,
    HAND,
    JOKERS,
    MOVE,
    NEXT_ROUND,
    NO_AREA,
    PACKS,
    PICK,
    PLAY,
    REROLL,
    REROLL_BOSS,
    RESTART_RUN,
    SELECT_BLIND,
    SELL,
    SHELF,
    SKIP_BLIND,
    SKIP_PACK,
    SORT,
    USE,
    VOUCHERS,
    Action,
    single_move,
)
from balatro_engine.core.cards import MAX_PLAYED, NEGATIVE, count_bits, position_of
from balatro_engine.core.items import CardOffer, Item, Joker
from balatro_engine.core.kinds import FROM_PACK, FROM_SHOP, FROM_TRAY, ConsumableKind
from balatro_engine.core.state import (
    BLIND_SELECT,
    BOSS,
    GAME_OVER,
    IN_PACK,
    NO_CARD,
    PHASE_NAMES,
    ROUND_EVAL,
    SELECTING_HAND,
    SHOP,
    State,
)
from balatro_engine.rules.prices import affordable, price
from balatro_engine.rules.rounds import BOSS_REROLL_COST
from balatro_engine.rules.shop import owns_voucher

_ANY_PHASE: Final = -1


def phase_of(code: i64) -> i64:
    if code == PLAY or code == DISCARD:
        return SELECTING_HAND
    if code == SELECT_BLIND or code == SKIP_BLIND or code == REROLL_BOSS:
        return BLIND_SELECT
    if code == BUY or code == REROLL or code == NEXT_ROUND:
        return SHOP
    if code == PICK or code == SKIP_PACK:
        return IN_PACK
    return ROUND_EVAL if code == CASH_OUT else _ANY_PHASE


def forced_mask(state: State) -> i64:
    """The card that Cerulean Bell puts in every selection."""
    position = -1 if state.forced_id == NO_CARD else position_of(state.hand, state.forced_id)
    return 0 if position < 0 else 1 << position


def offers_in(state: State, place: i64) -> vec[Item]:
    return state.shop if place == SHELF else state.vouchers if place == VOUCHERS else state.packs


def area_size(state: State, place: i64) -> i64:
    if place == HAND:
        return len(state.hand)
    return len(state.jokers) if place == JOKERS else len(state.consumables)


def refusal(state: State, action: Action) -> str:
    code = action.code
    if state.phase == GAME_OVER:
        return "the game is over"
    phase = phase_of(code)
    if phase != _ANY_PHASE and phase != state.phase:
        return f"it belongs to the phase {PHASE_NAMES[phase]}, and the game is in {PHASE_NAMES[state.phase]}"
    if code == DISCARD and state.discards_left <= 0:
        return "no discards are left"
    if code == PLAY or code == DISCARD:
        return selection_refusal(state, action.mask, 1, MAX_PLAYED)
    if code == BUY:
        return buy_refusal(state, action.place, action.index, action.use)
    if code == SELL:
        return sell_refusal(state, action.place, action.index)
    if code == USE:
        if not 0 <= action.index < len(state.consumables):
            return "there is no consumable at that index"
        return use_refusal(state, state.consumables[action.index], action.mask, FROM_TRAY)
    if code == PICK:
        return pick_refusal(state, action.index, action.mask)
    if code == MOVE:
        size = area_size(state, action.place)
        if not size or action.order is None or sorted(action.order) != list(range(int(size))):
            return f"`order` must name each of that area's {size} positions once"
    elif code == REROLL and not affordable(state, state.reroll_cost):
        return "not enough money"
    elif code == SKIP_BLIND and state.blind == BOSS:
        return "the boss cannot be skipped"
    elif code == REROLL_BOSS:
        return reroll_boss_refusal(state)
    elif code == SORT and not len(state.hand):
        return "no cards are held"
    return ""


def selection_refusal(state: State, mask: i64, fewest: i64, most: i64) -> str:
    if mask & ~state.whole_hand():
        return "`cards` names a position past the end of the hand"
    count = count_bits(mask)
    if count < fewest:
        return "too few cards are selected"
    if count > most:
        return "too many cards are selected"
    if forced_mask(state) & ~mask:
        return "the card that Cerulean Bell forces must be selected"
    return ""


def use_refusal(state: State, item: Item, mask: i64, origin: i64) -> str:
    kind = cast(ConsumableKind, item.kind)
    if not kind.targets:
        return kind.obstacle(state, 0, origin)  # As in the game, it ignores whatever cards are selected.
    if not len(state.hand):
        return "it needs a dealt hand"
    wrong_cards = selection_refusal(state, mask, kind.min_targets, kind.targets)
    return wrong_cards or kind.obstacle(state, mask, origin)


def room_refusal(state: State, item: Item) -> str:
    own_slot: i64 = 1 if item.edition == NEGATIVE else 0
    if isinstance(item, Joker):
        return "" if len(state.jokers) < state.joker_slots + own_slot else "no joker slot is free"
    if isinstance(item, CardOffer) or len(state.consumables) < state.consumable_slots + own_slot:
        return ""
    return "no consumable slot is free"


def buy_refusal(state: State, place: i64, index: i64, use: bool) -> str:
    offers = offers_in(state, place)
    if not 0 <= index < len(offers):
        return "nothing is on sale at that index"
    item = offers[index]
    if not affordable(state, price(state, item)):
        return "not enough money"
    if use:
        if not isinstance(item.kind, ConsumableKind):
            return "only a consumable can be bought and used"
        return use_refusal(state, item, 0, FROM_SHOP)
    return room_refusal(state, item) if place == SHELF else ""


def sell_refusal(state: State, place: i64, index: i64) -> str:
    if not 0 <= index < area_size(state, place):
        return "there is nothing to sell at that index"
    return "an Eternal joker cannot be sold" if place == JOKERS and state.jokers[index].eternal else ""


def pick_refusal(state: State, index: i64, mask: i64) -> str:
    if not 0 <= index < len(state.pack_cards):
        return "the pack has no card at that index"
    item = state.pack_cards[index]
    if isinstance(item, (Joker, CardOffer)):
        return "it takes no `cards`" if mask else room_refusal(state, item)
    return use_refusal(state, item, mask, FROM_PACK)


def reroll_boss_refusal(state: State) -> str:
    if not owns_voucher(state, "v_retcon"):
        if not owns_voucher(state, "v_directors_cut"):
            return "it needs Director's Cut or Retcon"
        if state.boss_rerolled:
            return "the boss has been rerolled already"
    return "" if affordable(state, BOSS_REROLL_COST) else "not enough money"


def selections(size: i64, most: i64) -> list[i64]:
    """Every set of 1 to `most` positions among `size`, smaller sets first."""
    masks: list[i64] = []
    for count in range(1, min(size, most) + 1):
        mask: i64 = (1 << count) - 1
        while mask >> size == 0:
            masks.append(mask)
            lowest = mask & -mask
            carried = mask + lowest
            mask = carried | ((mask ^ carried) >> 2) // lowest  # The next number with as many bits.
    return masks


def target_options(state: State, item: Item) -> list[i64]:
    kind = item.kind
    if isinstance(kind, ConsumableKind) and kind.targets:
        return selections(len(state.hand), kind.targets)
    return [0]


def legal_actions(state: State) -> list[Action]:
    tried = [Action(code) for code in (SELECT_BLIND, SKIP_BLIND, REROLL_BOSS, CASH_OUT)]
    if state.phase == SELECTING_HAND:
        masks = selections(len(state.hand), MAX_PLAYED)
        tried += [Action(code, NO_AREA, 0, mask) for code in (PLAY, DISCARD) for mask in masks]
    if state.phase == SHOP:
        for place in (SHELF, VOUCHERS, PACKS):
            for index in range(len(offers_in(state, place))):
                tried += [Action(BUY, place, index), Action(BUY, place, index, use=True)]
    for code, items in ((PICK, state.pack_cards), (USE, state.consumables)):
        for index in range(len(items)):
            tried += [Action(code, NO_AREA, index, mask) for mask in target_options(state, items[index])]
    tried += [Action(code) for code in (REROLL, SKIP_PACK, NEXT_ROUND)]
    for place in (JOKERS, CONSUMABLES):
        tried += [Action(SELL, place, index) for index in range(area_size(state, place))]
    legal = [action for action in tried if _in_phase(state, action) and not refusal(state, action)]
    if state.phase != GAME_OVER:
        for place in (HAND, JOKERS, CONSUMABLES):
            legal += _single_moves(place, area_size(state, place))
        legal.append(Action(RESTART_RUN))
    return legal


def _in_phase(state: State, action: Action) -> bool:
    """Spares `refusal` the wording of its commonest answer."""
    phase = phase_of(action.code)
    return phase == _ANY_PHASE or phase == state.phase


def _single_moves(place: i64, size: i64) -> list[Action]:
    # One step left is the neighbour's step right.
    return [
        single_move(place, size, start, end)
        for start in range(size)
        for end in range(size)
        if end != start and end != start - 1
    ]
