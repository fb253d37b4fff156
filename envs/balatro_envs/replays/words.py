"""Moves, cards and figures in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from balatro_engine import Action, Game, IllegalAction
from balatro_engine.catalogue import name_of
from balatro_engine.core.kinds import BY_KEY, ConsumableKind
from balatro_engine.core.settings import STAKE_NAMES

State = dict[str, Any]
# What a move raises when it does not fit the state that a file gives for it.
MISFITS = (LookupError, TypeError, AttributeError, ValueError, OverflowError)
DOES_NOT_FIT = "the move does not fit the state before it"

HAND_ORDER_WARNING = (
    "This line depends on the order of hand types, which varies between copies of the game "
    "(To Do List, the Orbital Tag or The Ox)."
)

_SUITS = {"S": "♠", "H": "♥", "C": "♣", "D": "♦"}
_STICKERS = ("eternal", "perishable", "rental")
ROWS = {
    "hand": "hand",
    "joker": "jokers",
    "consumable": "consumables",
    "shop": "shop",
    "voucher": "vouchers",
    "pack": "packs",
}
PLAIN_MOVES = {
    "select_blind": "select the blind",
    "skip_blind": "skip the blind",
    "reroll_boss": "reroll the boss",
    "cash_out": "cash out",
    "reroll": "reroll the shop",
    "skip_pack": "skip the rest of the pack",
    "next_round": "leave the shop",
    "restart_run": "restart the run",
}


def move_in_words(move: Action | dict[str, Any], before: State) -> str:
    action = move.to_dict() if isinstance(move, Action) else move
    kind = action["type"]
    if kind in PLAIN_MOVES:
        return PLAIN_MOVES[kind]
    if kind in ("play", "discard"):
        return f"{kind} {_selection(action, before)}"
    if kind == "sort":
        return f"sort the hand by {action['by']}"
    if kind == "move":
        field = ROWS[action["area"]]
        return f"reorder the {field}: {', '.join(_cards_at(before, field, action['order']))}"
    field = row_of(action)
    verb = "buy and use" if action.get("use") else kind
    told = f"{verb} {_cards_at(before, field, [action['index']])[0]}"
    item = BY_KEY.get(before[field][action["index"]].get("key")) if field in before else None
    ignores_cards = isinstance(item, ConsumableKind) and not item.targets
    return f"{told} on {_selection(action, before)}" if action.get("cards") and not ignores_cards else told


def row_of(action: dict[str, Any]) -> str:
    """The field of a view that a move's `index` counts in."""
    return {"use": "consumables", "pick": "pack_cards"}.get(action["type"]) or ROWS[action["area"]]


def _selection(action: dict[str, Any], before: State) -> str:
    return " ".join(_cards_at(before, "hand", action.get("cards", ())))


def moves_in_words(moves: Sequence[dict[str, Any]], before: State) -> str:
    """Moves in a row, of which all but the last only reorder cards or make room."""
    state, told = dict(before), []
    for move in moves:
        if move["type"] == "move":
            field = ROWS[move["area"]]
            told.append(f"reorder the {field}")
            state[field] = [state[field][index] for index in move["order"]]
            continue
        told.append(move_in_words(move, state))
        if move["type"] == "sell":
            field = ROWS[move["area"]]
            state[field] = [card for index, card in enumerate(state[field]) if index != move["index"]]
    return ", then ".join(told)


def plan_in_words(moves: Iterable[Action | dict[str, Any]], game: Game) -> Iterator[str]:
    """Each move, in the position that those before it leave. It makes them in `game`."""
    for move in moves:
        yield move_in_words(move, game.view())
        with suppress(IllegalAction):  # Luck can spoil a plan in a copy, and not in the game.
            game.step(move)


def card_in_words(card: dict[str, Any], stickers: bool = False) -> str:
    key = card.get("key") or ""
    if card.get("enhancement") == "m_stone":
        face = "Stone"
    elif len(key) == 3 and key[0] in _SUITS:
        face = key[2].replace("T", "10") + _SUITS[key[0]]
    else:
        face = name_of(key) if key else "face-down card"
    traits: list[Any] = [
        card.get("edition"),
        card.get("enhancement") and face != "Stone" and card["enhancement"].removeprefix("m_"),
        card.get("seal") and f"{card['seal'].lower()} seal",
        *(name for name in _STICKERS if stickers and card.get(name, False) is not False),
    ]
    return f"{face} ({', '.join(filter(None, traits))})" if any(traits) else face


def number(score: float | str) -> str:
    if isinstance(score, str):
        return score
    return f"{score:,.0f}" if abs(score) < 1e15 else f"{score:.3e}"


def stake_name(stake: int) -> str:
    return f"{STAKE_NAMES[stake - 1]} Stake" if 1 <= stake <= len(STAKE_NAMES) else f"stake {stake}"


def setting_in_words(deck: str, stake: int) -> str:
    return f"{name_of(deck)}, {stake_name(stake)}"


def _cards_at(state: State, field: str, places: Sequence[int]) -> list[str]:
    """Adds the place where the name alone would not find the card."""
    if field not in state:
        return [f"#{at + 1}" for at in places]
    names = [card_in_words(card, stickers=True) for card in state[field]]
    counts = Counter(names)
    return [
        f"{names[at]} #{at + 1}" if state[field][at].get("face_down") or counts[names[at]] > 1 else names[at]
        for at in places
    ]


def is_won(goal: str, last: State) -> bool:
    """By a run's last position, since its header could have been edited."""
    return last.get("phase") == "round_eval" if goal == "first_blind" else last.get("won") is True


def blind_name(state: State) -> str:
    return name_of(state["boss"]) if state["blind"] == "Boss" else f"{state['blind']} Blind"
