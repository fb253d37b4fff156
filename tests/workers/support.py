import functools
import json
import queue
import subprocess
import sys
import threading

from balatro_cluster.sessions import protocol
from balatro_cluster.workers.server import Worker, WorkerSettings

SEED = "7LB2WVPK"
SELECT = {"type": "select_blind"}


class WorkerThread:
    def __init__(self, bind, **settings):
        self.stop, ready = threading.Event(), queue.SimpleQueue()
        worker = Worker(WorkerSettings(bind, **settings))
        self._thread = threading.Thread(target=worker.serve, args=(self.stop, ready.put), daemon=True)
        self._thread.start()
        addresses = ready.get(timeout=60)
        self.address, self.metrics = addresses["address"], addresses.get("metrics")

    def end(self):
        self.stop.set()
        self._thread.join()


class WorkerProcess:
    def __init__(self, *arguments):
        command = [sys.executable, "-m", "balatro_rl", "worker", "--bind", "tcp://127.0.0.1:*"]
        self.process = subprocess.Popen([*command, *map(str, arguments)], stdout=subprocess.PIPE, text=True)

    @functools.cached_property
    def address(self):
        return self.process.stdout.readline().split()[-1]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


def ask(service, op, session="s", **fields):
    """The reply of a `SessionService` as a client would read it."""
    try:
        reply = service.handle(protocol.parse({"v": 1, "op": op, "session": session, **fields}))
    except protocol.SessionError as error:
        reply = error.reply()
    return json.loads(protocol.encode(reply))


def code(reply):
    return "ok" if reply["ok"] else reply["error"]["code"]


def shuffle(number):
    """A move that is legal throughout a round, and another for each number."""
    order = list(range(8))
    order.insert(number % 7 + 1, order.pop(0))
    return {"type": "move", "area": "hand", "order": order}
