"""Builds the cards and items of a view, and draws afresh whatever it hides about them."""

from typing import TypeVar

from librt.vecs import append, vec

from balatro_engine.catalogue import unknown
from balatro_engine.core.cards import (
    EDITION_KEYS,
    ENHANCEMENT_KEYS,
    FACES,
    NEGATIVE,
    SEAL_KEYS,
    STONE,
    Card,
    parse_face,
)
from balatro_engine.core.items import NOT_PERISHABLE, CardOffer, Item, Joker
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import BY_KEY, GROUP_NAMES, GROUPS, JOKER, PLAYING_CARD, SPECTRAL, Kind
from balatro_engine.core.state import State
from balatro_engine.errors import InvalidGame
from balatro_engine.lookahead.facts.redeal import HIDDEN
from balatro_engine.rules.pools import new_consumable, new_joker
from balatro_engine.rules.prices import list_price, sell_value
from balatro_engine.rules.table import shuffled_order
from balatro_engine.storage.view_schema import CardView, View

T = TypeVar("T")
K = TypeVar("K", bound=Kind)


def kind_named(key: str | None, field: str, expected: type[K], *groups: int) -> K:
    kind = BY_KEY.get(key or "")
    if kind is None or kind.group not in groups or not isinstance(kind, expected):
        what = " or ".join(GROUP_NAMES[group] for group in groups)
        known = [kind.key for group in groups for kind in GROUPS[group]]
        raise InvalidGame(f"view: {field}: {unknown(what, str(key), known)}")
    return kind


def _shuffled(state: State, things: list[T]) -> list[T]:
    return [things[place] for place in shuffled_order(state, len(things), HIDDEN)]


def build_card(state: State, given: CardView, field: str, id: int) -> Card:
    enhancement = ENHANCEMENT_KEYS.index(given.enhancement or "")
    if given.key is None and enhancement == STONE:
        face = FACES[state.pick(HIDDEN, len(FACES))]
        rank, suit = face.rank, face.suit
    else:
        try:
            rank, suit = parse_face(str(given.key)[:60])
        except ValueError as error:
            raise InvalidGame(f"view: {field}: {error}") from None
    first_suit = suit
    if given.origin is not None:
        id = given.origin.id
        first_suit = suit if given.origin.first_suit is None else given.origin.first_suit
    if given.played_this_ante:
        state.played_ids = append(state.played_ids, id)
    edition, seal = EDITION_KEYS.index(given.edition or ""), SEAL_KEYS.index(given.seal or "")
    return Card(id, rank, suit, first_suit, enhancement, edition, seal, given.bonus_chips)


def _rest_of_deck(starting_deck: vec[Card], named: list[CardView]) -> list[CardView]:
    keys: list[str | None] = [card.key() for card in starting_deck]
    for given in named:
        if given.key in keys:
            keys.remove(given.key)
    return [CardView(key=key) for key in keys]


def _is_blank(given: CardView) -> bool:
    return given.face_down and given.key is None and given.enhancement is None


def lay_out_cards(state: State, view: View, starting_deck: vec[Card]) -> None:
    """Sets the deck, the hand and the pile."""
    hand = view.hand or []
    shown = [given for given in hand if not _is_blank(given)]
    blanks = len(hand) - len(shown)
    ordered = view.draw_pile is not None and not blanks
    if view.draw_pile is not None and ordered:
        field, rest = "draw_pile", view.draw_pile
    elif view.unseen is not None:
        field, rest = "unseen", view.unseen
    else:
        field, rest = "deck", _rest_of_deck(starting_deck, shown + view.discard_pile)
    if blanks > len(rest):
        raise InvalidGame("view: unseen: it must include the face-down cards in hand")

    ids = iter(_shuffled(state, list(range(len(shown) + len(rest) + len(view.discard_pile)))))
    face_up = [build_card(state, given, "hand", next(ids)) for given in shown]
    pile = [build_card(state, given, field, next(ids)) for given in rest]
    spent = [build_card(state, given, "discard_pile", next(ids)) for given in view.discard_pile]
    state.set_deck(vec[Card](sorted(face_up + pile + spent, key=lambda card: card.id)))
    state.next_id = max(state.next_id, len(state.deck))
    if not ordered:
        pile = _shuffled(state, pile)
    held = [_take_hidden(state, pile) if _is_blank(given) else face_up.pop(0) for given in hand]
    boss = state.active_boss
    state.hand = vec[Card](
        card.flagged(given.debuff or boss.debuffs(state, card), given.face_down)
        for card, given in zip(held, hand, strict=True)
    )
    if field == "deck" and view.draw_pile_count is not None:
        del pile[view.draw_pile_count :]
    state.set_pile(vec[Card](pile))


