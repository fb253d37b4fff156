"""Builds each page as one file, with its styles, scripts and data inside."""

import base64
import hashlib
import html
from collections.abc import Iterator, Sequence
from importlib import resources
from itertools import chain, islice
from pathlib import Path
from string import Template
from typing import Any

from pydantic_core import to_json

from balatro_engine import catalogue
from balatro_engine.core.settings import STAKE_NAMES
from balatro_envs.files import write_atomically
from balatro_envs.replays.format import Run
from balatro_envs.replays.scenes import glossary, story

_STYLES = ("base.css", "cards.css", "viewer.css")
_VIEWER = ("dom.js", "cards.js", "table.js", "panel.js", "charts.js", "viewer.js")
_PLAY = ("server.js", "play.js")


def viewer_page(title: str, shown: dict[str, Any] | None, agents: Sequence[str] | None = None) -> str:
    """With `agents`, the page is a server's, and can be played on."""
    scripts = _VIEWER + (() if agents is None else _PLAY)
    return _page(title, "viewer.html", scripts, {"story": shown, "agents": agents})


def home_page(agents: Sequence[str]) -> str:
    """It holds the viewer too, for the files that people open."""
    data = {"agents": agents, "decks": catalogue.keys("deck"), "stakes": STAKE_NAMES}
    return _page("Leaderboards", "home.html viewer.html", (*_VIEWER, *_PLAY, "home.js"), data)


def notice_page(message: str) -> str:
    return _page("Not found", "notice.html", ("dom.js",), {}, message=html.escape(message))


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
        write_atomically(path, viewer_page(run.header.seed, story(run, name)))
        yield path


def _page(title: str, bodies: str, scripts: Sequence[str], data: dict[str, Any], **fields: str) -> str:
    script = '"use strict";\n' + "".join(map(_asset, scripts))
    style = "".join(map(_asset, _STYLES))
    # With no "<" in it, the data cannot end its element.
    encoded = to_json(data | glossary(), inf_nan_mode="strings").decode().replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        title=html.escape(title),
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'",
        style=style,
        body=Template("".join(map(_asset, bodies.split()))).substitute(fields),
        data=encoded,
        script=script,
    )


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
