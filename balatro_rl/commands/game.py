"""`game ...` and `replays play`: the RLBridge mod, and instances of the real game."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from balatro_cluster.evaluation.contest import Terms
from balatro_cluster.evaluation.evaluation import Evaluation
from balatro_cluster.evaluation.real import on_real_games
from balatro_cluster.evaluation.runners import agent_at
from balatro_cluster.real.client import RealGame
from balatro_cluster.real.gateway import FOLDER_NAME, open_drivers, open_gateway, reach_games
from balatro_cluster.real.install import configure, find_mods_folder, install_mod
from balatro_cluster.real.playback import WentAstray, play_back
from balatro_cluster.real.selftest import Check, SelfTest
from balatro_cluster.real.settings import GameSettings
from balatro_envs.files import write_atomically
from balatro_envs.replays.format import read_run
from balatro_envs.replays.verify import game_of
from balatro_envs.seeds import seed_list
from balatro_policies import load
from balatro_rl.commands.evaluate import Decks, Stakes, run_and_print
from balatro_rl.commands.options import DEFAULT_OUT, Json, KeysFolder, Out, Redis
from balatro_rl.commands.seeds import as_typed
from balatro_rl.terminal import note, say

app = typer.Typer()

Mods = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The Mods folder of your own game; found if left out.")
]
Count = Annotated[int, typer.Option("-n", "--count", metavar="N", min=1, max=64, help="Games at once.")]
Attach = Annotated[bool, typer.Option("--attach", help="Use the game that you start yourself; launch none.")]
Gateway = Annotated[str | None, typer.Option(metavar="URL", help="Use the games of a running `game launch`.")]
Transport = Annotated[Literal["zmq", "files"], typer.Option(help="How launched games reach Python.")]
Steamodded = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Load this Steamodded in launched games.")
]


@app.command()
def install(
    mods: Mods = None,
    link: Annotated[
        bool, typer.Option("--link", help="Link to the mod's source instead of copying it.")
    ] = False,
    connect: Annotated[
        Literal["zmq", "files"] | None, typer.Option(help="Let commands with --attach play your own game.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Record your runs into this folder.")
    ] = None,
) -> None:
    """Put RLBridge into your game's Mods folder. Without --connect or --record it does nothing there."""
    folder = find_mods_folder(mods)
    print(f"{'Linked' if link else 'Copied'} RLBridge to {install_mod(folder, link=link)}")
    configure(folder, connect, record.expanduser() if record else None)
    if connect:
        print("Commands with --attach can now play your game. Its saved run is kept.")
    if record:
        print(f"Each new run will be recorded in {record}")
    if connect or record:
        print("Restart Balatro. If the mod does not load, `balatro-rl doctor` says what is missing.")
    else:
        print("The mod stays idle until you install it again with --connect or --record.")


@app.command()
def launch(
    count: Count = 1,
    bind: Annotated[str, typer.Option(metavar="URL", help="Where clients connect.")] = "tcp://127.0.0.1:5570",
    keys: KeysFolder = None,
    watch: Annotated[bool, typer.Option("--watch", help="Draw the games, at normal speed.")] = False,
    transport: Transport = "zmq",
    steamodded: Steamodded = None,
    attach: Attach = False,
    mods: Mods = None,
    out: Out = DEFAULT_OUT,
) -> None:
    """Start real games under Proton, keep them running, and serve them to other commands until Ctrl-C."""
    options = {"transport": transport, "steamodded": steamodded, "attach": attach, "mods": mods}
    with (
        _real_games(count=count, fast=not watch, draw=watch, **options) as settings,
        open_gateway(settings, out, bind, keys) as (address, drivers),
    ):
        for driver in drivers:
            hello = driver.hello()
            say(f"{driver.name} is ready: Balatro {hello.game}, {hello.lua}")
        say(f"Serving at {address}. Use --gateway {address}, or `gateway:` under `real_games:`.")
        while not all(driver.is_given_up for driver in drivers):
            time.sleep(1)
        raise ConnectionError("every game has failed for good")


