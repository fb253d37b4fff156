"""A round from end to end: choosing or skipping the blind, dealing, the result and the payout."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import BLUE_SEAL, GOLD, RED_SEAL, Card
from balatro_engine.core.joker_kind import COMMON
from balatro_engine.core.kinds import AT_BOSS_PAYOUT, AT_ROUND_START, NO_BOSS, ON_DEAL, ON_TOP, TAROT
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.rng import Stream
from balatro_engine.core.settings import NO_SMALL_REWARD_STAKE
from balatro_engine.core.state import BLIND_SELECT, BOSS, GAME_OVER, ROUND_EVAL, SELECTING_HAND, SMALL, State
from balatro_engine.rules.antes import (
    blind_kind,
    blind_target,
    draw_ante_voucher,
    draw_boss,
    draw_orbital_hands,
    draw_round_targets,
    draw_skip_tags,
)
from balatro_engine.rules.inventory import (
    create_consumable,
    gain_consumable,
    gain_joker,
    has_consumable_room,
    lift_boss,
    refresh_row,
    remove_doomed,
)
from balatro_engine.rules.pools import PLANET_OF_HAND, Source, draw_joker, new_consumable
from balatro_engine.rules.prices import reprice_reroll
from balatro_engine.rules.table import draw, shuffle_deck
from balatro_engine.rules.tags import fire_all, gain_tag, tag_pass

BOSS_REROLL_COST: Final = 10
RENT: Final = 3
INTEREST_STEP: Final = 5
_ROUND_SHUFFLE: Final = Stream("nr{A}")
_CASH_OUT_SHUFFLE: Final = Stream("cashout{A}")
_RIFF_RAFF: Final = Source("rif")
_CARTOMANCER: Final = Source("car")


@final
@mypyc_attr(acyclic=True)
class Selection:
    """What jokers order as a blind is selected. It lands only once they have all decided."""

    def __init__(self) -> None:
        self.common_jokers: i64 = 0
        self.freed_slots: i64 = 0
        self.tarots: i64 = 0
        self.boss_disablings: i64 = 0


def open_blind_select(state: State) -> None:
    state.phase = BLIND_SELECT
    draw_orbital_hands(state)
    tag_pass(state)


def skip_blind(state: State) -> None:
    state.skips += 1
    gain_tag(state, state.skip_tags[state.blind])
    state.blind += 1
    open_blind_select(state)


def reroll_boss(state: State) -> None:
    state.boss_rerolled = True
    draw_boss(state)


def refill_allowances(state: State) -> None:
    state.hands_left = max(1, state.base_hands + state.row.hands)
    state.discards_left = max(0, state.base_discards + state.row.discards)


def select_blind(state: State) -> None:
    state.round += 1
    refill_allowances(state)
    state.rerolls_paid = 0
    state.free_rerolls = state.row.free_rerolls
    reprice_reroll(state)
    state.target = blind_target(state, state.blind)
    if state.blind == BOSS:
        state.active_boss = state.boss
        state.boss.begin(state)
    lingering_hand_size = _jokers_see_blind(state) if len(state.jokers) else 0
    shuffle_deck(state, _ROUND_SHUFFLE)
    fire_all(state, AT_ROUND_START)
    state.phase = SELECTING_HAND
    refill_hand(state, ON_DEAL, lingering_hand_size)


def _jokers_see_blind(state: State) -> i64:
    """Returns the hand size of the jokers destroyed, which still counts for this deal."""
    selection = Selection()
    row, jokers = state.row, state.jokers
    slot: i64 = 0
    for joker in jokers:
        actor = row.selects[slot]
        if actor >= 0 and not joker.doomed and not jokers[actor].doomed:
            jokers[actor].rules.selected(jokers[actor], state, selection)
        slot += 1
    for _ in range(selection.common_jokers):
        gain_joker(state, draw_joker(state, _RIFF_RAFF, COMMON))
    state.active_boss.jokers_selected(state)
    lingering: i64 = 0
    for joker in jokers:
        if joker.doomed and not joker.debuff:
            lingering += max(0, joker.rules.extra_hand_size(joker))
    remove_doomed(state)
    for _ in range(selection.tarots):
        create_consumable(state, TAROT, _CARTOMANCER)
    for _ in range(selection.boss_disablings):
        lift_boss(state)
        state.boss.undo(state)
    return lingering


def refill_hand(state: State, cause: i64, extra: i64 = 0) -> None:
    size = state.hand_size() + extra
    if size <= 0 and not len(state.hand):
        state.phase = GAME_OVER
        return
    draw(state, state.active_boss.draw_count(size - len(state.hand), cause), cause)
    if state.hands_used == 0 and state.discards_used == 0:
        for slot in state.row.acting:
            state.jokers[slot].rules.dealt(state)
    if len(state.hand):
        state.active_boss.drawn(state, cause)
    else:
        end_round(state)


def target_met(state: State) -> bool:
    # Subtracting, as the game does, means that an infinite score does not meet an infinite target.
    return state.chips - state.target >= 0.0


def settle_round(state: State) -> None:
    """After a sale or a consumable in a round, which may have lowered the target or emptied the hand."""
    if state.phase != SELECTING_HAND:
        return
    if state.blind == BOSS and state.active_boss is NO_BOSS and target_met(state):
        end_round(state)
    elif not len(state.hand):
        refill_hand(state, ON_TOP)


def end_round(state: State) -> None:
    state.phase = ROUND_EVAL
    rent = _jokers_see_round_end(state)
    if not target_met(state) and not state.saved:
        state.phase = GAME_OVER
        for joker in state.jokers:
            joker.doomed = False
        return
    state.money -= rent
    remove_doomed(state)
    state.unused_discards += state.discards_left
    _held_cards_pay(state)
    state.hand = vec[Card]()
    state.set_pile(state.deck)
    state.round_hand_size = 0
    final = state.blind == BOSS and state.ante == state.settings.ante_end
    if state.blind == BOSS:
        _finish_ante(state)
    draw_round_targets(state)
    settle_payout(state)
    if final:
        state.won = True
        if not state.settings.endless:
            state.phase = GAME_OVER


def settle_payout(state: State) -> None:
    """What happens as the cash-out screen opens. The real game saves just before it."""
    _fix_payout(state)
    lift_boss(state)
    state.saved = False
    if state.blind == BOSS:
        state.settings.deck.boss_beaten(state)


def _jokers_see_round_end(state: State) -> i64:
    """Returns the rent due."""
    rent: i64 = 0
    for joker in state.jokers:
        hand_size = joker.rules.extra_hand_size(joker)
        if not joker.debuff:
            joker.rules.round_ended(joker, state)
        if joker.rental:
            rent += RENT
        expires = joker.rounds_left == 1
        if joker.rounds_left > 0:
            joker.rounds_left -= 1
        if expires:
            joker.debuff = True
        if expires or hand_size != joker.rules.extra_hand_size(joker):
            refresh_row(state)
    return rent


def _held_cards_pay(state: State) -> None:
    for card in state.hand:
        if not card.debuff and (card.enhancement == GOLD or card.seal == BLUE_SEAL):
            for _ in range(state.row.held_repeats + (2 if card.seal == RED_SEAL else 1)):
                if card.enhancement == GOLD:
                    state.money += 3
                if card.seal == BLUE_SEAL and state.last_hand != NO_HAND and has_consumable_room(state):
                    gain_consumable(state, new_consumable(state, PLANET_OF_HAND[state.last_hand]))


def _finish_ante(state: State) -> None:
    most: i64 = 0
    for hand in state.settings.hand_order:
        if state.plays[hand] >= most:
            most = state.plays[hand]
            state.ox_hand = hand
    state.ante += 1
    state.played_ids = vec[i64]()
    draw_ante_voucher(state)


def interest_on(state: State, money: i64) -> i64:
    return max(0, min(money, state.interest_cap)) // INTEREST_STEP * (1 + state.row.interest)


def blind_reward(state: State, blind: i64) -> i64:
    if blind == SMALL and state.settings.stake >= NO_SMALL_REWARD_STAKE:
        return 0
    return blind_kind(state, blind).reward


def _fix_payout(state: State) -> None:
    state.payout = 0 if state.saved else blind_reward(state, state.blind)
    state.payout += state.settings.deck.round_bonus(state, interest_on(state, state.money))
    for joker in state.jokers:
        if not joker.debuff:
            state.payout += joker.rules.payout(joker, state)
    if state.blind == BOSS:
        fire_all(state, AT_BOSS_PAYOUT)


def cash_out(state: State) -> None:
    """Everything up to the stocking of the shop."""
    shuffle_deck(state, _CASH_OUT_SHUFFLE)
    refill_allowances(state)
    state.money += state.payout
    state.payout = state.hands_used = state.discards_used = state.round_hands = state.boss_took = 0
    state.first_hand = NO_HAND
    state.chips = state.target = 0.0
    if state.blind == BOSS:
        state.blind = SMALL
        draw_skip_tags(state)
        draw_boss(state)
        state.boss_rerolled = False
    else:
        state.blind += 1
