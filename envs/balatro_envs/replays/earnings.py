"""What the game's screens say about money, and a view does not: each blind's reward, and a payout's parts."""

from typing import Any

from balatro_engine import Game
from balatro_engine.core.state import BOSS, State
from balatro_engine.game import state_of
from balatro_engine.rules.antes import blind_kind, blind_target
from balatro_engine.rules.rounds import blind_reward, interest_on, target_met

Json = dict[str, Any]


def blinds_on_offer(view: Json) -> list[Json]:
    state = _state_of(view)
    return [{"target": blind_target(state, n), "reward": blind_reward(state, n)} for n in range(BOSS + 1)]


def payout_parts(view: Json) -> list[Json]:
    """Of a round that has just ended. A part's `source` is an item's key, or words."""
    state = _state_of(view)
    deck = state.settings.deck
    left_over = deck.round_bonus(state, 0)
    parts = [
        (blind_kind(state, state.blind).key, blind_reward(state, state.blind) if target_met(state) else 0),
        ("Hands left" if left_over == state.hands_left else "Hands and discards left", left_over),
        ("Interest", deck.round_bonus(state, interest_on(state, state.money)) - left_over),
        *((joker.kind.key, joker.rules.payout(joker, state)) for joker in state.jokers if not joker.debuff),
    ]
    # Two things have left no trace by now: tags that have paid, and a joker that the boss kept from paying.
    rest = view["payout"] - sum(dollars for _, dollars in parts)
    parts.append(("tag_investment" if rest > 0 else state.boss.key, rest))
    return [{"source": source, "dollars": dollars} for source, dollars in parts if dollars]


def _state_of(view: Json) -> State:
    # `from_view` would fill in what a recording lacks, and these figures would then be wrong.
    if not {"deck", "stake", "ante", "boss", "blind"} <= view.keys():
        raise LookupError("the view is not whole")
    return state_of(Game.from_view(view))
