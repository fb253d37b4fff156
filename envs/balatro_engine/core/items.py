"""Items as they lie in a shop, a pack or the player's rows."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import Card
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import A_PLAYING_CARD, Kind

PERISHABLE_ROUNDS: Final = 5
NOT_PERISHABLE: Final = -1


@mypyc_attr(acyclic=True)
class Item:
    """Games share their items, apart from owned jokers, so change only a fresh one or a copy."""

    def __init__(self, kind: Kind, id: i64) -> None:
        self.kind = kind
        self.id = id
        self.edition: i64 = 0
        self.extra_sell: i64 = 0
        self.free = False

    def copy(self) -> "Item":
        item = Item(self.kind, self.id)
        item.edition = self.edition
        item.extra_sell = self.extra_sell
        item.free = self.free
        return item


@final
@mypyc_attr(acyclic=True)
class CardOffer(Item):
    """A playing card on the shelf or in a pack."""

    def __init__(self, card: Card) -> None:
        super().__init__(A_PLAYING_CARD, card.id)
        self.card = card
        self.edition = card.edition

    def copy(self) -> "CardOffer":
        offer = CardOffer(self.card)
        offer.free = self.free
        return offer


@final
@mypyc_attr(acyclic=True)
class Joker(Item):
    def __init__(self, rules: JokerKind, id: i64) -> None:
        super().__init__(rules, id)
        self.rules = rules  # `kind`, with its hooks in reach.
        self.value = rules.start
        self.count: i64 = 0
        self.rounds_left: i64 = NOT_PERISHABLE
        self.eternal = False
        self.rental = False
        self.debuff = False
        self.face_down = False
        self.adds_slot = False
        self.doomed = False  # Leaves when the current pass over the row is over.

    def copy(self) -> "Joker":
        joker = Joker(self.rules, self.id)
        joker.edition = self.edition
        joker.extra_sell = self.extra_sell
        joker.free = self.free
        joker.value = self.value
        joker.count = self.count
        joker.rounds_left = self.rounds_left
        joker.eternal = self.eternal
        joker.rental = self.rental
        joker.debuff = self.debuff
        joker.face_down = self.face_down
        joker.adds_slot = self.adds_slot
        return joker


def items_with(items: vec[Item], item: Item) -> vec[Item]:
    return append(items[:], item)


def items_without(items: vec[Item], position: i64) -> vec[Item]:
    rest = items[:position]
    for item in items[position + 1 :]:
        rest = append(rest, item)
    return rest
