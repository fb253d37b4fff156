"""Confirms on a real game what the tests could check only on a stand-in."""

import time
from collections.abc import Callable, Iterator
from typing import Any, Literal

from pydantic import BaseModel

from balatro_cluster.real.driver import GameDriver
from balatro_cluster.real.link import GameUnavailable, Hello
from balatro_cluster.sessions.protocol import Code, SessionError
from balatro_engine import ENGINE_VERSION, Action, Game, InvalidGame
from balatro_envs.replays.compare import exact_differences
from balatro_policies.agent import Agent, fair_move

# First bosses of the unmodded game.
FIRST_BOSSES = {
    "AAAAAAAA": "bl_manacle",
    "BBBBBBBB": "bl_goad",
    "CCCCCCCC": "bl_pillar",
    "DDDDDDDD": "bl_manacle",
    "EEEEEEEE": "bl_pillar",
}
ACTIONS = (
    *("select_blind", "skip_blind", "reroll_boss", "play", "discard", "cash_out", "reroll", "next_round"),
    *("buy shop", "buy shop and use", "buy voucher", "buy pack", "sell joker", "sell consumable"),
    *("use", "use on cards", "pick", "pick on cards", "skip_pack"),
    *("move hand", "move joker", "move consumable", "sort"),
)
_MOST_MOVES = 2000


class Check(BaseModel):
    name: str
    ok: bool
    detail: str


class SelfTestReport(BaseModel):
    v: Literal[1] = 1
    engine_version: str | int = ENGINE_VERSION
    game: Hello | None = None
    checks: list[Check] = []
    untried: list[str] = []
    """Kinds of action that the run gave no chance to try."""

    @property
    def ok(self) -> bool:
        return all(check.ok for check in self.checks)


