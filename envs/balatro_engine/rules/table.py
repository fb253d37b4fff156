"""The playing cards: shuffling, drawing, sorting, and changing the deck."""

from typing import Final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from balatro_engine.core.cards import (
    FACE_RANKS,
    MAX_HAND,
    WILD,
    Card,
    by_id,
    cards_at,
    cards_with,
    is_among,
    position_of,
    smear,
    suit_bit,
)
from balatro_engine.core.kinds import NO_BOSS
from balatro_engine.core.poker import ALL_FACES, SMEARED
from balatro_engine.core.rng import Stream, below, next_words
from balatro_engine.core.state import State

_POSITIONS: Final = vec[i64](range(128))


def looks_like_face(state: State, card: Card) -> bool:
    """The bosses' test, which ignores debuffs."""
    return card.rank_bit & FACE_RANKS != 0 or state.row.bent & ALL_FACES != 0


def is_face(state: State, card: Card) -> bool:
    return not card.debuff and looks_like_face(state, card)


def suits_of(state: State, card: Card) -> i64:
    """The suits that it counts as in a flush, where a debuffed card has its printed suit."""
    return smear(card.suits) if state.row.bent & SMEARED else card.suits


def fits_suit(state: State, card: Card, suit: i64) -> bool:
    return suits_of(state, card) & suit_bit(suit) != 0


def looks_like_suit(state: State, card: Card, suit: i64) -> bool:
    """The bosses' test, which ignores debuffs."""
    return card.enhancement == WILD or fits_suit(state, card, suit)


def is_suit(state: State, card: Card, suit: i64) -> bool:
    return not card.debuff and fits_suit(state, card, suit)


def shuffled_order(state: State, count: i64, stream: Stream) -> vec[i64]:
    order = _POSITIONS[:count] if count <= len(_POSITIONS) else vec[i64](range(int(count)))
    words = state.streams.generator(stream, state.ante)
    while count > 1:
        words = next_words(words)
        other = below(words, count)
        count -= 1
        order[count], order[other] = order[other], order[count]
    return order


def shuffled(state: State, cards_by_id: vec[Card], stream: Stream) -> vec[Card]:
    order = shuffled_order(state, len(cards_by_id), stream)
    return vec[Card]([cards_by_id[position] for position in order])


def shuffle_deck(state: State, stream: Stream) -> None:
    state.set_pile(shuffled(state, state.deck, stream))


def pick_position(state: State, positions: i64, stream: Stream) -> i64:
    """One of these hand positions, picked the way the game picks among cards."""
    candidates = by_id(cards_at(state.hand, positions))
    return position_of(state.hand, candidates[state.pick(stream, len(candidates))].id)


def _sort_key(card: Card, by_suit: bool) -> i64:
    return card.suit_order if by_suit else card.rank_order


def sort_in_place(hand: vec[Card], by_suit: bool) -> None:
    end: i64 = 1
    while end < len(hand):
        order = _sort_key(hand[end], by_suit)
        if _sort_key(hand[end - 1], by_suit) < order:
            card = hand[end]
            place = end
            while place > 0 and _sort_key(hand[place - 1], by_suit) < order:
                hand[place] = hand[place - 1]
                place -= 1
            hand[place] = card
        end += 1


def sort_hand(state: State, by_suit: bool) -> None:
    """Later draws keep to this order."""
    state.sort_switched = by_suit != state.settings.sort_by_suit
    state.hand = state.hand[:]
    sort_in_place(state.hand, by_suit)


def draw(state: State, count: i64, cause: i64) -> None:
    held: i64 = len(state.hand)
    count = min(count, min(state.pile_size, MAX_HAND - held))
    if count <= 0:
        return
    boss = state.active_boss
    hand = extend(vec[Card](capacity=held + count), state.hand)
    while count > 0:
        count -= 1
        state.pile_size -= 1
        card = state.pile[state.pile_size]
        if boss is not NO_BOSS:
            card = card.flagged(boss.debuffs(state, card), boss.hides(state, card, cause))
        hand = append(hand, card)
    sort_in_place(hand, state.sorts_by_suit())
    state.hand = hand


def retest_debuffs(state: State, turn_face_up: bool = False) -> None:
    """Cards in the pile need no test until they are drawn."""
    hand = vec[Card](capacity=len(state.hand))
    for card in state.hand:
        debuff = state.active_boss.debuffs(state, card)
        hand = append(hand, card.flagged(debuff, card.face_down and not turn_face_up))
    state.hand = hand


def set_played_mark(state: State, id: i64, played: bool) -> None:
    if played != is_among(id, state.played_ids):
        others = vec[i64]([other for other in state.played_ids if other != id])
        state.played_ids = append(others, id) if played else others


def store_card(state: State, card: Card) -> None:
    """Makes a change to a card last."""
    deck = state.deck[:]
    deck[position_of(deck, card.id)] = card.flagged(False, False)
    state.set_deck(deck)


def change_card(state: State, position: i64, card: Card) -> None:
    store_card(state, card)
    hand = state.hand[:]
    hand[position] = card.flagged(state.active_boss.debuffs(state, card), card.face_down)
    state.hand = hand


def join_deck(state: State, card: Card) -> None:
    """Adds a card to those owned, in its place by id: a bought card can be older than a created one."""
    deck = cards_with(state.deck, card.flagged(False, False))
    place: i64 = len(deck) - 1
    while place > 0 and deck[place - 1].id > card.id:
        deck[place], deck[place - 1] = deck[place - 1], deck[place]
        place -= 1
    state.set_deck(deck)


def announce_new_card(state: State) -> None:
    for slot in state.row.growing:
        joker = state.jokers[slot]
        joker.rules.card_added(joker)


def add_to_hand(state: State, card: Card) -> None:
    join_deck(state, card)
    state.hand = cards_with(state.hand, card.flagged(state.active_boss.debuffs(state, card), False))
    announce_new_card(state)


def put_under_pile(state: State, cards: vec[Card]) -> None:
    """One at a time, so the last ends up lowest."""
    pile = vec[Card](capacity=len(cards) + state.pile_size)
    for position in range(len(cards) - 1, -1, -1):
        pile = append(pile, cards[position])
    state.set_pile(extend(pile, state.pile[: state.pile_size]))


def add_to_pile(state: State, card: Card) -> None:
    join_deck(state, card)
    put_under_pile(state, vec[Card]([card]))
    announce_new_card(state)


def destroy_card(state: State, card: Card, shatters: bool) -> None:
    """Takes a card out of the deck, but not out of the hand. `shatters` says whether Glass Joker sees it."""
    for slot in state.row.growing:
        joker = state.jokers[slot]
        joker.rules.card_destroyed(joker, state, card, shatters)
    position = position_of(state.deck, card.id)
    state.set_deck(extend(state.deck[:position], state.deck[position + 1 :]))


def destroy_from_hand(state: State, positions: i64, shatters: bool) -> None:
    for card in cards_at(state.hand, positions):
        destroy_card(state, card, shatters)
    state.hand = cards_at(state.hand, ~positions)
