"""The session protocol, agents and envs on real games, which here are launched stand-ins."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium
import numpy as np
import psutil
import pytest

from balatro_cluster.real import sessions
from balatro_cluster.real.client import DEFAULT_GATEWAY, RealGame
from balatro_cluster.real.gateway import open_gateway
from balatro_cluster.real.install import ModSettings
from balatro_cluster.real.settings import GameSettings
from balatro_cluster.sessions.protocol import SessionError
from balatro_cluster.workers.client import Client
from balatro_engine import Game, IllegalAction
from balatro_envs import EnvSettings
from balatro_envs.design import DESIGNS
from balatro_envs.replays.format import read_run
from balatro_envs.replays.verify import verify
from balatro_policies import load
from balatro_policies.loading import AGENTS
from balatro_policies.play import play
from tests.real_game.conftest import PASSWORD
from tests.real_game.dealer import Dealer, EngineRules, GenerousRules
from tests.support import ROOT, free_port, wait_until

SELECT, DISCARD = {"type": "select_blind"}, {"type": "discard", "cards": [0]}


@pytest.fixture
def gateway(steam, serve, cleanup, tmp_path):
    """Returns the address of a gateway, and its games' dealer."""

    def start(rules=EngineRules, **settings):
        dealer = serve(Dealer(rules))
        address, _ = cleanup.enter_context(open_gateway(GameSettings(**settings), tmp_path / "my runs"))
        return address, dealer

    return start


def refusal(client, **request):
    with pytest.raises(SessionError) as caught:
        client.request({"session": "s", **request})
    return caught.value


def test_the_gateway_speaks_the_workers_protocol(gateway, cleanup):
    address, dealer = gateway()
    client = cleanup.enter_context(Client(address, timeout=120))
    session = client.create("s", seed="7lb2wvpk", deck="blue")
    engine = Game("7LB2WVPK", "b_blue", hand_order=session.state["hand_order"])
    assert client.create("s", seed="7lb2wvpk", deck="blue").at == 0
    assert refusal(client, op="create", config={}).code == "session_exists"

    step = {"op": "step", "session": "s", "at": 0, "action": {"type": "SelectBlind", "blind": "Small"}}
    reply = client.request(step)
    engine.step(SELECT)
    assert Game.from_view(reply["state"]).view() == engine.view() and not reply["diverged"]
    assert client.request(step) == reply and dealer.runs == [[SELECT]]
    assert refusal(client, op="step", at=0, action=DISCARD).code == "stale"
    assert session.legal_actions() == [action.to_dict() for action in engine.legal_actions()]

    for count, action in enumerate([{"type": "cash_out"}, {"type": "play", "cards": "x"}], start=1):
        error = refusal(client, op="step", at=1, action=action)
        assert (error.code, error.details) == ("illegal_action", {"at": 1, "retry_count": count})
    assert refusal(client, op="reset", at=1, config={"ante_start": 3}).code == "invalid_config"

    session.refresh()
    assert session.step(DISCARD)["discards_left"] == 2
    assert session.reset(stake=3)["stake"] == 3
    state = session.step({"type": "restart_run", "seed": "BBBBBBBB", "deck": "red"})
    assert (session.at, state["boss"], state["deck"], state["stake"]) == (4, "bl_goad", "b_red", 3)
    session.destroy()
    assert refusal(client, op="state").code == "unknown_session"


def test_an_api_action_of_two_moves_is_one_step(gateway, cleanup):
    address, dealer = gateway(partial(EngineRules, scenario={"shop": ["j_egg"], "jokers": ["j_joker"]}))
    session = cleanup.enter_context(Client(address, timeout=120)).create()
    state = session.step({"type": "BuyJoker", "joker_id": "j_egg", "slot": 0})
    assert [joker["key"] for joker in state["jokers"]] == ["j_egg", "j_joker"]
    assert (session.at, len(dealer.performed)) == (1, 2)