def _take_hidden(state: State, pile: list[Card]) -> Card:
    """A card that this boss could have dealt face down."""
    suspects = (place for place, card in enumerate(pile) if state.active_boss.could_hide(state, card))
    return pile.pop(next(suspects, 0))


def build_item(state: State, given: CardView, field: str, *groups: int) -> Item:
    if PLAYING_CARD in groups and (given.key is None or given.key[:1].isupper()):
        item: Item = CardOffer(build_card(state, given, field, state.new_id()))
    else:
        kind = kind_named(given.key, field, Kind, *(group for group in groups if group != PLAYING_CARD))
        if isinstance(kind, JokerKind):
            item = _build_joker(state, kind, given, field)
        else:
            item = new_consumable(state, kind) if kind.group <= SPECTRAL else Item(kind, state.new_id())
        item.edition = EDITION_KEYS.index(given.edition or "")
        if given.origin is not None:
            item.id, item.extra_sell = given.origin.id, given.origin.extra_sell
    item.free = given.free or (given.cost == 0 and list_price(state, item) > 0)
    return item


def _build_joker(state: State, rules: JokerKind, given: CardView, field: str) -> Joker:
    joker = new_joker(state, rules)
    joker.eternal, joker.rental, joker.face_down = given.eternal, given.rental, given.face_down
    joker.rounds_left = NOT_PERISHABLE if given.perishable is None else given.perishable
    joker.debuff = given.debuff or given.perishable == 0
    for name, value in (given.counters or {}).items():
        if name and name == rules.stores:
            joker.value = value
        elif name and name == rules.counts:
            rules.set_counter(joker, state, int(value))
        else:
            known = " and ".join(filter(None, (rules.stores, rules.counts))) or "none"
            raise InvalidGame(f"view: {field}: {rules.key} has no counter {name[:60]!r}; it has {known}")
    if given.target is not None:
        try:
            rules.set_target(joker, state, given.target)
        except ValueError:
            raise InvalidGame(f"view: {field}: {given.target[:60]!r} is no target for {rules.key}") from None
    return joker


def lay_out_jokers(state: State, view: View) -> list[CardView]:
    """Sets the jokers, and returns what the view says of each."""
    blanks = sum(map(_is_blank, view.jokers))
    if blanks and blanks != len(view.unseen_jokers):
        raise InvalidGame("view: unseen_jokers: it must list the jokers that are face down")
    flipped = [given.model_copy(update={"face_down": True}) for given in _shuffled(state, view.unseen_jokers)]
    row = [flipped.pop() if _is_blank(given) else given for given in view.jokers]
    for given in row:
        joker = build_item(state, given, "jokers", JOKER)
        assert isinstance(joker, Joker)
        joker.adds_slot = joker.edition == NEGATIVE and not given.no_slot
        state.joker_slots += joker.adds_slot
        state.jokers = append(state.jokers, joker)
    return row


def set_sell_value(state: State, item: Item, given: CardView) -> None:
    if given.sell is not None:
        item.extra_sell = given.sell - sell_value(state, item)
