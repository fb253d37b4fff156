"""`review`: a replay or recording, judged move by move."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_cluster.evaluation.runners import agent_at
from balatro_envs.replays.format import read_run
from balatro_rl.commands.advise import CoachingAgent, chance_in_words
from balatro_rl.commands.options import DEFAULT_OUT, Json, Out, fail_with

if TYPE_CHECKING:
    from balatro_policies.coach import MoveReview, Totals

_LISTED = 3
_LEAST_LISTED = 0.01


def review(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replay or a recording.")],
    agent: CoachingAgent = "trained",
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    run = read_run(file)

    from balatro_policies.coach import coaching_agent, review_run, totals, worst_moves

    coach = coaching_agent(agent_at(agent, out, None))
    reviews: list[MoveReview] = []
    problem = None
    try:
        for judged in review_run(run, coach):
            if not as_json:
                _print_move(judged, first=not reviews)
            reviews.append(judged)
    except ValueError as error:
        problem = f"{file}: {error}"
        if not reviews:
            raise ValueError(problem) from None
    worst, total = worst_moves(reviews), totals(reviews)
    if as_json:
        summary = {"worst": [judged.number for judged in worst], "totals": total and total._asdict()}
        print(json.dumps({"moves": [*map(asdict, reviews)], **summary}))
    else:
        _print_summary(reviews, worst, total)
    if problem is not None:
        fail_with(problem)


def _print_move(judged: "MoveReview", first: bool) -> None:
    """Each line is printed as soon as it is known, since a whole run takes a while."""
    if first:
        print("move  ante    win   cost    luck  remainder  made")
    cost = f"{100 * judged.cost:.1f}" if judged.cost else ""
    luck, remainder = (_points(share) if share else "" for share in (judged.luck, judged.remainder))
    unremarkable = judged.move == judged.choice[0] or judged.move["type"] in ("move", "sort")
    other = "" if unremarkable else f"  (coach: {judged.choice_words})"
    figures = f"{chance_in_words(judged.win_chance):>5}  {cost:>5}  {luck:>6}  {remainder:>9}"
    print(f"{judged.number:>4}  {judged.ante:>4}  {figures}  {judged.words}{other}", flush=True)


def _print_summary(reviews: "list[MoveReview]", worst: "list[MoveReview]", total: "Totals | None") -> None:
    print("\n`win` is the chance to win before the move. The other figures are in percentage points of it.")
    print("\nCostliest moves:" if worst else "\nNo move cost anything against the coach's choice.")
    for judged in worst:
        print(
            f"  Move {judged.number}, ante {judged.ante}: {judged.words} cost {100 * judged.cost:.1f}. "
            f"The coach would {judged.choice_words}. {judged.choice_why}"
        )
    _print_falls("Worst luck", [(judged.luck, judged, "") for judged in reviews])
    _print_falls("Other falls", [(judged.remainder, judged, judged.remainder_why) for judged in reviews])
    if total is not None:
        print(
            f"\nFrom {total.first_chance:.1%} to {total.last_chance:.1%}: errors {_points(-total.cost)}, "
            f"luck {_points(total.luck)}, remainder {_points(total.remainder)}."
        )


def _print_falls(title: str, changes: "list[tuple[float, MoveReview, str]]") -> None:
    falls = sorted((each for each in changes if each[0] <= -_LEAST_LISTED), key=lambda each: each[0])
    if falls:
        print(f"\n{title}:")
    for change, judged, why in falls[:_LISTED]:
        place = f"After move {judged.number}, ante {judged.ante} ({judged.words})"
        print(f"  {place}: {_points(change)}. {why}".rstrip())


def _points(share: float) -> str:
    return f"{100 * share + 0.0:+.1f}"
