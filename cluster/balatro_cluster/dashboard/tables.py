"""Sessions that a person plays by hand: their moves as scenes, taking moves back, and their replays."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from pydantic_core import from_json

from balatro_cluster.dashboard.seen_seeds import SeenSeeds
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.protocol import Code, Json, SessionError, refusing
from balatro_cluster.sessions.service import SessionService
from balatro_cluster.sessions.session import Header, goal_of, new_game
from balatro_engine import Game, IllegalAction
from balatro_envs.replays.format import Run
from balatro_envs.replays.record import record
from balatro_envs.replays.scenes import ante_of, played_scenes, setting

HandSort = Literal["rank", "suit"]


class Tables:
    """A session that is dealt or changed here becomes a kept one."""

    def __init__(self, service: SessionService, seen: SeenSeeds) -> None:
        self._service, self._seen = service, seen

    def open(self, config: Json, moves: Sequence[Json] = ()) -> Json:
        """A new game, after `moves`."""
        with refusing(Code.ILLEGAL_ACTION, IllegalAction):
            return self._start(Header.of(config, new_game(config), rewound=bool(moves)), list(moves))

    def open_save(self, game: Game) -> Json:
        return self._start(Header.starting_at(game), [])

    def branch(self, name: str, at: int, kept: int) -> Json:
        """A new game, which shares this one's first `kept` moves."""
        header, moves = self.history(name, at)
        return self._start(header.model_copy(update={"rewound": True}), moves[:kept])

    def look(self, name: str, known: tuple[str, int] | None = None, first: int = 0) -> Json:
        """The game's scenes from `first` on. Only its `at`, if its `id` and `at` are the `known` ones."""
        header, moves = self.history(name)
        if (header.id, header.at) == known:
            return {"at": header.at} | ({"seed_seen": True} if self._seen.was_seen_early(header) else {})
        game = header.game_after(moves[:first])
        scenes = played_scenes(game, moves[first:])
        return {"at": header.at, "first": first, "scenes": scenes, **self._facts(name, header, game)}

    def move(self, name: str, at: int, action: Json, sort: HandSort | None = None) -> Json:
        """With `sort`, a new hand that the move deals is sorted that way, by a second move."""
        header, moves = self.history(name, at)
        had_hand = bool(header.game_after(moves).view()["hand"])
        view = from_json(self._service.handle(protocol.Step(session=name, at=at, action=action))["state"])
        if view["hand"] and not had_hand and sort not in (None, view["hand_sort"]):
            self._service.handle(protocol.Step(session=name, at=at + 1, action={"type": "sort", "by": sort}))
        return self._changed(name, len(moves))

    def undo(self, name: str, at: int) -> Json:
        """Takes back the last move, and with it the sorting of a new hand that it dealt."""
        header, moves = self.history(name, at)
        if not moves:
            raise ValueError("there is no move to take back")
        if moves.pop()["type"] == "sort" and moves and not header.game_after(moves[:-1]).view()["hand"]:
            moves.pop()
        self._service.restore(name, header.model_copy(update={"at": at + 1, "rewound": True}), moves, at)
        return self._changed(name, len(moves))

    def hand_type(self, name: str, at: int, cards: list[int]) -> Json:
        """What these cards would count as. Nobody can tell if one is face down."""
        game = self.game_at(name, at)
        trial, hand = game.redeal(0), game.view()["hand"]
        trial.step({"type": "play", "cards": cards})
        hidden = any(hand[index].get("face_down") for index in cards)
        return {"type": None if hidden else trial.view()["last_hand"]["type"]}

    def replay(self, name: str) -> Run:
        header, moves = self.history(name)
        game = header.game_after(moves)
        about = self._facts(name, header, game)["about"]
        if about["seed"] is None:
            raise ValueError("a replay would give away the secret seed, so it waits until the game is over")
        if header.start:
            raise ValueError("a replay starts from a seed, and this game started from a save")
        config = game.config()
        run = record(config, moves, goal=goal_of(config), agent="a player")
        return Run(run.header.model_copy(update={"rewound": header.rewound or about["seed_seen"]}), run.steps)

    def listing(self, most: int) -> list[Json]:
        """The games last played."""
        found = []
        for kept in self._service.kept_games(most):
            with suppress(ValueError):
                game = kept.header.game_after(kept.moves)
                status = "won" if game.won else "lost" if game.over else "open"
                standing = {"moves": len(kept.moves), "ante": ante_of(game.view()), "status": status}
                found.append(self._facts(kept.session, kept.header, game) | standing)
        return found

    def game_at(self, name: str, at: int) -> Game:
        header, moves = self.history(name, at)
        return header.game_after(moves)

    def history(self, name: str, at: int | None = None) -> tuple[Header, list[Json]]:
        """With `at`, a game that has moved on from there is refused."""
        header, moves = self._service.history(name)
        if at not in (None, header.at):
            raise protocol.stale(at, header.at)
        return header, moves

    def check_id(self, name: str, id: str) -> None:
        header = self._service.header(name)
        if header.id != id:
            raise SessionError(Code.STALE, "another session has taken this one's name", at=header.at)

    def _start(self, header: Header, moves: list[Json]) -> Json:
        name = f"web-{secrets.token_hex(6)}"
        self._service.restore(name, header.model_copy(update={"at": len(moves), "id": name}), moves)
        return self._changed(name, 0)

    def _changed(self, name: str, first: int) -> Json:
        warning = self._service.keep(name)
        return self.look(name, first=first) | ({"warning": warning} if warning else {})

    def _facts(self, name: str, header: Header, game: Game) -> Json:
        """`config` deals the seed again."""
        self._seen.note(header, game)
        seen, config = self._seen.was_seen_early(header), game.config()
        secret = header.hides_seed(game) and not seen
        about = {
            "seed": None if secret else header.seed,
            **setting(config["deck"], config["stake"]),
            "from_save": header.start is not None,
            "rewound": header.rewound,
            "seed_seen": seen,
        }
        return {
            "session": name,
            "id": header.id,
            "about": about,
            "config": None if secret else header.config | {"seed": header.seed},
        }
