"""Judges a run move by move: what each move cost against the agent's choice, and what luck did after it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from balatro_engine import Action, Game
from balatro_envs.replays.format import Run
from balatro_envs.replays.scenes import ante_of
from balatro_envs.replays.words import move_in_words
from balatro_policies.coach.advice import DECIMALS, Option, in_words, priced
from balatro_policies.coach.expert import Move, leading_options
from balatro_policies.coach.futures import THOROUGH, Futures
from balatro_policies.coach.positions import follow


@dataclass(frozen=True)
class MoveReview:
    """`cost` is judged before anything hidden shows. `luck` is how much better the move then turned out."""

    number: int  # From 1, as in `Run.steps`.
    ante: int
    move: Move
    words: str
    win_chance: float  # Before the move.
    choice: list[Move]  # The agent's own.
    choice_words: str
    cost: float
    luck: float


def review(start: Game, moves: Iterable[Action | Move]) -> Iterator[MoveReview]:
    """Reviews the moves made from `start`, which is left as it was."""
    actions = [move if isinstance(move, Action) else Action.from_dict(move) for move in moves]
    positions = [start]
    for action in actions:
        positions.append(positions[-1].clone())
        positions[-1].step(action)
    return _reviews(positions, actions)


def review_run(run: Run) -> Iterator[MoveReview]:
    """Reviews a replay or a recording. If it cannot be followed to its end, a ValueError then says why."""
    followed = follow(run)
    yield from _reviews(followed.positions, followed.actions)
    if followed.problem is not None:
        raise ValueError(f"the run cannot be followed past move {len(followed.actions)}: {followed.problem}")


def worst_moves(reviews: Iterable[MoveReview], count: int = 3) -> list[MoveReview]:
    """The costliest first. A move that cost nothing is never among them."""
    return sorted((judged for judged in reviews if judged.cost > 0), key=lambda judged: -judged.cost)[:count]


def _reviews(positions: Sequence[Game], actions: Sequence[Action]) -> Iterator[MoveReview]:
    if not actions:
        return
    futures = Futures(positions[0], THOROUGH)
    choice = _choice(futures)
    for number, (action, (before, after)) in enumerate(zip(actions, pairwise(positions), strict=True), 1):
        move, view = action.to_dict(), before.view()
        agrees = move == choice.moves[0]
        # A reordering can be undone, so any harm is charged to the move that follows it.
        expected = (
            choice if agrees or action.type in ("move", "sort") else priced(futures, [move], choice)
        ).win_chance
        lucky = futures.involve_luck([move])
        futures = Futures(after, THOROUGH)
        if agrees and len(choice.moves) > 1:
            rest = choice.moves[1:]  # The agent keeps to its plan.
            following = replace(choice, moves=rest, words=in_words(futures.position, rest))
        else:
            following = _choice(futures)
        yield MoveReview(
            number=number,
            ante=ante_of(view),
            move=move,
            words=move_in_words(move, view),
            win_chance=choice.win_chance,
            choice=choice.moves,
            choice_words=choice.words,
            cost=round(max(0.0, choice.win_chance - expected), DECIMALS),
            luck=round(following.win_chance - expected, DECIMALS) if lucky else 0.0,
        )
        choice = following


def _choice(futures: Futures) -> Option:
    if futures.position.over:
        return Option([], "", float(futures.position.won), None)
    return priced(futures, leading_options(futures.position)[0])
