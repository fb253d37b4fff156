"""Sessions that a person plays by hand: taking a run over, moves as scenes, hints, and their replays."""

import secrets
import threading
from collections.abc import Sequence
from pathlib import Path

from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.sessions.service import SessionService
from balatro_cluster.sessions.session import Header
from balatro_engine import Action, Game, IllegalAction
from balatro_engine.core.settings import FINAL_ANTE
from balatro_envs.replays.format import Run
from balatro_envs.replays.record import record
from balatro_envs.replays.scenes import advice, scene, setting
from balatro_envs.replays.words import move_in_words
from balatro_policies import load
from balatro_policies.agent import notes_of
from balatro_policies.loading import AGENTS


class Tables:
    """Hints come from the built-in agents, and from the best policies of the runs under `out`."""

    def __init__(self, service: SessionService, out: Path) -> None:
        self._service = service
        self._out = out
        self._thinking = threading.Lock()  # Torch's thread count is the whole process's.

    def open(self, config: Json, moves: Sequence[Json] = ()) -> Json:
        """A new session, after `moves`."""
        name = f"web-{secrets.token_hex(6)}"
        self._service.handle(protocol.Create(session=name, config=config))
        try:
            for at, move in enumerate(moves):
                self._service.handle(protocol.Step(session=name, at=at, action=move))
        except SessionError:
            self._service.handle(protocol.Destroy(session=name))
            raise
        return self.look(name)

    def look(self, name: str) -> Json:
        header, game = self._service.copy_of(name)
        view = game.view()
        seed = None if _is_secret(header, game) else header.seed
        about = {"seed": seed, **setting(view["deck"], view["stake"])}
        return {"session": name, "at": header.at, "about": about, "scene": scene(view)}

    def move(self, name: str, at: int, action: Json) -> Json:
        """`played` is the position before, with the move explained."""
        game = self._game_at(name, at)
        before = game.view()
        try:
            move = Action.from_dict(action)
        except IllegalAction as error:
            raise SessionError(Code.ILLEGAL_ACTION, str(error)) from None
        self._service.handle(protocol.Step(session=name, at=at, action=action))
        log: list[Json] = []
        game.step(move, log)
        return self.look(name) | {"played": scene(before, move.to_dict(), game.view(), log)}

    def hand_type(self, name: str, at: int, cards: list[int]) -> Json:
        """What these cards would count as. Nobody can tell if one is face down."""
        game = self._game_at(name, at)
        trial, hand = game.redeal(0), game.view()["hand"]
        trial.step({"type": "play", "cards": cards})
        hidden = any(hand[index].get("face_down") for index in cards)
        return {"type": None if hidden else trial.view()["last_hand"]["type"]}

    def replay(self, name: str, moves: Sequence[Json]) -> Run:
        """A session keeps only its position, so the page that played it brings the moves."""
        header, game = self._service.copy_of(name)
        if _is_secret(header, game):
            raise ValueError("a replay would give away the secret seed, so it waits until the game is over")
        config = game.config()
        run = record(config, moves, goal=_goal_of(config), agent="a player")
        if run.steps[-1].after != game.view(reveal=True):
            raise ValueError("these moves do not lead to the game's position")
        return run

    def hint(self, name: str, at: int, agent: str) -> Json:
        agents = self.agents()
        if agent not in agents:
            raise ValueError(f"there is no agent {agent!r:.60}; use {', '.join(agents)}")
        game = self._game_at(name, at)
        if game.over:
            raise ValueError("the game is over, so there is no move to make")
        with self._thinking:
            adviser = load(agents[agent])
            adviser.reset(at)
            action = adviser.act(game).to_dict()
        view = game.view()
        return {"action": action, "words": move_in_words(action, view), **advice(notes_of(adviser), view)}

    def agents(self) -> dict[str, str | Path]:
        saved = {f"runs/{path.parent.name}": path for path in sorted(self._out.glob("*/best.safetensors"))}
        return {**{name: name for name in AGENTS}, **saved}

    def _game_at(self, name: str, at: int) -> Game:
        header, game = self._service.copy_of(name)
        if header.at != at:
            raise protocol.stale(at, header.at)
        return game


def _is_secret(header: Header, game: Game) -> bool:
    return "seed" not in header.config and not game.over


def _goal_of(config: Json) -> str:
    if config["endless"]:
        return "endless"
    return "run" if config["ante_end"] == FINAL_ANTE else f"ante:{config['ante_end']}"
