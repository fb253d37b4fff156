"""`insights`: what an agent has learned."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from balatro_cluster.evaluation.contest import Terms
from balatro_cluster.evaluation.insights import Inquiry, KeptInsights
from balatro_cluster.evaluation.runners import agent_at
from balatro_engine.catalogue import name_of
from balatro_envs.files import write_atomically
from balatro_policies.insights.summary import Insights
from balatro_rl.commands.evaluate import Effort, Seeds, typed_seeds
from balatro_rl.commands.options import DEFAULT_OUT, Json, Out, Processes
from balatro_rl.evaluation_display import task_in_words
from balatro_rl.terminal import command_line, print_table, printable, progress_bar, say
from balatro_rl.web.pages import insights_page

_SHOWN = 5
_SECTIONS = {
    "jokers": ("joker",),
    "consumables": ("tarot", "planet", "spectral"),
    "vouchers": ("voucher",),
    "tags": ("tag",),
}


def insights(
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="As for `eval`. It must give a chance to win.")
    ],
    games: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="On all decks and stakes together. Default: 300.")
    ] = None,
    deck: Annotated[
        list[str] | None,
        typer.Option("--deck", metavar="DECK", help="One or several. Default: a saved policy's, else all."),
    ] = None,
    stake: Annotated[
        list[str] | None,
        typer.Option("--stake", metavar="STAKE", help="One or more. Default: a saved policy's, else gold."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page with pictures, which works offline.")
    ] = None,
    seeds: Seeds = "tuning",
    effort: Effort = None,
    workers: Processes = None,
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    if html is not None and html.is_dir():
        raise ValueError(f"--html names a file, and {html} is a folder")
    with redirect_stdout(sys.stderr):
        terms = Terms(deck=deck, stake=stake, effort=effort)
        inquiry = Inquiry(agent_at(agent, out, None), typed_seeds(seeds), terms, games)
        with progress_bar("playing", len(inquiry.deals)) as update:
            found = inquiry.run(workers, lambda done: update(done, "playing"))
    # Printed first, so that a folder that cannot be written does not cost the result.
    if as_json:
        print(found.model_dump_json(indent=2))
    else:
        _print(found)
        page = html or f"`{command_line('web', *(() if out == DEFAULT_OUT else ('--out', out)))}`"
        print("\nFor every item by ante, with pictures, see", printable(str(page)))
    if html is not None:
        write_atomically(html, insights_page(found))
    KeptInsights(out).keep(found)


def _print(found: Insights) -> None:
    task = task_in_words(found.goal, found.decks, found.stakes)
    say(f"{found.agent} won {found.wins:,} of {found.games:,} games: {task}")
    print("Worth is what an offer added to its chance to win, in points. One that was better refused adds 0.")
    for title, groups in _SECTIONS.items():
        sure = [(item.interval, item) for item in found.items if item.group in groups and item.interval]
        sure.sort(key=lambda each: -each[0][0])
        rows = [
            [name_of(item.key), item.offered, item.taken, f"{100 * item.worth:+.1f}", _span(interval)]
            for interval, item in sure[:_SHOWN]
        ]
        _print_section([f"the surest {title}", "offered", "taken", "worth", "95% interval"], rows)
    pairs = [
        [" and ".join(map(name_of, pair.keys)), pair.games, f"{100 * pair.bonus:+.1f}", _span(pair.interval)]
        for pair in found.pairs[:_SHOWN]
    ]
    _print_section(["worth more together", "games", "bonus", "95% interval"], pairs)
    endings = [[each.blind, each.played, each.lost] for each in found.endings[:_SHOWN]]
    _print_section(["lost to", "played", "lost"], endings)


def _span(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:+.1f} to {100 * interval[1]:+.1f}"


def _print_section(heading: list[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        print()
        print_table(heading, rows, left=heading[:1])