@app.command("eval")
def evaluate(
    agent: Annotated[str, typer.Argument(help="An agent's name, a saved policy or a run.")],
    games: Annotated[int, typer.Option(min=1, metavar="N", help="How many evaluation seeds to play.")] = 10,
    goal: Annotated[str | None, typer.Option("--goal", metavar="GOAL", help="As for `eval`.")] = None,
    deck: Decks = None,
    stake: Stakes = None,
    count: Count = 1,
    gateway: Gateway = None,
    attach: Attach = False,
    mods: Mods = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Measure an agent's win rate in the real game. Its wins go to the real game's own leaderboard."""
    seeds = seed_list("evaluation", games)
    player = agent_at(agent, out, None)
    evaluation = Evaluation([player], seeds, Terms(goal, deck, stake), with_baselines=False)
    with (
        _real_games(count=count, gateway=gateway, attach=attach, mods=mods) as settings,
        reach_games(settings, out) as address,
    ):
        run_and_print(evaluation, partial(on_real_games, address, count), out, redis, as_json, origin="real")


@app.command()
def selftest(
    agent: Annotated[str, typer.Option("--agent", metavar="AGENT", help="Who plays the run.")] = "search",
    seed: Annotated[str, typer.Option("--seed", metavar="SEED", help="The run's seed.")] = "48RG15RM",
    transport: Transport = "zmq",
    steamodded: Steamodded = None,
    attach: Attach = False,
    mods: Mods = None,
    out: Out = DEFAULT_OUT,
) -> None:
    """Check everything that the mod relies on in your copy of the game, and write a report."""

    def show(check: Check) -> None:
        say(f"{'ok' if check.ok else 'FAIL':<6}{check.name}: {check.detail}")

    player, seed = load(agent_at(agent, out, None)), as_typed(seed)
    with (
        _real_games(transport=transport, steamodded=steamodded, attach=attach, mods=mods) as settings,
        open_drivers(settings, out) as (driver,),
    ):
        report = SelfTest(driver, player, seed).run(show)
    path = out / FOLDER_NAME / "selftest.json"
    write_atomically(path, report.model_dump_json(indent=2) + "\n")
    if report.game and report.untried:
        print(f"The run gave no chance to try: {', '.join(report.untried)}. Another --seed may.")
    say(f"The report is in {path}")
    if not report.ok:
        raise typer.Exit(1)


def play_replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replay or a recording.")],
    fast: Annotated[bool, typer.Option("--fast", help="Run a launched game as fast as it goes.")] = False,
    pause: Annotated[float, typer.Option(min=0, max=3600, metavar="SECONDS", help="After each move.")] = 1.0,
    gateway: Gateway = None,
    attach: Attach = False,
    mods: Mods = None,
    out: Out = DEFAULT_OUT,
) -> None:
    """Play a run file's moves in the real game, and stop where the two differ."""
    run = read_run(file)
    game_of(run)  # A bad header is refused before a game is launched.
    with (
        _real_games(fast=fast, draw=True, gateway=gateway, attach=attach, mods=mods) as settings,
        reach_games(settings, out) as address,
        RealGame(address) as game,
    ):
        try:
            for words in play_back(run, game):
                say(words)
                time.sleep(0 if fast else pause)
        except WentAstray as difference:
            say(f"FAIL  {file}, {difference}")
            raise typer.Exit(1) from None
    print(f"The real game followed all {len(run.steps) - 1} moves.")


class _PlainWarnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"warning: {record.getMessage().splitlines()[0]}")


@contextmanager
def _real_games(**options: Any) -> Iterator[GameSettings]:
    """Shows the games' warnings, and lets SIGTERM end the command as Ctrl-C does, which stops its games."""
    if options["attach"] and (options.get("gateway") or options.get("count", 1) > 1):
        raise ValueError("--attach is your one own game, so it goes with neither --gateway nor -n")
    if options["attach"]:
        note("Waiting for your game; start Balatro now if it is not running.")
        note("Your saved run is kept: afterwards, Continue in the main menu brings it back.")
    log, handler = logging.getLogger("balatro_cluster.real"), _PlainWarnings()
    log.addHandler(handler)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield GameSettings(**options)
    finally:
        signal.signal(signal.SIGTERM, before)
        log.removeHandler(handler)
