"""Plays whole games through `balatro-rl balatrobot`, and prints how many moves it serves in a second.

python benchmarks/balatrobot_speed.py 200
"""

import json
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from typing import Any

import psutil

from balatro_envs.seeds import seed_list

ONWARD = {"BLIND_SELECT": "select", "ROUND_EVAL": "cash_out", "SHOP": "next_round"}


def call(port: int, method: str, **params: Any) -> Any:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request(
        "POST", "/", json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    )
    return json.load(connection.getresponse())["result"]


def play(port: int, seed: str) -> int:
    """Uses up its discards and then its hands, on the five highest cards. Returns the number of moves."""
    state, moves = call(port, "start", deck="RED", stake="WHITE", seed=seed), 0
    while state["state"] != "GAME_OVER":
        method = ONWARD.get(state["state"]) or ("discard" if state["round"]["discards_left"] else "play")
        state, moves = call(port, method, cards=[0, 1, 2, 3, 4]), moves + 1
    call(port, "menu")
    return moves


def main(games: int) -> None:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "balatro_rl", "balatrobot", "--port", "0", "--out", out]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(server.stdout.readline().rpartition(":")[2].strip("/\n"))
                play(port, "WARM")
                began, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
                moves = sum(play(port, seed) for seed in seed_list("tuning", games))
                seconds, cpu = time.perf_counter() - began, sum(server.cpu_times()[:2]) - cpu
            finally:
                server.terminate()
    print(
        f"{moves} moves: {moves / cpu:.0f} a second of the server's CPU, {moves / seconds:.0f} by the clock"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