def test_games_are_shared_out_and_one_never_waits_for_another(gateway, cleanup, monkeypatch):
    address, dealer = gateway(count=2)
    slow, quick, third = (cleanup.enter_context(RealGame(address)) for _ in range(3))
    for game in (slow, quick):
        game.start({"seed": "AAAAAAAA"})
    with pytest.raises(SessionError, match="all 2 real games are in use"):
        third.start({"seed": "AAAAAAAA"})

    dealer.faults[1] = ["hold"]
    with ThreadPoolExecutor() as pool:
        held = pool.submit(slow.step, SELECT)
        assert dealer.holding.wait(120)
        assert quick.step(SELECT).phase == "selecting_hand" and not held.done()
        monkeypatch.setattr(sessions, "IDLE_SECONDS", 0)
        third.start({"seed": "AAAAAAAA"})
        dealer.released.set()
        assert held.result().phase == "selecting_hand"
    with pytest.raises(ConnectionError, match="no session"):
        quick.step(DISCARD)
    with pytest.raises(IllegalAction, match="not allowed in the phase"):
        third.step(DISCARD)


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_plays_a_real_game_as_it_plays_the_engine(gateway, name):
    address, _ = gateway()
    settings = EnvSettings(goal="first_blind")
    with RealGame(address) as game:
        real = play(load(name), "2JW2IH4X", settings, table=game)
        assert not game.diverged
    simulated = play(load(name), "2JW2IH4X", settings)
    assert real.failure is None
    assert (real.moves, real.won, real.score) == (simulated.moves, simulated.won, simulated.score)


@pytest.mark.parametrize("env_id", DESIGNS)
def test_every_env_gives_the_same_steps_on_a_real_game(gateway, cleanup, env_id):
    address, _ = gateway()
    table = cleanup.enter_context(RealGame(address))
    real, simulated = (gymnasium.make(env_id, allow_restart=False, table=given) for given in (table, None))
    luck = np.random.default_rng(0)
    for seed in ("2JW2IH4X", "AAAAAAAA"):
        observation, expected = (env.reset(options={"seed": seed})[0] for env in (real, simulated))
        for _ in range(40):
            np.testing.assert_equal(observation, expected)
            action = luck.choice(np.flatnonzero(observation["action_mask"]))
            (observation, *outcome, _), (expected, *wanted, _) = real.step(action), simulated.step(action)
            assert outcome == wanted
            if any(outcome[1:]):
                break
        assert table.state["round"] > 0


def test_the_shadow_engine_saves_the_first_difference_as_a_run_file(gateway, tmp_path):
    address, _ = gateway(GenerousRules)
    with RealGame(address) as game:
        game.start({"seed": "AAAAAAAA"})
        game.step(SELECT)
        assert not game.diverged
        assert game.step(DISCARD).view()["money"] == 5
        game.step(DISCARD)
        assert game.diverged

    (path,) = (tmp_path / "my runs/real-games/differences").iterdir()
    mismatch = verify(read_run(path))
    assert mismatch.step == 2 and [str(found) for found in mismatch.differences] == [
        "money is 5 in the file but 4 in the engine"
    ]


@pytest.mark.parametrize(
    "owner, transport", [("the user", "zmq"), ("the user", "files"), ("the launcher", "zmq")]
)
def test_a_gateway_killed_mid_action_loses_no_step_and_doubles_none(
    owner, transport, steam, serve, start_game, mods, tmp_path, cleanup
):
    dealer, address = serve(Dealer()), f"tcp://127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "balatro_rl", "game", "launch", "--bind", address, "--out", tmp_path]
    command += ["--transport", transport]
    if owner == "the user":
        link = f"tcp://127.0.0.1:{free_port()}" if transport == "zmq" else str(tmp_path / "rlbridge-messages")
        saved = ModSettings(connect=link, password=PASSWORD).model_dump()
        (mods / "rlbridge.settings").write_text(json.dumps(saved))
        start_game()
        command += ["--attach", "--mods", mods]

    def start_gateway():
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        assert any(line.startswith("Serving at") for line in process.stdout)
        return process

    first = start_gateway()
    games = psutil.Process(first.pid).children()
    dealer.faults[2] = ["hold"]
    with RealGame(address) as game, ThreadPoolExecutor() as pool:
        game.start({"seed": "AAAAAAAA"})
        game.step(SELECT)
        reply = pool.submit(game.step, DISCARD)
        assert dealer.holding.wait(120)
        first.kill()
        first.wait()
        for leftover in games:
            leftover.kill()  # The real `wineserver -k` does this.
        dealer.released.set()
        second = start_gateway()
        assert reply.result().view()["discards_left"] == 3
        assert game.step(DISCARD).view()["discards_left"] == 2

    assert dealer.performed == [SELECT, DISCARD, DISCARD]
    assert len(dealer.runs) == (1 if owner == "the user" else 2)
    games = psutil.Process(second.pid).children()
    second.terminate()
    assert second.wait() == 130
    wait_until(lambda: not any(game.is_running() for game in games), "the games to stop")


def test_the_docs_example_runs(gateway):
    address, dealer = gateway()
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/real-game.md").read_text(), re.S)
    scope = {}
    exec(example.replace(DEFAULT_GATEWAY, address), scope)
    assert scope["game"].over and len(dealer.runs) == 2
