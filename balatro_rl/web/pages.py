"""Builds each page as one file, with its styles, scripts and data inside."""

import base64
import hashlib
import html
from collections.abc import Iterator
from importlib import resources
from itertools import chain, islice
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from pydantic_core import to_json

from balatro_engine import catalogue
from balatro_engine.core.settings import STAKE_NAMES
from balatro_envs.files import write_atomically
from balatro_envs.replays.format import MAX_UNPACKED_BYTES, Run
from balatro_envs.replays.glossary import glossary
from balatro_envs.replays.scenes import story
from balatro_policies.insights.summary import Insights
from balatro_rl.evaluation_display import task_in_words

_ASSETS = resources.files(__package__) / "assets"
# Only `start.js` does anything as a page loads, and `narrow.css` overrides the other styles.
_LAST = ("start", "narrow")


class _Layout(NamedTuple):
    """A page's body, and the folders of assets whose scripts and styles it holds."""

    body: str
    folders: tuple[str, ...]
    files: tuple[str, ...] = ()  # From other folders.


_VIEWER = _Layout("viewer/viewer.html", ("common", "viewer"))
_SERVED_VIEWER = _Layout("viewer/viewer.html", ("common", "served", "viewer", "play"))
_HOME = _Layout("home/home.html", ("common", "served", "home"))
_INSIGHTS = _Layout(
    "insights/insights.html",
    ("common", "insights"),
    ("viewer/cards.js", "viewer/emblems.js", "viewer/cards.css"),
)
_NOTICE = _Layout("common/notice.html", ("common",))


def served_viewer(title: str, **data: Any) -> str:
    """Unlike an exported one, it can be played on."""
    return _page(title, _SERVED_VIEWER, largest_file=MAX_UNPACKED_BYTES, **data)


def home_page() -> str:
    choices = {"decks": catalogue.keys("deck"), "stakes": STAKE_NAMES}
    return _page("Leaderboards", _HOME, largest_file=MAX_UNPACKED_BYTES, **choices)


def insights_page(insights: Insights) -> str:
    task = task_in_words(insights.goal, insights.decks, insights.stakes)
    return _page(f"Insights of {insights.agent}", _INSIGHTS, insights=insights, task=task)


def notice_page(message: str) -> str:
    return _page("Not found", _NOTICE, message=message)


def export_pages(runs: Iterator[tuple[str, Run]], target: Path) -> Iterator[Path]:
    """One run goes to the file `target`. Several go into it as a folder, each named after its file."""
    first = list(islice(runs, 2))
    as_folder = len(first) > 1 or target.is_dir()
    if as_folder and not target.is_dir() and (target.suffix == ".html" or target.exists()):
        raise ValueError(f"there are several replays, so --html must name a folder, not {target}")
    taken: set[Path] = set()
    for name, run in chain(first, runs):
        stem = Path(name).name.removesuffix(".gz").removesuffix(".jsonl")
        path = target / f"{stem}.html" if as_folder else target
        if path in taken:
            path = path.with_stem(f"{stem}-{len(taken) + 1}")
        if path.resolve() == Path(name).resolve():
            raise ValueError(f"--html would overwrite the replay {name}")
        taken.add(path)
        write_atomically(path, _page(run.header.seed, _VIEWER, story=story(run, name)))
        yield path


def _page(title: str, layout: _Layout, **data: Any) -> str:
    script = '"use strict";\n' + _joined(layout, ".js")
    style = _joined(layout, ".css")
    # With no "<" in it, the data cannot end its element.
    encoded = to_json(data | glossary(), inf_nan_mode="strings").decode().replace("<", "\\u003c")
    return Template(_asset("common/page.html")).substitute(
        title=html.escape(title),
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'",
        style=style,
        body=Template(_asset(layout.body)).substitute(message=html.escape(data.get("message", ""))),
        data=encoded,
        script=script,
    )


def _joined(layout: _Layout, suffix: str) -> str:
    files = [
        f"{folder}/{file.name}"
        for folder in layout.folders
        for file in sorted((_ASSETS / folder).iterdir(), key=str)
    ]
    files.sort(key=lambda file: Path(file).stem in _LAST)
    return "".join(_asset(file) for file in (*layout.files, *files) if file.endswith(suffix))


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
