"""The rules behind the stand-in game. A test reads `Dealer.performed` to see what the game really did."""

import contextlib
import json
import socket
import socketserver
import threading

from tests.real_game import shapes


class RecordedRules:
    """Deals the states of a real recording, and takes only its moves."""

    def __init__(self, run):
        self.steps, self.number = run.steps, 0
        self.sort = run.header.hand_sort
        self.state = {"chips": 0, "target": 0, "hands_left": 4, "discards_left": 4, "reroll_cost": 5}
        self.state |= {"won": False, "blind_on_deck": "Small"} | run.steps[0].after

    def allows(self, action):
        return True

    def step(self, action):
        self.number += 1
        step, state = self.steps[self.number], self.state
        if action != step.action:
            raise ValueError(f"the recording has {step.action}, not {action}")
        if action["type"] == "move":
            row = {"hand": "hand", "joker": "jokers", "consumable": "consumables"}[action["area"]]
            state[row] = [state[row][index] for index in action["order"]]
        elif action["type"] == "play" and "phase" not in step.after:
            state["chips"] += step.after.get("last_hand", {"score": 0})["score"]
            state |= {"phase": "round_eval" if step.after else "game_over", "hand": [], "forced_card": None}
        else:
            state |= {"hand": [], "forced_card": None}
        state |= step.after
        if action["type"] == "cash_out":
            state["chips"] = 0

    def view(self):
        return self.state


class Dealer:
    """`rules(seed, deck, stake)` starts a run. `faults` says what goes wrong at which action."""

    def __init__(self, rules, steamodded=False, locked=False, missing=()):
        self.rules, self.steamodded, self.locked, self.missing = rules, steamodded, locked, missing
        self.runs = []  # For each run started, in any game, the actions that it performed.
        self.faults = {}
        self.holding, self.released = threading.Event(), threading.Event()
        self._server, self._connections = None, []

    @property
    def performed(self):
        return self.runs[-1]

    def seat(self):
        """Returns the function that answers one game's questions."""
        rules, performed = None, []

        def deal():
            dealt = shapes.table(rules.view(), self.steamodded)
            return dealt | {"sort": "suit desc" if rules.sort == "suit" else "desc"}

        def answer(question):
            nonlocal rules, performed
            match question["op"]:
                case "boot":
                    return shapes.prototypes(self.locked) | {
                        "steamodded": self.steamodded,
                        "missing": self.missing,
                    }
                case "start":
                    rules, performed = self.rules(question["seed"], question["deck"], question["stake"]), []
                    self.runs.append(performed)
                    return deal()
                case "again":
                    return deal()
                case "can":
                    return rules.allows(question["action"])
                case "held":
                    self.holding.set()
                    return not self.released.wait(0.01)
                case "hang":
                    return self.released.wait()
            try:
                rules.step(question["action"])
            except ValueError as error:
                return {"refused": str(error)}
            performed.append(question["action"])
            fault = self._take_fault(len(performed))
            return deal() | ({"held": True} if fault == "hold" else {"fault": fault})

        return lambda line: shapes.lua(answer(json.loads(line)))

    def _take_fault(self, number):
        """A list holds one fault for each time that the action is reached."""
        faults = self.faults.get(number)
        return faults.pop(0) if faults else None

    def serve(self):
        """Starts answering on a socket, and returns its port."""
        dealer = self

        class Seat(socketserver.StreamRequestHandler):
            disable_nagle_algorithm = True

            def handle(self):
                dealer._connections.append(self.connection)
                answer = dealer.seat()
                with contextlib.suppress(OSError):
                    for line in self.rfile:
                        self.wfile.write(answer(line).encode() + b"\n")

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Seat)
        self._server.daemon_threads = True
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self._server.server_address[1]

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in self._connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
