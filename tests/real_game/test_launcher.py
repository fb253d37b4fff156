"""The launcher, with a stand-in `proton` that starts the stand-in game. Every path has spaces."""

import os
import shlex
import sys
from contextlib import nullcontext
from functools import partial

import psutil
import pytest

from balatro_cluster.real.driver import GameDriver
from balatro_cluster.real.launcher import Instance, Programs
from balatro_cluster.real.link import GameUnavailable
from balatro_cluster.real.settings import GameSettings
from balatro_cluster.real.steam import SAVES_IN_PREFIX
from tests.real_game.dealer import Dealer, EngineRules


@pytest.fixture
def launch(steam, open_link, tmp_path, cleanup):
    """Returns the instances, and a table for each."""

    def start(**options):
        settings, folder = GameSettings(**options), tmp_path / "real games"
        link = open_link(settings.transport)
        programs = Programs.find(settings)
        games = [Instance(folder / f"game-{n + 1}", programs, settings, link) for n in range(settings.count)]
        for game in games:
            cleanup.callback(game.close)
            game.start()
        return games, [GameDriver(game.name, link, folder, settings, game) for game in games]

    return start


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_instances_are_kept_apart_from_each_other_and_from_the_users_saves(
    transport, recorded, launch, steam, home
):
    before = contents(steam)
    instances, tables = launch(count=2, transport=transport)
    for moves, table in enumerate(tables, start=1):
        table.begin(recorded.config)
        for move in recorded.moves[:moves]:
            table.step(move)
    processes = [instance.process.pid for instance in instances]
    for instance in instances:
        instance.close()

    assert recorded.runs == [recorded.moves[:1], recorded.moves[:2]]
    assert contents(steam) == before
    assert not any(map(psutil.pid_exists, processes))
    folders = [instance.folder for instance in instances]
    for folder in folders:
        assert (folder / "Mods/RLBridge/lovely.toml").is_file()
        assert (folder / "prefix" / SAVES_IN_PREFIX / "settings.jkr").is_file()
    assert set((home / "wineserver.log").read_text().splitlines()) == {f"-k {f}/prefix/pfx" for f in folders}


@pytest.mark.parametrize(
    "fault, reason",
    [("crash", "exited with status 1"), ("hang", "silent for 3 s"), ("lock", "waiting for the lock 'stuck'")],
)
def test_a_game_that_fails_is_restarted_and_its_run_goes_on(recorded, launch, caplog, fault, reason):
    _, [table] = launch(hang_seconds=3 if fault != "crash" else 30)
    recorded.faults[3] = [fault]
    table.begin(recorded.config)
    for move in recorded.moves[:4]:
        table.step(move)

    assert recorded.runs[0] == recorded.moves[:3] and recorded.performed == recorded.moves[:4]
    assert reason in caplog.text


def test_a_move_that_always_crashes_the_game_is_reported(recorded, launch):
    _, [table] = launch()
    recorded.faults[1] = ["crash"] * 3
    table.begin(recorded.config)
    with pytest.raises(GameUnavailable, match=r"3 times at the same move: it crashed: .*a bug in the game"):
        table.step(recorded.moves[0])
    assert table.journal.actions == []


@pytest.mark.parametrize("jokers", [[], ["j_todo_list"]])
def test_a_run_is_brought_back_only_if_it_plays_the_same(serve, launch, jokers):
    """A relaunched game may walk its table of hands in another order, which To Do List draws from."""
    dealer = serve(Dealer(partial(EngineRules, scenario={"jokers": jokers})))
    _, [table] = launch()
    table.begin({"seed": "AAAAAAAA"})
    table.step({"type": "select_blind"})
    dealer.hand_order, dealer.faults[2] = [*dealer.hand_order[3:], *dealer.hand_order[:3]], ["crash"]

    differs = pytest.raises(GameUnavailable, match=r"now play differently \(jokers\[0\].target\)")
    with differs if jokers else nullcontext():
        table.step({"type": "discard", "cards": [0]})
    assert len(table.journal.actions) == (1 if jokers else 2)


def test_a_bloated_game_is_restarted_between_runs(recorded, launch, caplog):
    [instance], [table] = launch(max_memory_mb=1)
    table.hello()
    table.begin(recorded.config)
    first = instance.process.pid
    table.step(recorded.moves[0])
    assert instance.process.pid == first

    table.begin(recorded.config)
    assert instance.process.pid != first
    assert "it has grown to" in caplog.text


def test_the_memory_of_a_game_that_wine_has_orphaned_is_counted(recorded, launch, steam, tmp_path):
    hog, grown = tmp_path / "hog.py", tmp_path / "grown"
    hog.write_text("import time\nheld = b'x' * 300 * 2**20\nprint(flush=True)\ntime.sleep(120)\n")
    os.mkfifo(grown)
    proton = steam / "common/Proton 9.0 (Beta)/proton"
    orphan = f"({shlex.join([sys.executable, '-S', str(hog)])} > {shlex.quote(str(grown))} &)"
    proton.write_text(proton.read_text().replace("exec ", f"{orphan}\nexec "))
    [instance], [table] = launch(max_memory_mb=300)
    with grown.open() as signal:
        signal.readline()
    table.hello()
    assert "it has grown to" in instance.bloat()


def test_a_throwaway_profile_has_everything_unlocked(recorded, launch, open_link, start_game):
    recorded.locked = True
    _, [table] = launch()
    assert table.hello().locked == []

    link = open_link("zmq")
    start_game(connect=link.address)
    assert "j_blueprint" in link.wait_until_ready("game", 120).locked


def test_a_game_that_never_starts_is_given_up_with_its_log(steam, launch):
    (steam / "common/Proton 9.0 (Beta)/proton").write_text("#!/bin/sh\necho no Steam\nexit 3\n")
    [instance], [table] = launch()
    with pytest.raises(GameUnavailable, match=r"failed to start 3 times.*status 3.*game-1/game\.log"):
        table.hello()
    assert instance.log.read_text() == "no Steam\n"


def test_a_prefix_that_links_to_the_users_own_is_refused(steam, launch, tmp_path, home):
    (tmp_path / "real games/game-1").mkdir(parents=True)
    (tmp_path / "real games/game-1/prefix").symlink_to(steam / "compatdata/2379780")
    before = contents(steam)
    with pytest.raises(ValueError, match="not a throwaway"):
        launch()
    assert contents(steam) == before and not (home / "wineserver.log").exists()


@pytest.mark.parametrize(
    "lost, message",
    [
        ("common/Balatro/Balatro.exe", "Balatro was not found"),
        ("common/Balatro/version.dll", "Lovely injector is missing"),
        ("common/Proton 9.0 (Beta)/proton", "Proton was not found"),
    ],
)
def test_a_missing_program_is_named(steam, lost, message):
    (steam / lost).unlink()
    with pytest.raises(ValueError, match=message):
        Programs.find(GameSettings())


def test_the_newest_proton_is_chosen(steam):
    newer = steam.parent / "compatibilitytools.d/GE Proton/proton"
    newer.parent.mkdir(parents=True)
    newer.touch(0o755)
    os.utime(steam / "common/Proton 9.0 (Beta)/proton", (0, 0))
    assert Programs.find(GameSettings()).proton == newer