class SelfTest:
    def __init__(self, driver: GameDriver, agent: Agent, seed: str) -> None:
        self._driver, self._agent, self._seed = driver, agent, seed
        self._probed: dict[str, dict[str, str]] = {}
        self._phases: set[str] = set()
        self._tried: set[str] = set()
        self._odd_fields: dict[str, str] = {}
        self.report = SelfTestReport()

    def run(self, on_check: Callable[[Check], None]) -> SelfTestReport:
        for part in (self._connect, self._first_bosses, self._refusal, self._lockstep, self._findings):
            for check in self._guarded(part):
                self.report.checks.append(check)
                on_check(check)
            if self.report.game is None:
                break
        self.report.untried = [kind for kind in ACTIONS if kind not in self._tried]
        self._driver.end()
        return self.report

    def _guarded(self, part: Callable[[], Iterator[Check]]) -> Iterator[Check]:
        try:
            yield from part()
        except (GameUnavailable, SessionError, InvalidGame) as error:
            yield Check(name=part.__name__.strip("_").replace("_", " "), ok=False, detail=str(error))

    def _connect(self) -> Iterator[Check]:
        self.report.game = hello = self._driver.hello()
        steamodded = hello.steamodded
        mods = f"Steamodded {steamodded}, which changes some seeds" if steamodded else "no Steamodded"
        versions = f"Balatro {hello.game}, {hello.lua}, Lovely {hello.lovely}"
        detail = f"{versions}, {mods}, {len(hello.locked)} items locked"
        yield Check(name="connect", ok=True, detail=detail)
        self._probe("menu", jokers=False, only="G.FUNCS.")

    def _first_bosses(self) -> Iterator[Check]:
        wrong = []
        try:
            for seed, boss in FIRST_BOSSES.items():
                self._driver.begin({"seed": seed})
                if self._driver.state["boss"] != boss:
                    wrong.append(f"{seed} has {self._driver.state['boss']}, not {boss}")
        finally:  # A state that could not be read is the best reason to look for what is missing.
            self._probe("blind_select", jokers=True)
        detail = "; ".join(wrong) or f"{len(FIRST_BOSSES)} seeds agree"
        yield Check(name="first bosses", ok=not wrong, detail=detail)

    def _refusal(self) -> Iterator[Check]:
        self._driver.begin({"seed": self._seed, "deck": "b_blue", "stake": 5, "hand_sort": "suit"})
        self._driver.step({"type": "select_blind"})
        difference = self._driver.shadow and self._driver.shadow.difference
        state = self._driver.state
        chosen = (state["deck"], state["stake"]) == ("b_blue", 5)
        restarted = f"restarted mid-run with {state['deck']} at stake {state['stake']}, sorted by suit"
        yield Check(name="deck and stake", ok=chosen and not difference, detail=difference or restarted)
        discard = {"type": "discard", "cards": [0]}
        for _ in range(state["discards_left"]):
            self._driver.step(discard)
        try:
            self._driver.step(discard)
        except SessionError as error:
            yield Check(name="refusal", ok=error.code == Code.ILLEGAL_ACTION, detail=str(error))
        else:
            yield Check(name="refusal", ok=False, detail="a discard was taken with none left")

    def _lockstep(self) -> Iterator[Check]:
        driver, began, moves = self._driver, time.monotonic(), 0
        driver.begin({"seed": self._seed})
        self._agent.reset(0)
        while moves < _MOST_MOVES:
            if driver.state["phase"] not in self._phases:
                self._probe(driver.state["phase"], jokers=False)
            game = Game.from_view(driver.state)
            if driver.shadow is None or driver.shadow.difference:
                break
            self._compare_fields(game, driver.shadow.game, moves)
            if game.over:
                break
            # Each kind of move is made at its first chance, but a random play would cut the run short.
            wanted = set(ACTIONS) - self._tried - {"play"}
            sorts = [Action.from_dict({"type": "sort", "by": "suit"})] * (game.phase == "selecting_hand")
            untried = (move for move in game.legal_actions() + sorts if _kind(move) in wanted)
            move = next(untried, None) or fair_move(self._agent, game, 0)
            driver.step(move.to_dict())
            self._tried.add(_kind(move))
            moves += 1
        rate = moves / (time.monotonic() - began)
        problem = driver.shadow.difference if driver.shadow else "the game had to be restarted"
        end = "a win" if driver.state["won"] else f"ante {driver.state['ante']}"
        summary = f"{moves} moves to {end} agree with the engine, at {rate:.1f} a second"
        yield Check(name="lockstep", ok=not problem, detail=problem or summary)

    def _findings(self) -> Iterator[Check]:
        wrong = [
            f"{path} is {found['found']}, not {found['expected']}"
            for path, found in self._probed.items()
            if found["found"] != found["expected"]
        ]
        detail = "; ".join(wrong) or f"{len(self._probed)} found, on {len(self._phases)} screens"
        yield Check(name="functions and fields", ok=not wrong, detail=detail)
        if self._tried:
            detail = "; ".join(self._odd_fields.values()) or "every field agrees with the engine's"
            yield Check(name="whole view", ok=not self._odd_fields, detail=detail)

    def _probe(self, phase: str, jokers: bool, only: str = "") -> None:
        self._phases.add(phase)
        for found in self._driver.probe(jokers):
            earlier = self._probed.get(found["path"])
            if found["path"].startswith(only) and (not earlier or earlier["found"] == earlier["expected"]):
                self._probed[found["path"]] = found

    def _compare_fields(self, real: Game, shadow: Game, moves: int) -> None:
        """Run files leave out counters and bookkeeping, so those are compared here."""
        if real.over:
            return
        for found in exact_differences(real.view(), shadow.view()):
            text = f"move {moves}: {found}".replace("in the file", "in the real game")
            self._odd_fields.setdefault(found.field.split("[")[0].split(".")[0], text)


def _kind(move: Action) -> str:
    spelled: dict[str, Any] = move.to_dict()
    aimed = spelled["type"] in ("use", "pick") and spelled["cards"]
    words = (spelled["type"], spelled.get("area"), spelled.get("use") and "and use", aimed and "on cards")
    return " ".join(word for word in words if word)
