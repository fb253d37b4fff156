"""Says what a move does, in figures from the engine, from look-ahead's forecast and from the playouts."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import fmean, median

from balatro_engine import HAND_NAMES, Game
from balatro_engine.actions import CASH_OUT, NEXT_ROUND, PLAY, SELECT_BLIND, SELL, SKIP_BLIND
from balatro_engine.catalogue import describe
from balatro_engine.core.cards import SUIT_NAMES, suit_bit
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import ConsumableKind, Kind
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.state import BOSS, State
from balatro_engine.game import state_of
from balatro_engine.lookahead.frozen.search.afterstates import Afterstate
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.rules.antes import blind_kind, blind_target
from balatro_engine.rules.rounds import interest_on
from balatro_envs.replays.words import number
from balatro_policies.coach.prices import Price

_LEAST_CHANGE = 0.01  # Of a score's logarithm.
_LARGEST_LOG = 700.0
_MOST_PARTNERS = 3


def why(position: Game, candidate: Candidate, price: Price) -> str:
    state = state_of(position)
    if candidate.move().code == CASH_OUT:
        return f"The round pays ${state.payout}."
    if position.phase == "selecting_hand":
        facts = [*_in_round(state, candidate, price), *_hands_to_spare(price)]
    else:
        assert isinstance(candidate, Afterstate)
        facts = [*_scores(state, candidate), *_money(state, candidate), *_item(state, candidate)]
    return " ".join(filter(None, facts))


def _in_round(state: State, candidate: Candidate, price: Price) -> Iterator[str]:
    short = state.target - state.chips
    needed = f"{number(short)} are still needed" if short > 0 else "the target is already met"
    if candidate.move().code == PLAY:
        yield f"{HAND_NAMES[candidate.hand]} scores about {number(candidate.score)}, and {needed}."
        return
    if candidate.item is not None and candidate.move().code != SELL:
        yield _rule(candidate.item)
    played = [outcome for outcome in price.outcomes.values() if outcome.next_hand != NO_HAND]
    if not played:
        yield f"It takes no hand, and {needed}."
        return
    ((hand, count),) = Counter(outcome.next_hand for outcome in played).most_common(1)
    score = median(outcome.next_score for outcome in played if outcome.next_hand == hand)
    share = f"{count / len(price.outcomes):.0%} of deals"
    yield f"The next play is {HAND_NAMES[hand]} in {share}, for about {number(score)}, and {needed}."


def _hands_to_spare(price: Price) -> Iterator[str]:
    if left := [outcome.hands_left for outcome in price.outcomes.values() if outcome.clear_chance == 1]:
        yield f"A win leaves {fmean(left):.1f} hands."


def _scores(state: State, after: Afterstate) -> Iterator[str]:
    forecast, code = after.forecast, after.move().code
    changes = abs(after.now) >= _LEAST_CHANGE
    if not (changes or after.item is None or isinstance(after.item, JokerKind) or code == SKIP_BLIND):
        return
    direction = "up" if after.now > 0 else "down"
    before = f", {direction} from {_about(forecast.now - after.now)}" if changes else ""
    blind = state.blind + (code == SKIP_BLIND)
    needs = ""
    if blind != BOSS and code in (NEXT_ROUND, SELECT_BLIND, SKIP_BLIND):
        needs = f", and the {blind_kind(state, blind).name} needs {number(blind_target(state, blind))}"
    yield f"A round scores about {_about(forecast.now)}{before}{needs}."
    target = number(math.exp(min(forecast.boss_target, _LARGEST_LOG)))
    yield f"Against {state.boss.name}: {_about(forecast.against_boss)} of {target}."


def _about(log_score: float) -> str:
    return number(float(f"{math.exp(min(log_score, _LARGEST_LOG)):.3g}"))


def _money(state: State, after: Afterstate) -> Iterator[str]:
    money = state.money + int(after.dollars)
    before, interest = _interest(state, state.money), _interest(state, money)
    kept = f"It {'keeps' if money == state.money else 'leaves'} {'-' * (money < 0)}${abs(money):,}"
    if interest != before:
        change = "rises" if interest > before else "falls"
        yield f"{kept}, so interest {change} from ${before} to ${interest}."
    elif money != state.money or after.move().code == NEXT_ROUND:
        yield f"{kept}, for ${interest} of interest." if interest else f"{kept}."


def _interest(state: State, money: int) -> int:
    deck = state.settings.deck
    return deck.round_bonus(state, interest_on(state, money)) - deck.round_bonus(state, 0)


def _item(state: State, after: Afterstate) -> Iterator[str]:
    """What it works with, or else its rule where the score does not tell it."""
    if (item := after.item) is None:
        return
    sold = after.move().code == SELL
    if partners := list(_partners(state, item))[:_MOST_PARTNERS]:
        yield f"{item.name} {'worked' if sold else 'works'} with {', '.join(partners)}."
    elif abs(after.now) < _LEAST_CHANGE or after.move().code == SKIP_BLIND:
        yield _rule(item)


def _rule(item: Kind) -> str:
    return f"{item.name}: {rule}" if (rule := describe(item.key)) else ""


def _partners(state: State, item: Kind) -> Iterator[str]:
    hand = item.hand if isinstance(item, JokerKind | ConsumableKind) else NO_HAND
    suit, ranks = (item.suit, item.ranks) if isinstance(item, JokerKind) else (-1, 0)
    if hand != NO_HAND:
        yield f"{HAND_NAMES[hand]} ({state.plays[hand]} of {state.hands_played} hands played)"
    if suit >= 0:
        yield f"{sum(bool(card.suits & suit_bit(suit)) for card in state.deck)} {SUIT_NAMES[suit]}"
    if ranks:
        yield f"{sum(bool(card.rank_bit & ranks) for card in state.deck)} of {len(state.deck)} cards"
    for rules in dict.fromkeys(joker.rules for joker in state.jokers if joker.rules is not item):
        if rules.hand == hand != NO_HAND or rules.suit == suit >= 0 or rules.ranks & ranks:
            yield rules.name
