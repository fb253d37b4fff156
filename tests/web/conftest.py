import itertools
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from balatro_cluster.sessions.kept_games import KeptGame, KeptGames
from balatro_cluster.sessions.session import Header
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_engine import Game
from balatro_envs import EnvSettings
from balatro_envs.replays.format import write_run
from balatro_envs.seeds import seed_list
from balatro_policies.baselines import SearchAgent
from balatro_policies.play import play
from tests.support import require_program
from tests.web.browsing import PATIENCE_MS
from tests.web.requesting import client_of

_GAMES = itertools.count()


@pytest.fixture(scope="session")
def won_run(tmp_path_factory):
    """A runs folder whose leaderboard has one whole run won by `search`, and that replay."""
    out = tmp_path_factory.mktemp("runs")
    leaderboard = Leaderboard(open_store(out))
    for seed in seed_list("tuning", 40):
        game = play(SearchAgent(effort=1), seed, EnvSettings())
        had_doubts = len({note["value"] for note in game.notes if "value" in note}) > 2
        if had_doubts and leaderboard.submit_episodes([game], "search"):
            return out, leaderboard.replay(leaderboard.entries()[0])
    pytest.fail("search won no run")


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def serve(*options):
        """The real command, on a free port of loopback. Yields its URL."""
        command = [sys.executable, "-m", "balatro_rl", "web", "--port", "0", *map(str, options)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().split()[1].partition("?")[0]
            finally:
                server.terminate()

    return serve


@pytest.fixture(scope="session")
def site(serving, won_run):
    with serving("--out", won_run[0]) as url:
        yield url


@pytest.fixture(scope="package")
def browser():
    program = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def _page(browser, **options):
    """A script's error fails the test, as does any error in the console but a refused request."""
    errors = []

    def note(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            errors.append(message.text)

    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(permissions=permissions, reduced_motion="reduce", **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note)
        context.on("weberror", lambda error: errors.append(error.error.stack))
        yield context.new_page()
    assert errors == []


@pytest.fixture
def page(browser):
    with _page(browser) as page:
        yield page


@pytest.fixture
def phone(browser):
    with _page(browser, viewport={"width": 390, "height": 720}, has_touch=True, is_mobile=True) as page:
        yield page


@pytest.fixture
def sit_down(site, won_run):
    """Opens a game to play by hand: from a seed, or from the fields of a view, and after some moves."""

    def open_game(page, *moves, seed=None, **view):
        header = Header.of({"seed": seed}, Game(seed)) if seed else Header.starting_at(Game.from_view(view))
        name = f"game-{next(_GAMES)}"
        header.at = len(moves)
        KeptGames(won_run[0] / "web/games").keep(KeptGame(session=name, header=header, moves=list(moves)))
        page.goto(f"{site}play?session={name}")
        page.wait_for_selector("#table .tray")

    return open_game


@pytest.fixture
def export(cli, page, tmp_path):
    def open_offline(run):
        write_run(run, tmp_path / "run.jsonl")
        assert cli("replays", "export", tmp_path / "run.jsonl", "--html", tmp_path / "run.html").status == 0
        page.context.set_offline(True)
        page.goto((tmp_path / "run.html").as_uri())

    return open_offline


@pytest.fixture
def api(tmp_path):
    return client_of(tmp_path)
