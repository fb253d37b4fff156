"""A state with the same view, in which all that is hidden has been drawn afresh.

It is the state that the view would be built into, without the cost of writing and checking that view.
"""

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64, u8

from balatro_engine.core.cards import FACES, STONE, Card, position_of
from balatro_engine.core.items import CardOffer, Item, Joker
from balatro_engine.core.kinds import SPECTRAL, BlindKind
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.rng import Stream, fresh_streams
from balatro_engine.core.row import Row
from balatro_engine.core.state import BOSS, NO_CARD, State
from balatro_engine.lookahead.facts.fair import fair_copy
from balatro_engine.rules.antes import draw_ante_voucher, draw_round_targets, orbital_hand
from balatro_engine.rules.pools import new_joker, set_excluded
from balatro_engine.rules.table import shuffled, shuffled_order
from balatro_engine.views import owned_view

HIDDEN: Final = Stream("hidden_by_view")
_FIRST_ITEM_ID: Final = 52


def redealt(state: State, seed: str) -> State:
    """It starts from a fair copy, so that the result cannot depend on anything that is hidden."""
    twin = fair_copy(state)
    twin.streams, twin.from_seed = fresh_streams(seed), False
    twin.next_id, twin.excluded = _FIRST_ITEM_ID, vec[u8]()
    twin.bosses_drawn = vec[BlindKind](sorted(state.bosses_drawn, key=lambda boss: boss.key))
    twin.orbital_hands = _shown_orbital_hands(state)
    if not twin.voucher_seen:
        draw_ante_voucher(twin)
    _deal_jokers(twin)
    _deal_cards(twin)
    forced = position_of(state.hand, state.forced_id)
    twin.forced_id = NO_CARD if forced < 0 else twin.hand[forced].id
    twin.ancient_suit = -1
    draw_round_targets(twin)
    for joker in twin.jokers:
        _keep_target(state, twin, joker)
    twin.consumables = _renewed(state, twin, twin.consumables)
    twin.shop = _renewed(state, twin, twin.shop)
    twin.pack_cards = _renewed(state, twin, twin.pack_cards)
    twin.vouchers = _renewed(state, twin, twin.vouchers)
    twin.packs = _renewed(state, twin, twin.packs)
    for item in twin.consumables:
        item.free = False
    return twin


def _shown_orbital_hands(state: State) -> vec[i64]:
    hands, shown = vec[i64]([state.ante, 0, 0]), False
    for blind in range(i64(BOSS)):
        hand = orbital_hand(state, blind)
        if hand != NO_HAND and state.skip_tags[blind].key == "tag_orbital":
            hands[1 + blind], shown = hand, True
    return hands if shown else vec[i64]()


def _deal_jokers(twin: State) -> None:
    flipped = [joker for joker in twin.jokers if joker.face_down]
    order = shuffled_order(twin, len(flipped), HIDDEN)
    if flipped:
        flipped.sort(key=lambda joker: str(owned_view(twin, joker)))
        flipped = [flipped[place] for place in order]
        twin.jokers = vec[Joker]([flipped.pop() if joker.face_down else joker for joker in twin.jokers])
        twin.row = Row(twin.jokers)
    for joker in twin.jokers:
        joker.id, joker.free = new_joker(twin, joker.rules).id, False


def _deal_cards(twin: State) -> None:
    """A fair copy's cards are numbered by their looks. They get random ages, and Stones get random faces."""
    seen, size = twin.deck, i64(len(twin.deck))
    ids = shuffled_order(twin, size, HIDDEN)
    marked, listed = vec[u8](bytes(size)), vec[u8](bytes(size))
    for id in twin.played_ids:
        marked[id] = 1
    # In the order of the view: the hand, the unseen cards and the spent ones.
    order = vec[i64](capacity=size)
    for cards in (twin.hand, twin.pile, seen):
        for card in cards:
            if not card.face_down and not listed[card.id]:
                listed[card.id] = 1
                order = append(order, card.id)
    dealt, deck, marks = seen[:], seen[:], vec[i64]()
    for place in range(size):
        id = order[place]
        dealt[id] = deck[ids[place]] = _aged(twin, seen[id], ids[place])
        if marked[id]:
            marks = append(marks, ids[place])
    twin.deck, twin.played_ids, twin.next_id = deck, marks, max(twin.next_id, size)
    twin.set_pile(shuffled(twin, vec[Card]([dealt[card.id] for card in twin.pile]), HIDDEN))
    hand = vec[Card](capacity=len(twin.hand))
    for card in twin.hand:
        hand = append(
            hand, _take_hidden(twin) if card.face_down else dealt[card.id].flagged(card.debuff, False)
        )
    twin.hand = hand


def _aged(twin: State, card: Card, id: i64) -> Card:
    face = FACES[twin.pick(HIDDEN, len(FACES))] if card.enhancement == STONE else card
    return Card(
        id, face.rank, face.suit, face.suit, card.enhancement, card.edition, card.seal, card.bonus_chips
    )


def _take_hidden(twin: State) -> Card:
    """A card that this boss could have dealt face down."""
    pile, boss = list(twin.pile), twin.active_boss
    card = pile.pop(next((place for place, each in enumerate(pile) if boss.could_hide(twin, each)), 0))
    twin.set_pile(vec[Card](pile))
    return card.flagged(boss.debuffs(twin, card), True)


def _keep_target(state: State, twin: State, joker: Joker) -> None:
    """A round's target is known only if its joker is on show."""
    target = joker.rules.target(joker, state)
    if target:
        joker.rules.set_target(joker, twin, target)


def _renewed(state: State, twin: State, items: vec[Item]) -> vec[Item]:
    renewed = vec[Item](capacity=len(items))
    for item in items:
        copy = (
            CardOffer(_aged(twin, item.card, twin.new_id())) if isinstance(item, CardOffer) else item.copy()
        )
        if isinstance(copy, Joker):
            copy.id = new_joker(twin, copy.rules).id
            _keep_target(state, twin, copy)
        elif not isinstance(copy, CardOffer):
            copy.id = twin.new_id()
            if copy.kind.group <= SPECTRAL:
                set_excluded(twin, copy.kind, True)
        copy.free = item.free
        renewed = append(renewed, copy)
    return renewed
