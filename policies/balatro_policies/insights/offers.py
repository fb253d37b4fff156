"""What taking each offer of a position would do to an agent's chance to win, by its own judgement."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from balatro_engine import Action, Game, catalogue
from balatro_envs.replays.words import row_of
from balatro_policies.agent import Agent, fair_move, win_chance_of

View = Mapping[str, Any]
_OFFERED = ("joker", "tarot", "planet", "spectral", "voucher", "tag")
GROUPS = {key: group for group in _OFFERED for key in catalogue.keys(group)}
_MOVING_ON = {"shop": "next_round", "pack": "skip_pack", "blind_select": "select_blind"}
_MOST_WAYS = 6  # To take one offer, such as a Tarot's targets or the joker to sell for it.


class Offer(NamedTuple):
    row: str  # The view's.
    key: str


class Chances(NamedTuple):
    moving_on: float
    taking: dict[Offer, float]  # In the best way that there is.


def offers_in(view: View) -> set[Offer]:
    if view["phase"] == "blind_select":
        return {_tag_of(view)} if view["blind"] != "Boss" else set()
    rows = {"shop": ("shop", "vouchers"), "pack": ("pack_cards",)}.get(view["phase"], ())
    return {Offer(row, item["key"]) for row in rows for item in view[row] if item["key"] in GROUPS}


def taken_by(move: Action, view: View) -> Offer | None:
    if move.type == "skip_blind":
        return _tag_of(view)
    if move.type not in ("buy", "pick") or move.area == "pack":
        return None
    row = row_of(move.to_dict())
    key = view[row][move.index]["key"]
    return Offer(row, key) if key in GROUPS else None


def _tag_of(view: View) -> Offer:
    return Offer("skip_tags", view["skip_tags"][view["blind"] == "Big"])


def chances_in(game: Game, agent: Agent, with_sales: bool = True) -> Chances | None:
    """None if the agent gives no chance to win here. An offer that it cannot take is left out."""
    view, seen = game.view(), game.redeal(0)
    options = agent.options(seen) if hasattr(agent, "options") else _tried(seen, agent)
    moving_on, taking = None, dict[Offer, float]()
    for moves, chance in options:
        if chance is None or (not with_sales and moves[0].type == "sell"):
            continue
        if moves[-1].type == _MOVING_ON[game.phase]:
            moving_on = chance
        elif offer := taken_by(moves[-1], view):
            taking[offer] = max(chance, taking.get(offer, 0.0))
    return None if moving_on is None else Chances(moving_on, taking)


def _tried(game: Game, agent: Agent) -> Iterator[tuple[list[Action], float | None]]:
    """For an agent that values only positions: each offer is taken on a copy, which then moves on."""
    view, legal = game.view(), game.legal_actions()
    move_on = Action.from_dict({"type": _MOVING_ON[game.phase]})
    sales = [move for move in legal if move.type == "sell" and move.area == "joker"]
    ways: dict[Offer, list[list[Action]]] = {}
    for move in legal:
        if offer := taken_by(move, view):
            ways.setdefault(offer, []).append([move])
    for sale in sales:
        (sold := game.clone()).step(sale)
        for move in sold.legal_actions():
            offer = taken_by(move, view)
            if offer and GROUPS[offer.key] == "joker" and move not in legal:
                ways.setdefault(offer, []).append([sale, move])
    for listed in [[[move_on]], *ways.values()]:
        for moves in listed[:: -(-len(listed) // _MOST_WAYS)]:
            trial = game.clone()
            for move in moves:
                if move.type != "select_blind":  # In a round, many agents give only the chance to beat it.
                    trial.step(move)
            if trial.phase == game.phase != "blind_select":
                trial.step(move_on)
            agent.reset(0)
            fair_move(agent, trial, 0)
            yield moves, win_chance_of(agent)
