"""More ways to aim a Tarot or a Spectral, for the network to choose among."""

from typing import Final, cast

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.content.spectrals import Aura
from balatro_engine.content.tarots import ChangesSuit, Death
from balatro_engine.core.cards import ACE, Card, cards_at
from balatro_engine.core.kinds import ConsumableKind
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import rising_order, trial_copy
from balatro_engine.lookahead.frozen.heuristic.deck_worth import Aim, DeckWorth
from balatro_engine.lookahead.frozen.search.afterstates import EFFECT, Afterstate
from balatro_engine.rules.legality import forced_mask
from balatro_engine.rules.moves import apply

# The orders in which cards are taken as targets. In order 0 the lowest comes first.
_RAREST_RANK: Final = 1
_RAREST_SUIT: Final = 2
_BELOW_COMMONEST_RANK: Final = 3
_HIGHEST: Final = 4
_COMMONEST_RANK: Final = 5
_MOST_ENHANCED: Final = 6
_ORDERS: Final = 7


def other_aims(fair: State, usual: Afterstate, deck: DeckWorth) -> list[Afterstate]:
    """Variants of `usual`, which is aimed by the hand-made formula. Each has its own changed deck."""
    kind, move = cast(ConsumableKind, usual.item), usual.move()
    if isinstance(kind, Aura) or forced_mask(fair) or any(card.face_down for card in fair.hand):
        return []
    orders = [_in_order(fair, kind, deck, order) for order in range(_ORDERS)]
    aims: list[Aim] = []
    if isinstance(kind, Death):
        for victims in orders[:_RAREST_SUIT]:
            aims += [_copying(victims[0], models[0]) for models in orders[_HIGHEST:]]
    else:
        aims = [Aim(_first(order, kind.targets), 0.0) for order in orders]
    found: list[Afterstate] = []
    tried = [usual.moves]
    for aim in aims:
        moves = aim.moves(move.code, move.index, len(fair.hand))
        if not moves or moves in tried:
            continue
        tried.append(moves)
        trial = trial_copy(fair)
        for each in moves:
            apply(trial, each)
        aimed = Afterstate(move, kind, trial, usual.outlook, usual.forecast)
        aimed.moves, aimed.lost, aimed.open, aimed.changes_deck = moves, usual.lost, EFFECT, True
        aimed.lasting = _guessed_gain(fair.hand, kind, aim, deck)
        aimed.value = usual.value - usual.lasting + aimed.lasting
        found.append(aimed)
    return found


def _in_order(fair: State, kind: ConsumableKind, deck: DeckWorth, order: i64) -> vec[i64]:
    """Hand positions, the first choice first. Cards that the change would leave alone are left out."""
    ranked = rising_order(vec[i64]([_key(card, deck, order) for card in fair.hand]))
    if isinstance(kind, ChangesSuit):
        return vec[i64]([position for position in ranked if fair.hand[position].suit != kind.becomes])
    return ranked


def _key(card: Card, deck: DeckWorth, order: i64) -> i64:
    extras = i64(card.enhancement != 0) + i64(card.edition != 0) + i64(card.seal != 0)
    if order == _MOST_ENHANCED:
        return -1000 * extras - card.rank
    key = card.rank
    if order == _RAREST_RANK:
        key += 16 * i64(deck.rank_counts[card.rank])
    elif order == _RAREST_SUIT:
        key += 16 * i64(deck.suit_counts[card.suit])
    elif order == _BELOW_COMMONEST_RANK:
        key = -key - 16 * i64(deck.rank_counts[2 if card.rank == ACE else card.rank + 1])
    elif order == _HIGHEST:
        key = -key
    elif order == _COMMONEST_RANK:
        key = -key - 16 * i64(deck.rank_counts[card.rank])
    return key + 100_000 * extras


def _first(positions: vec[i64], count: i64) -> i64:
    mask: i64 = 0
    for position in positions[:count]:
        mask |= 1 << position
    return mask


def _copying(victim: i64, model: i64) -> Aim:
    return Aim(0 if victim == model else 1 << victim | 1 << model, 0.0, victim)


def _guessed_gain(hand: vec[Card], kind: ConsumableKind, aim: Aim, deck: DeckWorth) -> float:
    if aim.victim >= 0:
        model = cards_at(hand, aim.targets & ~(1 << aim.victim))[0]
        return deck.worth(model) - deck.worth(hand[aim.victim])
    gain = 0.0
    for card in cards_at(hand, aim.targets):
        gain += deck.aim(kind, vec[Card]([card]), 0).gain
    return gain
