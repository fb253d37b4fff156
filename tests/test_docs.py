"""The manual's Python examples run, and its links lead somewhere."""

import importlib
import re
import shutil
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer

from balatro_cluster.workers.processes import child_workers
from balatro_rl.cli import build_app
from tests.own_modules import working_in
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [textwrap.dedent(code) for code in found]


def example_files(page):
    """A block whose first line is a comment such as `# my_agent.py` is a file for the page's examples."""
    found = (code for language in ("python", "py", "yaml") for code in blocks(page, language))
    return {name[1]: code for code in found if (name := re.match(r"# ([\w-]+\.(?:py|yaml))\n", code))}


EXAMPLES = [
    pytest.param(code, page, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(blocks(page, "python"), 1)
]


@pytest.mark.parametrize(("code", "page"), EXAMPLES)
def test_an_example_runs(code, page, tmp_path):
    for run in re.findall(r'"(runs/[\w-]+)"', code):
        (tmp_path / run).mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "tests/samples/policy-1.safetensors", tmp_path / run / "best.safetensors")
    with working_in(tmp_path, example_files(page)), ExitStack() as stack:
        if "tcp://" in code:
            # A worker of the test's own takes the address's place. A gateway speaks the same protocol.
            (worker,) = stack.enter_context(child_workers(1, None))
            code = re.sub(r"tcp://[\w.]+:\d+", worker.address, code)
        exec(compile(code, "the example", "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], target


def test_the_promised_names_are_the_exported_ones_and_all_that_the_examples_import():
    rows = re.findall(
        r"^\| `(balatro_[\w.]+)` \| (.*) \|$", (ROOT / "docs/compatibility.md").read_text(), re.M
    )
    promised = {module: set(re.findall(r"\w+", names)) for module, names in rows}
    for name, names in promised.items():
        module = importlib.import_module(name)
        assert all(hasattr(module, each) for each in names), name
        assert names == set(getattr(module, "__all__", names)), name
    sources = [
        path
        for folder in ("envs", "policies", "cluster", "balatro_rl")
        for path in (ROOT / folder).rglob("*.py")
    ]
    exporting = [path for path in sources if b"\n__all__" in path.read_bytes()]
    assert set(exporting) <= {Path(importlib.import_module(name).__file__).resolve() for name in promised}
    for example in EXAMPLES:
        for module, names in re.findall(r"^from (balatro_\S+) import (.*)", example.values[0], re.M):
            assert set(names.split(", ")) <= promised.get(module, set()), example.id


def test_every_option_is_in_the_manual():
    def options(command):
        yield from (name for p in command.params if not getattr(p, "hidden", False) for name in p.opts)
        for inner in getattr(command, "commands", {}).values():
            yield from options(inner)

    manual = set(re.findall(r"--[\w-]+", "".join(page.read_text(encoding="utf-8") for page in PAGES)))
    listed = {name for name in options(typer.main.get_command(build_app())) if name.startswith("--")}
    assert listed - manual <= {"--version"} and "--effort" in listed


def test_the_joker_in_the_guide_is_the_real_definition():
    (code,) = blocks(ROOT / "docs/contributing.md", "py")
    assert code in (ROOT / "envs/balatro_engine/content/jokers_counting.py").read_text(encoding="utf-8")
