"""Thinks over one position of a review, for longer than the agent does when it plays."""

from dataclasses import dataclass

from balatro_engine import Action, Game
from balatro_engine.actions import MOVE, SORT
from balatro_engine.lookahead.frozen.search.planner import MAX_EFFORT
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_policies.afterstate_policy import SIMULATIONS_A_MOVE, AfterstatePolicy
from balatro_policies.coach.advice import win_chance
from balatro_policies.coach.expert import is_familiar, shortlist
from balatro_policies.coach.futures import Futures
from balatro_policies.coach.prices import DECIMALS, Price
from balatro_policies.coach.reasons import why

_DECISIONS = 2000
_MORE_EFFORT, _MORE_SIMULATIONS = 4, 2
_SAFE = 0.95  # With a lower chance to beat the blind, rivals are played out too.
_RIVALS = 2
_LEAST_COST = 0.005


@dataclass(frozen=True)
class Verdict:
    win_chance: float | None
    clear_chance: float | None = None
    choice: Candidate | None = None
    why: str = ""
    shortfall: float = 0.0
    """How far the move that was made is priced below the choice."""
    cost: float = 0.0
    """That shortfall, if it is more than the luck of the futures could explain."""
    lucky: bool = False
    """Whether anything hidden shows after the move."""


def judge(agent: AfterstatePolicy, game: Game, made: Action | None) -> Verdict:
    if game.over:
        return Verdict(float(game.won))
    position, at_stake = game.redeal(0), is_familiar(game) and not game.won
    effort = min(MAX_EFFORT, _MORE_EFFORT * max(1, agent.settings.effort))
    simulations = _MORE_SIMULATIONS * max(SIMULATIONS_A_MOVE, agent.simulations)
    if not at_stake:
        effort, simulations = agent.settings.effort, 0
    choice, *rivals = shortlist(agent, position, effort, simulations).candidates
    best = Price(choice.moves)
    if not at_stake:
        return Verdict(win_chance(position, best), None, choice, why(position, choice, best))
    # A reordering can be undone, so any harm is charged to the move that follows it.
    free = made is None or made.code in (MOVE, SORT)
    own = best if made is None or free or made == choice.moves[0] else Price([made])
    futures = Futures(agent, position, _DECISIONS, predicts_antes=False)
    futures.settle([best] if own is best else [best, own])
    clear = best.mean("clear_chance")
    for rival in rivals[:_RIVALS] if clear is not None and clear < _SAFE else []:
        price = own if rival.moves == own.moves else _tried_while_ahead(futures, rival, best)
        if price.beats(best, "win_chance"):
            choice, best = rival, price
    shortfall, doubt = (0.0, 0.0) if free or made == choice.moves[0] else best.lead_over(own, "win_chance")
    chance = best.mean("win_chance")
    shortfall = min(round(shortfall, DECIMALS), chance or 0.0)
    return Verdict(
        win_chance=chance,
        clear_chance=best.mean("clear_chance"),
        choice=choice,
        why=why(position, choice, best),
        shortfall=shortfall,
        cost=shortfall if shortfall > doubt and shortfall >= _LEAST_COST else 0.0,
        lucky=made is not None and not free and futures.involve_luck([made]),
    )


def _tried_while_ahead(futures: Futures, rival: Candidate, best: Price) -> Price:
    price = Price(rival.moves)
    for count in futures.batches([price]):
        if count >= best.futures or price.lead_over(best, "win_chance")[0] <= 0:
            break
    return price
