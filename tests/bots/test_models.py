"""The two ways in for a language model: the MCP server, and the manual's agent."""

import asyncio
import json
import os
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from balatro_cluster import evaluate
from balatro_cluster.bots import seat as seat_module
from balatro_cluster.bots.seat import Seat
from balatro_cluster.bots.tools import Tools
from balatro_cluster.sessions.session import Header
from balatro_engine import Game
from balatro_envs.replays.format import read_run
from balatro_envs.replays.verify import verify
from tests.own_modules import working_in
from tests.support import ROOT


def test_the_sdks_client_plays_a_round(tmp_path):
    async def play():
        arguments = ["-m", "balatro_rl", "mcp", "--out", str(tmp_path)]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

            async def call(tool, refused=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == refused, result
                return result.content[0].text

            tools = {
                tool.name: list(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools
            }
            assert tools == {
                "start": ["deck", "stake", "seed"],
                "look": [],
                "preview": ["cards"],
                "move": ["words"],
                "replay": [],
            }
            assert "call `start`" in await call("look", refused=True)
            assert "Next: Small Blind" in await call("start", seed="OOOO155")
            assert "unknown deck" in await call("start", refused=True, deck="pink")
            assert "Hand: J♠ #1" in await call("move", words="select the blind")
            assert "100 Chips × 7 Mult = 700" in await call("preview", cards="JS JH JC JD")
            assert "too many cards" in await call("move", refused=True, words="play #1 #2 #3 #4 #5 #6")
            assert "700 of 300" in await call("move", words="play JS JH JC JD")
            path = Path((await call("replay")).removeprefix("The replay is in "))
            assert read_run(path).header.result.moves == 2
            assert "In the shop" in await call("move", words="cash out")
            return path

    run = read_run(asyncio.run(play()))
    assert (verify(run), run.header.result.moves, run.header.foresight) == (None, 3, False)


def test_a_secret_seed_is_neither_told_nor_written_until_the_game_is_over(tmp_path, monkeypatch):
    monkeypatch.setattr(seat_module, "WRITE_SECONDS", 0)
    tools = Tools(Seat(tmp_path, "a model"))
    told = tools.start() + tools.move("select the blind") + tools.preview("#1")
    with pytest.raises(ValueError, match="secret seed"):
        tools.replay()
    assert list((tmp_path / "bots").iterdir()) == []
    tools.move("restart the run")
    seed = re.search(r"Seed (\w+)", tools.replay())[1]
    assert seed not in told


def test_a_preview_knows_neither_the_luck_to_come_nor_a_face_down_card(tmp_path):
    def preview(cards, seed="A", **view):
        hand = [{"key": "S_A", "enhancement": "m_lucky"}, {"key": "H_A", "face_down": True}]
        seat = Seat(tmp_path, "a model")
        seat.begin(Header.starting_at(Game.from_view({"hand": hand, **view}, seed)))
        return Tools(seat).preview(cards)

    (told,) = {preview("AS", seed) for seed in "ABCDEFGH"}
    assert f"16 Chips × {1 + 20 // 5} Mult = 80" in told
    assert "Nobody can tell" in preview("#1 #2")
    assert "score nothing" in preview("AS", blind="Boss", boss="bl_psychic")


def test_without_the_sdk_the_command_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    refused = cli("mcp")
    assert refused.status == 2 and "pip install" in refused.err


class StubModel(BaseHTTPRequestHandler):
    """It reads only the prompt. In a round it first tries a move that is refused."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        position, last = request["messages"][1]["content"], request["messages"][-1]["content"]
        move = "select the blind"
        if last.startswith("Refused: cannot select_blind"):
            move = "play " + " ".join(re.findall(r"\w+[♠♥♣♦]", position.partition("Hand: ")[2])[:4])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            json.dumps({"choices": [{"message": {"content": f"Let me see.\n{move}\n"}}]}).encode()
        )

    def log_message(self, *_):
        pass


def test_the_manuals_agent_is_measured_by_eval(tmp_path):
    (code,) = re.findall(
        r"```py(?:thon)?\n(# llm_agent.py\n.*?)```", (ROOT / "docs/bots.md").read_text("utf-8"), re.S
    )
    with HTTPServer(("127.0.0.1", 0), StubModel) as server, working_in(tmp_path, {"llm_agent.py": code}):
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        os.environ.update(LLM_MODEL="stub", OPENAI_API_KEY="k", no_proxy="127.0.0.1")
        os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.server_port}/v1/"
        result = evaluate("llm_agent:LLM", goal="first_blind", seeds=["OOOO155", "7LB2WVPK"], workers=1)
        server.shutdown()
    assert result["failures"] == {}
    assert (result["results"]["OOOO155"]["score"], result["wins"]) == (700, 1)
    assert {(path, key, asked["model"]) for path, key, asked in server.requests} == {
        ("/v1/chat/completions", "Bearer k", "stub")
    }
    assert "OOOO155" not in json.dumps(server.requests)
