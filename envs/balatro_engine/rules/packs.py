"""Opening a booster pack, picking from it and closing it."""

from librt.vecs import append, vec
from mypy_extensions import i64

from balatro_engine.core.cards import Card
from balatro_engine.core.items import CardOffer, Item, Joker, items_without
from balatro_engine.core.kinds import FROM_PACK, ON_TOP, SPECTRAL, TAROT, PackKind
from balatro_engine.core.state import BLIND_SELECT, IN_PACK, SHOP, State
from balatro_engine.rules.inventory import gain_joker, use_consumable
from balatro_engine.rules.pools import release
from balatro_engine.rules.table import add_to_pile, draw, put_under_pile
from balatro_engine.rules.tags import tag_pass


def open_pack(state: State, pack: PackKind) -> None:
    state.after_pack = state.phase
    state.phase = IN_PACK
    state.pack = pack
    state.picks_left = pack.picks
    cards = vec[Item]()
    for position in range(pack.size):
        cards = append(cards, pack.make_card(state, position))
    state.pack_cards = cards
    for slot in state.row.acting:
        state.jokers[slot].rules.pack_opened(state)
    if pack.holds == TAROT or pack.holds == SPECTRAL:
        draw(state, state.hand_size(), ON_TOP)


def pick_from_pack(state: State, index: i64, targets: i64) -> None:
    item = state.pack_cards[index]
    state.pack_cards = items_without(state.pack_cards, index)
    if isinstance(item, Joker):
        gain_joker(state, item.copy())
    elif isinstance(item, CardOffer):
        add_to_pile(state, item.card)
    else:
        use_consumable(state, item, targets, FROM_PACK)
    state.picks_left -= 1
    if state.picks_left <= 0:
        _close_pack(state)


def skip_pack(state: State) -> None:
    for slot in state.row.growing:
        joker = state.jokers[slot]
        joker.rules.pack_skipped(joker)
    _close_pack(state)


def _close_pack(state: State) -> None:
    for item in state.pack_cards:
        release(state, item)
    if len(state.hand):
        put_under_pile(state, state.hand)
    state.hand = vec[Card]()
    state.pack_cards = vec[Item]()
    state.pack = None
    state.picks_left = 0
    state.phase = state.after_pack
    state.after_pack = SHOP
    if state.phase == BLIND_SELECT:
        tag_pass(state)
