"""Carries out a move that is known to be legal."""

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import (
    BUY,
    CASH_OUT,
    DISCARD,
    HAND,
    JOKERS,
    MOVE,
    NEXT_ROUND,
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
)
from balatro_engine.core.cards import Card
from balatro_engine.core.items import Item, Joker
from balatro_engine.core.kinds import FROM_TRAY
from balatro_engine.core.state import GAME_OVER, State
from balatro_engine.rules.hands import discard_hand, play_hand
from balatro_engine.rules.inventory import refresh_row, take_consumable, use_consumable
from balatro_engine.rules.packs import pick_from_pack, skip_pack
from balatro_engine.rules.play import Event
from balatro_engine.rules.rounds import (
    BOSS_REROLL_COST,
    cash_out,
    reroll_boss,
    select_blind,
    settle_round,
    skip_blind,
)
from balatro_engine.rules.shop import (
    buy_card,
    buy_pack,
    buy_voucher,
    leave_shop,
    open_shop,
    reroll,
    sell_consumable,
    sell_joker,
)
from balatro_engine.rules.table import sort_hand


def apply(state: State, action: Action, log: list[Event] | None = None) -> None:
    code = action.code
    if code == PLAY:
        play_hand(state, action.mask, log)
    elif code == DISCARD:
        discard_hand(state, action.mask)
    elif code == SELECT_BLIND:
        select_blind(state)
    elif code == SKIP_BLIND:
        skip_blind(state)
    elif code == REROLL_BOSS:
        state.money -= BOSS_REROLL_COST
        reroll_boss(state)
    elif code == CASH_OUT:
        cash_out(state)
        open_shop(state)
    elif code == BUY:
        if action.place == SHELF:
            buy_card(state, action.index, action.use)
        elif action.place == VOUCHERS:
            buy_voucher(state, action.index)
        else:
            buy_pack(state, action.index)
    elif code == SELL:
        if action.place == JOKERS:
            sell_joker(state, action.index)
        else:
            sell_consumable(state, action.index)
        settle_round(state)
    elif code == USE:
        use_consumable(state, take_consumable(state, action.index), action.mask, FROM_TRAY)
        settle_round(state)
    elif code == PICK:
        pick_from_pack(state, action.index, action.mask)
    elif code == MOVE and action.order is not None:
        reorder(state, action.place, action.order)
    elif code == REROLL:
        reroll(state)
    elif code == SKIP_PACK:
        skip_pack(state)
    elif code == NEXT_ROUND:
        leave_shop(state)
    elif code == SORT:
        sort_hand(state, action.by == "suit")
    elif code == RESTART_RUN:
        state.phase = GAME_OVER
        state.won = False


def reorder(state: State, place: i64, order: tuple[int, ...]) -> None:
    if place == HAND:
        state.hand = vec[Card]([state.hand[position] for position in order])
    elif place == JOKERS:
        state.jokers = vec[Joker]([state.jokers[position] for position in order])
        refresh_row(state)
    else:
        state.consumables = vec[Item]([state.consumables[position] for position in order])
