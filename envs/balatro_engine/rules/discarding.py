"""Discarding cards, by choice or to The Hook."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import PURPLE_SEAL, Card, cards_at
from balatro_engine.core.kinds import TAROT
from balatro_engine.core.state import State
from balatro_engine.rules.inventory import create_consumable, remove_doomed
from balatro_engine.rules.pools import Source
from balatro_engine.rules.table import destroy_card

# Purple seals share 8 Ball's streams.
EIGHT_BALL: Final = Source("8ba")


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Discard:
    def __init__(self, cards: vec[Card], forced: bool) -> None:
        self.cards = cards
        self.forced = forced
        self.destroys = False  # Set by a joker, for the card at hand.

    def ends_with(self, card: Card) -> bool:
        return card is self.cards[len(self.cards) - 1]


def discard_cards(state: State, positions: i64, forced: bool) -> None:
    """Fires seals and jokers, and takes the cards from the hand."""
    discard = Discard(cards_at(state.hand, positions), forced)
    for slot in state.row.acting:
        state.jokers[slot].rules.discarding(state, discard)
    for card in discard.cards:
        if card.seal == PURPLE_SEAL and not card.debuff:
            create_consumable(state, TAROT, EIGHT_BALL)
        discard.destroys = False
        for slot in state.row.discarded:
            joker = state.jokers[slot]
            joker.rules.discarded(joker, state, card, discard)
        if discard.destroys:
            destroy_card(state, card, True)
    state.hand = cards_at(state.hand, ~positions)
    remove_doomed(state)
