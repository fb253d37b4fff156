"""Sets up a new run."""

from typing import Final

from balatro_engine.core.kinds import BY_KEY, ConsumableKind, VoucherKind
from balatro_engine.core.rng import Stream, fresh_streams
from balatro_engine.core.settings import FEWER_DISCARDS_STAKE, Settings
from balatro_engine.core.state import State
from balatro_engine.rules.antes import draw_ante_voucher, draw_boss, draw_round_targets, draw_skip_tags
from balatro_engine.rules.inventory import gain_consumable
from balatro_engine.rules.pools import new_consumable
from balatro_engine.rules.rounds import open_blind_select, refill_allowances
from balatro_engine.rules.shop import redeem
from balatro_engine.rules.table import shuffle_deck

_SHUFFLE: Final = Stream("shuffle")


def bare_state(settings: Settings, seed: str) -> State:
    """The numbers that the stake and the deck set, before any item or card exists."""
    state = State(settings, fresh_streams(seed))
    deck = settings.deck
    state.ante = settings.ante_start
    state.money += deck.dollars
    state.base_hands += deck.hands
    state.base_discards += deck.discards - (1 if settings.stake >= FEWER_DISCARDS_STAKE else 0)
    state.base_hand_size += deck.hand_size
    state.joker_slots += deck.joker_slots
    state.consumable_slots += deck.consumable_slots
    return state


def start_run(settings: Settings, seed: str) -> State:
    state = bare_state(settings, seed)
    deck = settings.deck
    for key in deck.starts_with:
        kind = BY_KEY[key]
        if isinstance(kind, VoucherKind):
            redeem(state, kind)
        elif isinstance(kind, ConsumableKind):
            gain_consumable(state, new_consumable(state, kind))
    refill_allowances(state)
    draw_boss(state)
    draw_ante_voucher(state)
    draw_skip_tags(state)
    state.set_deck(deck.starting_cards(state))
    state.starting_deck_size = len(state.deck)
    shuffle_deck(state, _SHUFFLE)
    draw_round_targets(state)
    deck.finish_start(state)
    open_blind_select(state)
    return state
