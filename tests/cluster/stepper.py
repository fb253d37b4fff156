"""Steps one session on whichever engine worker is there, until its input closes. Run as a script.

Every reply is held to the same moves in a local game. At the end it prints how many steps it made.
"""

import os
import select
import sys

from balatro_cluster.sessions.cache import session_keys
from balatro_cluster.store.redis import connect
from balatro_cluster.workers import Client, SessionError
from balatro_cluster.workers.registry import live_workers
from balatro_engine import Game
from tests.workers.support import SEED, SELECT, shuffle

store, game, at = connect(os.environ["BALATRO_RL_REDIS"]), Game(SEED), 0
client = Client(sys.argv[1:], timeout=2, patience=4)
client.create("witness", seed=SEED)
print("started", flush=True)
while not select.select([sys.stdin], [], [], 0.1)[0]:
    action = shuffle(at) if at else SELECT
    game.step(action)
    while True:
        try:
            reply = client.request({"op": "step", "session": "witness", "at": at, "action": action})
            break
        except SessionError as error:
            assert error.code in ("timeout", "unavailable"), error
            if error.code == "timeout":
                client = Client(live_workers(store) or sys.argv[1:], timeout=2, patience=4)
    at += 1
    assert (reply["at"], reply["hash"]) == (at, game.hash())
assert store.llen(session_keys("witness")[1]) == at
print(at)
