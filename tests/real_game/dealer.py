"""The rules behind the stand-in game. A test reads `Dealer.performed` to see what the game really did."""

import contextlib
import json
import socket
import socketserver
import threading
from collections import Counter

from balatro_engine import Game, IllegalAction
from balatro_engine.catalogue import WINDOWS_HAND_ORDER
from tests.real_game import shapes

APPEAL = {"buy": 8, "pick": 4, "use": 4, "sell": 0.1, "move": 0.1, "skip_blind": 0.3}


def varied_moves(game, luck, count):
    """Random legal moves that favour the kinds made least so far. The caller steps the game."""
    made = Counter()
    for _ in range(count):
        moves = [action.to_dict() for action in game.legal_actions() if action.type != "restart_run"]
        if not moves:
            return
        weights = {move["type"]: APPEAL.get(move["type"], 1) / (1 + made[move["type"]]) for move in moves}
        (kind,) = luck.choices(list(weights), list(weights.values()))
        made[kind] += 1
        yield luck.choice([move for move in moves if move["type"] == kind])


class EngineRules:
    """Deals our engine's states. With `scenario`, a view, every run starts from there."""

    def __init__(self, seed, deck, stake, scenario=None):
        # The real game never stops at a goal.
        self.settings = {"deck": deck, "stake": stake, "endless": True}
        self.seed, self.scenario = seed, scenario
        self.begin("rank", None)

    def begin(self, sort, hand_order):
        settings = self.settings | {"hand_sort": sort, "hand_order": hand_order}
        self.game = (
            Game.from_view(self.scenario | settings, self.seed)
            if self.scenario
            else Game(self.seed, **settings)
        )

    def allows(self, action):
        try:
            self.game.clone().step(action)
        except IllegalAction:
            return False
        return True

    def step(self, action):
        self.game.step(action)

    def view(self):
        return self.game.view(reveal=True)


class GenerousRules(EngineRules):
    """A game that is not quite our engine: it shows $1 more for each discard used."""

    def view(self):
        view = super().view()
        return view | {"money": view["money"] + view["discards_used"]}


class RecordedRules:
    """Deals the states of a real recording, and takes only its moves. The rest is as at a run's start."""

    def __init__(self, run):
        self.steps, self.number = run.steps, 0
        self.state = (
            Game(run.header.seed, hand_sort=run.header.hand_sort).view(reveal=True) | run.steps[0].after
        )
        self.state |= {"pack": "p_arcana_normal", "picks_left": 1}

    def begin(self, sort, hand_order):
        pass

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

    def __init__(self, rules=EngineRules, steamodded=False, locked=False, missing=()):
        shapes.catalogue()  # Here, since a thread of the server could not skip the test.
        self.rules, self.steamodded, self.locked, self.missing = rules, steamodded, locked, missing
        self.runs = []  # For each run started, in any game, the actions that it performed.
        self.faults = {}
        self.hand_order = WINDOWS_HAND_ORDER
        self.holding, self.released = threading.Event(), threading.Event()
        self._server, self._connections = None, []

    @property
    def performed(self):
        return self.runs[-1]

    def seat(self):
        """Returns the function that answers one game's questions."""
        rules, performed = None, []

        def deal():
            dealt = shapes.table(view := rules.view(), self.steamodded)
            return dealt | {"sort": "suit desc" if view["hand_sort"] == "suit" else "desc"}

        def answer(question):
            nonlocal rules, performed
            match question["op"]:
                case "boot":
                    return shapes.prototypes(self.locked) | {
                        "steamodded": self.steamodded,
                        "missing": self.missing,
                        "hand_order": self.hand_order,
                    }
                case "start":
                    rules, performed = self.rules(question["seed"], question["deck"], question["stake"]), []
                    self.runs.append(performed)
                    return deal()
                case "again":
                    return deal()
                case "begin":
                    return rules.begin("suit" if question["sort"] == "suit desc" else "rank", self.hand_order)
                case "ability":
                    return shapes.joker_ability(question)
                case "can":
                    return rules.allows(question["action"])
                case "held":
                    self.holding.set()
                    return not self.released.wait(0.01)
                case "hang":
                    return self.released.wait()
            won = rules.view()["won"]
            try:
                rules.step(question["action"])
            except ValueError as error:
                return {"refused": str(error)}
            performed.append(question["action"])
            fault = self._take_fault(len(performed))
            extras = {"held": True} if fault == "hold" else {"fault": fault}
            return deal() | extras | {"win_screen": rules.view()["won"] and not won}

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
