"""`review`: a replay or recording, judged move by move."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_rl.commands.options import Json
from balatro_rl.terminal import printable

if TYPE_CHECKING:
    from balatro_policies.coach import MoveReview


def review(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replay or a recording.")],
    as_json: Json = False,
) -> None:
    """Judge each move of a run: the chance to win, what the move cost, and what was luck."""
    from balatro_envs.replays.format import read_run

    run = read_run(file)

    from balatro_policies.coach import review_run, worst_moves

    reviews: list[MoveReview] = []
    problem = None
    try:
        for judged in review_run(run):
            if not as_json:
                _print_move(judged, first=not reviews)
            reviews.append(judged)
    except ValueError as error:
        problem = f"{file}: {error}"
        if not reviews:
            raise ValueError(problem) from None
    worst = worst_moves(reviews)
    if as_json:
        print(json.dumps({"moves": [*map(asdict, reviews)], "worst": [judged.number for judged in worst]}))
    else:
        _print_summary(reviews, worst)
    if problem is not None:
        print("error:", printable(problem), file=sys.stderr)
        raise typer.Exit(1)


def _print_move(judged: "MoveReview", first: bool) -> None:
    """Each line is printed as soon as it is known, since a whole run takes a while."""
    if first:
        print("move  ante   win   cost    luck  made")
    cost = f"{100 * judged.cost:.1f}" if judged.cost else ""
    luck = f"{100 * judged.luck:+.1f}" if judged.luck else ""
    unremarkable = judged.move == judged.choice[0] or judged.move["type"] in ("move", "sort")
    other = "" if unremarkable else f"  (agent: {judged.choice_words})"
    figures = f"{judged.number:>4}  {judged.ante:>4}  {judged.win_chance:>4.0%}  {cost:>5}  {luck:>6}"
    print(f"{figures}  {judged.words}{other}", flush=True)


def _print_summary(reviews: "list[MoveReview]", worst: "list[MoveReview]") -> None:
    print("\n`win` is the chance to win before the move. `cost` and `luck` are in percentage points of it.")
    print("\nCostliest moves:" if worst else "\nNo move cost anything against the agent's choice.")
    for judged in worst:
        print(
            f"  Move {judged.number}, ante {judged.ante}: {judged.words} cost {100 * judged.cost:.1f}. "
            f"The agent would {judged.choice_words}."
        )
    unlucky = sorted((judged for judged in reviews if judged.luck < 0), key=lambda judged: judged.luck)[:3]
    if unlucky:
        print("\nWorst luck:")
    for judged in unlucky:
        print(f"  After move {judged.number}, ante {judged.ante} ({judged.words}): {100 * judged.luck:+.1f}.")
    cost, luck = sum(judged.cost for judged in reviews), sum(judged.luck for judged in reviews)
    print(f"\nIn all, errors cost {100 * cost:.1f} points, and luck gave {100 * luck:+.1f}.")
