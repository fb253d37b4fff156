"""The best moves in a position, each with its estimates and the reason for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from balatro_engine import Action, Game
from balatro_engine.actions import SELECT_BLIND
from balatro_envs.replays.words import plan_in_words
from balatro_policies.coach.expert import (
    DEFAULT_AGENT,
    LEAST_WORTH,
    SURE,
    AgentOrName,
    coaching_agent,
    is_familiar,
    predicts_antes,
    shortlist,
)
from balatro_policies.coach.futures import Futures
from balatro_policies.coach.prices import DECIMALS, LEAST_LEADS, Price
from balatro_policies.coach.reasons import why

Move = dict[str, Any]
Ranking = Literal["win_chance", "clear_chance", "furthest_ante", "worth"]

_DECISIONS = 600  # About two CPU-seconds, since a player is waiting.


@dataclass(frozen=True)
class Option:
    """An estimate that cannot be made is None."""

    moves: list[Move]  # The last is the point of it; any before it reorder cards or sell to make room.
    words: str
    win_chance: float | None
    clear_chance: float | None  # Of beating the blind, if the moves start a round or are made in one.
    furthest_ante: float | None
    worth: float  # The agent's own score, against its choice.
    too_close_to_call: bool  # Between this option and the first.
    why: str


@dataclass(frozen=True)
class Advice:
    win_chance: float | None
    options: list[Option]  # Best first, and none once the game is over.
    ranked_by: Ranking = "win_chance"


def advise(game: Game, agent: AgentOrName = DEFAULT_AGENT) -> Advice:
    """It depends only on what the player sees, and leaves the game as it was."""
    coach = coaching_agent(agent)
    if game.over:
        return Advice(float(game.won), [])
    position = game.redeal(0)
    listed = shortlist(coach, position, coach.settings.effort, coach.simulations)
    prices = [Price(candidate.moves) for candidate in listed.candidates]
    Futures(coach, position, _DECISIONS, predicts_antes(coach)).settle(prices)
    ranking = _ranking(position, prices[0])
    first, *_ = order = _order(position, prices, ranking)

    def option(at: int) -> Option:
        price = prices[at]
        in_round = position.phase == "selecting_hand" or price.moves[-1].code == SELECT_BLIND
        ahead = listed.worths[first] - listed.worths[at]
        return Option(
            moves=[move.to_dict() for move in price.moves],
            words=in_words(position, price.moves),
            win_chance=win_chance(position, price),
            clear_chance=price.mean("clear_chance") if in_round else None,
            furthest_ante=price.mean("furthest_ante"),
            worth=round(listed.worths[at], DECIMALS) + 0.0,
            too_close_to_call=at != first and not _is_behind(position, price, prices[first], ranking, ahead),
            why=why(position, listed.candidates[at], price),
        )

    options = [option(at) for at in order]
    return Advice(options[0].win_chance, options, ranking)


def win_chance(position: Game, price: Price) -> float | None:
    if position.won:
        return 1.0
    return price.mean("win_chance") if is_familiar(position) else None


def _ranking(position: Game, choice: Price) -> Ranking:
    """The first figure that still has something to tell."""
    win, clear = win_chance(position, choice), choice.mean("clear_chance")
    if win is not None and win < SURE:
        return "win_chance"
    if choice.mean("furthest_ante") is not None:
        return "furthest_ante"
    return "clear_chance" if clear is not None and clear < SURE else "worth"


def _order(position: Game, prices: list[Price], ranking: Ranking) -> list[int]:
    places = range(len(prices))
    if ranking == "worth":
        return list(places)
    highest = sorted(places, key=lambda at: -(prices[at].mean(ranking) or 0))
    risky = [at for at in highest if ranking == "furthest_ante" and _risks_the_win(position, prices[at])]
    highest = [at for at in highest if at not in risky]
    # The highest of several noisy estimates is too high, so the agent's order gives way only beyond doubt.
    first = next((at for at in highest if prices[at].beats(prices[0], ranking)), 0)
    beaten = [at for at in highest if prices[first].beats(prices[at], ranking)] + risky
    return [first, *(at for at in places if at != first and at not in beaten), *beaten]


def _is_behind(position: Game, price: Price, first: Price, ranking: Ranking, worth_behind: float) -> bool:
    """By the estimates beyond doubt, or by the agent's own score where they do not say otherwise."""
    # A hand pays less than the agent's scores can resolve, but the playouts show that one is wasted.
    wastes_a_hand = position.phase == "selecting_hand" and first.beats(price, "hands_left")
    scored_lower = worth_behind >= LEAST_WORTH or (worth_behind > 0 and wastes_a_hand)
    if ranking == "worth":
        return scored_lower
    if first.beats(price, ranking) or (ranking == "furthest_ante" and _risks_the_win(position, price)):
        return True
    return scored_lower and price.lead_over(first, ranking)[0] < LEAST_LEADS[ranking]


def _risks_the_win(position: Game, price: Price) -> bool:
    return (win_chance(position, price) or 0) < SURE


def in_words(position: Game, moves: Sequence[Action]) -> str:
    """Spells out each reordering too, so that a player can follow it."""
    return "; then ".join(plan_in_words(moves, position.clone()))
