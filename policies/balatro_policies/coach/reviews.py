"""Accounts for a run move by move: each change in the chance to win is error, luck or a remainder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

from balatro_engine import Action, Game
from balatro_envs.replays.format import Run
from balatro_envs.replays.scenes import ante_of
from balatro_envs.replays.words import move_in_words
from balatro_policies.afterstate_policy import AfterstatePolicy
from balatro_policies.coach.advice import Move, in_words
from balatro_policies.coach.expert import DEFAULT_AGENT, AgentOrName, coaching_agent
from balatro_policies.coach.positions import follow
from balatro_policies.coach.prices import DECIMALS
from balatro_policies.coach.verdicts import Verdict, judge

_ROWS = ("jokers", "consumables", "shop", "vouchers", "packs", "pack_cards")


@dataclass(frozen=True)
class MoveReview:
    """`win_chance - cost + luck + remainder` is the chance before the next move, or else the result."""

    number: int  # From 1, as in `Run.steps`.
    ante: int
    move: Move
    words: str
    win_chance: float | None  # Before the move, if the network can tell.
    choice: list[Move]  # The coach's own.
    choice_words: str
    choice_why: str
    cost: float  # Judged before anything hidden shows.
    luck: float  # How much better the move then turned out.
    remainder: float
    remainder_why: str


class Totals(NamedTuple):
    first_chance: float
    cost: float
    luck: float
    remainder: float
    last_chance: float


def review(
    start: Game, moves: Iterable[Action | Move], agent: AgentOrName = DEFAULT_AGENT
) -> Iterator[MoveReview]:
    """Reviews the moves made from `start`, which is left as it was."""
    actions = [move if isinstance(move, Action) else Action.from_dict(move) for move in moves]
    positions = [start]
    for action in actions:
        positions.append(positions[-1].clone())
        positions[-1].step(action)
    return _reviews(coaching_agent(agent), positions, actions)


def review_run(run: Run, agent: AgentOrName = DEFAULT_AGENT) -> Iterator[MoveReview]:
    """Reviews a replay or a recording. If it cannot be followed to its end, a ValueError then says why."""
    coach, followed = coaching_agent(agent), follow(run)
    yield from _reviews(coach, followed.positions, followed.actions)
    if followed.problem is not None:
        raise ValueError(f"the run cannot be followed past move {len(followed.actions)}: {followed.problem}")


def worst_moves(reviews: Iterable[MoveReview], count: int = 3) -> list[MoveReview]:
    """The costliest first. A move that cost nothing is never among them."""
    return sorted((judged for judged in reviews if judged.cost > 0), key=lambda judged: -judged.cost)[:count]


def totals(reviews: Sequence[MoveReview]) -> Totals | None:
    """None if no move has a chance to win."""
    first = next((judged.win_chance for judged in reviews if judged.win_chance is not None), None)
    if first is None:
        return None
    cost, luck, remainder = (
        _rounded(sum(getattr(judged, part) for judged in reviews)) for part in ("cost", "luck", "remainder")
    )
    return Totals(first, cost, luck, remainder, _rounded(first - cost + luck + remainder))


def _reviews(
    agent: AfterstatePolicy, positions: Sequence[Game], actions: Sequence[Action]
) -> Iterator[MoveReview]:
    verdicts = (judge(agent, position, action) for position, action in zip_longest(positions, actions))
    charges, chance = _Charges(), None
    for index, (action, (verdict, following)) in enumerate(zip(actions, pairwise(verdicts), strict=False)):
        assert verdict.choice is not None
        position, view = positions[index], positions[index].view()
        cost, charged_at = charges.charge(verdict, view, index + 1)
        # Where the network cannot tell, the account goes on from the last chance that it gave.
        chance = chance if verdict.win_chance is None else verdict.win_chance
        luck = remainder = 0.0
        if chance is not None and following.win_chance is not None:
            change = following.win_chance - chance
            luck = _rounded(change + verdict.shortfall) if verdict.lucky else 0.0
            remainder = _rounded(change + cost - luck)
        elif chance is not None:
            chance -= cost
        yield MoveReview(
            number=index + 1,
            ante=ante_of(view),
            move=action.to_dict(),
            words=move_in_words(action, view),
            win_chance=verdict.win_chance,
            choice=[move.to_dict() for move in verdict.choice.moves],
            choice_words=in_words(position.redeal(0), verdict.choice.moves),
            choice_why=verdict.why,
            cost=cost,
            luck=luck,
            remainder=remainder,
            remainder_why=_remainder_why(verdict, following, charged_at) if remainder else "",
        )


class _Charges:
    """Advice about an item stands for as long as the item is there, and passing it up is one error."""

    def __init__(self) -> None:
        self._standing: dict[tuple[int, str], tuple[float, int]] = {}

    def charge(self, verdict: Verdict, view: dict[str, Any], number: int) -> tuple[float, int | None]:
        """What is left to charge of the verdict's cost, and the move at which the rest was charged."""
        there = {view.get("ante_voucher"), *(card.get("key") for row in _ROWS for card in view.get(row, ()))}
        self._standing = {advice: paid for advice, paid in self._standing.items() if advice[1] in there}
        if not verdict.cost or verdict.choice is None or verdict.choice.item is None:
            return verdict.cost, None
        advice = verdict.choice.move().code, verdict.choice.item.key
        paid, paid_at = self._standing.get(advice, (0.0, None))
        if verdict.cost <= 2 * paid:
            return 0.0, paid_at
        # So much more is a new error, made while the old advice still stood.
        self._standing[advice] = paid or verdict.cost, paid_at or number
        return _rounded(verdict.cost - paid), paid_at


def _remainder_why(verdict: Verdict, following: Verdict, charged_at: int | None) -> str:
    if verdict.win_chance is None:
        return "The network could not judge the positions before this one."
    if charged_at is not None:
        return f"The same disagreement was charged at move {charged_at}."
    if verdict.clear_chance is None and following.clear_chance is not None:
        chance, clear = following.win_chance or 0.0, following.clear_chance
        beyond = f", and the shops after it are valued at {min(1.0, chance / clear):.0%}" if clear else ""
        return f"Played out, the next blind is beaten in {clear:.0%} of deals{beyond}. {following.why}"
    if verdict.shortfall < 0:
        return "The move is priced above the coach's choice."
    if verdict.shortfall > verdict.cost:
        return "The move and the coach's choice are too close to call."
    return "The coach's estimate changed with the new position."


def _rounded(share: float) -> float:
    return round(share, DECIMALS) + 0.0  # No -0.0.
