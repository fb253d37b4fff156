"""The best verified wins for each goal, deck and stake. Those found with foresight are kept apart."""

import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict

from balatro_cluster.store import Item, Store, open_store
from balatro_engine import IllegalAction, catalogue
from balatro_envs.files import write_atomically
from balatro_envs.goals import Goal
from balatro_envs.replays.format import Origin, ReplayHeader, Run, Score, replay_file_name, run_from_bytes
from balatro_envs.replays.record import record
from balatro_envs.replays.verify import game_of, verify

BOARD_SIZE = 5


class Board(NamedTuple):
    goal: str
    deck: str
    stake: int
    origin: str = "engine"
    foresight: bool = False

    @property
    def name(self) -> str:
        label = "/foresight" if self.foresight else ""
        return f"{self.goal}/{self.deck}/{self.stake}/{self.origin}{label}"

    @staticmethod
    def named(name: str) -> "Board":
        goal, deck, stake, origin, *label = name.split("/")
        return Board(goal, deck, int(stake), origin, bool(label))


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True)

    goal: str
    deck: str
    stake: int
    origin: Origin
    foresight: bool = False
    place: int = 0  # From 1. It is not stored, as it changes.
    seed: str
    ante: int
    score: Score
    moves: int
    agent: str

    @property
    def board(self) -> Board:
        return Board(self.goal, self.deck, self.stake, self.origin, self.foresight)

    @property
    def file_name(self) -> str:
        origin = "" if self.origin == "engine" else f"{self.origin}-"
        return origin + replay_file_name(self.goal, self.deck, self.stake, self.seed, self.foresight)


class Played(Protocol):
    """A finished game, such as an `Episode`. It may also have `notes`, one for each move."""

    goal: str
    won: bool
    ante: int
    score: float
    config: dict[str, Any]
    moves: list[dict[str, Any]]


class NotEligible(ValueError):
    """The replay may not enter a leaderboard."""


class Leaderboard:
    """Keeps one win per seed, ranked by furthest ante, then the last round's chips, then seed."""

    def __init__(self, store: Store, size: int = BOARD_SIZE) -> None:
        self.store, self._size = store, size
        # The rank of each seed on each board, as last read. Boards only improve, so it is safe to filter by.
        self._known: dict[Board, dict[str, str]] = {}

    @staticmethod
    def open(out: Path, redis_url: str | None = None) -> "Leaderboard":
        """A store that cannot be read is refused now, before any work depends on it."""
        store = open_store(out, redis_url)
        store.boards()
        return Leaderboard(store)

    def submit(self, replay: Run) -> bool:
        """Returns whether the replay took a place. Anything but a verified, standard win raises."""
        header = replay.header
        if not isinstance(header, ReplayHeader):
            raise NotEligible("a recording is not a replay")
        if header.rewound:
            raise NotEligible("a game that was rewound or taken over enters no board")
        if getattr(header, "edited", False):
            raise NotEligible("a game that a bot edited or loaded enters no board")
        if mismatch := verify(replay):
            raise NotEligible(f"the replay does not verify: {mismatch}")
        game = game_of(replay)
        if not game.standard_start:
            raise NotEligible("only runs from a standard start are kept")
        if not header.result.won:
            raise NotEligible("only wins are kept")
        config = game.config()  # Spelled one way, whatever the header says.
        entry = Entry(
            goal=Goal.parse(header.goal).name,
            origin=header.origin,
            foresight=header.foresight,
            agent=header.agent,
            **{key: config[key] for key in ("seed", "deck", "stake")},
            **header.result.model_dump(exclude={"won"}),
        )
        summary = entry.model_dump_json(exclude={"place"})
        item = Item(entry.seed, _rank(entry.ante, entry.score, entry.seed), summary, replay.to_bytes())
        return self.store.offer(entry.board.name, item, self._size)

    def submit_if_it_could_place(self, replay: Run) -> bool:
        """As `submit`, for a replay of our own making, but one that ranks too low is not verified."""
        header = replay.header
        assert isinstance(header, ReplayHeader)
        board = Board(header.goal, header.deck, header.stake, header.origin, header.foresight)
        rank = _rank(header.result.ante, header.result.score, header.seed)
        return self._could_place(board, header.seed, rank) and self.submit(replay)

    def submit_episodes(self, episodes: Iterable[Played], agent: str, origin: Origin = "engine") -> int:
        """Submits those wins that could take a place, and returns how many did. The others cost little."""
        wins = [(_rank(e.ante, e.score, e.config["seed"]), e) for e in episodes if e.won]
        placed = 0
        for rank, win in sorted(wins, key=lambda pair: pair[0]):
            board = Board(win.goal, win.config["deck"], win.config["stake"], origin)
            if self._could_place(board, win.config["seed"], rank):
                # A real win that the engine plays differently cannot be verified, so it is passed over.
                with suppress(*(IllegalAction, NotEligible) if origin == "real" else ()):
                    notes = getattr(win, "notes", None)
                    replay = record(
                        win.config, win.moves, goal=win.goal, agent=agent, origin=origin, notes=notes
                    )
                    placed += game_of(replay).standard_start and self.submit(replay)
        return placed

    def entries(
        self, goal: str | None = None, deck: str | None = None, stake: int | str | None = None
    ) -> list[Entry]:
        """Board by board, the fair ones first, and best first. The arguments narrow the boards."""
        return [entry for board in self._boards(goal, deck, stake) for entry in self._entries(board)]

    def replay(self, entry: Entry) -> Run:
        for item in self.store.items(entry.board.name):
            if Entry.model_validate_json(item.summary).seed == entry.seed:
                return run_from_bytes(item.replay, entry.file_name)
        raise ValueError(f"the win on seed {entry.seed} has left the leaderboard")

    def pull(
        self, folder: Path, goal: str | None = None, deck: str | None = None, stake: int | str | None = None
    ) -> list[Path]:
        """Writes the replays into `folder`, board by board and best first."""
        paths = []
        for board in self._boards(goal, deck, stake):
            for item in self.store.items(board.name):
                paths.append(folder / Entry.model_validate_json(item.summary).file_name)
                write_atomically(paths[-1], item.replay)
        return paths

    def _could_place(self, board: Board, seed: str, rank: str) -> bool:
        if not self._beats_known(board, seed, rank):
            return False
        self._known[board] = {e.seed: _rank(e.ante, e.score, e.seed) for e in self._entries(board)}
        return self._beats_known(board, seed, rank)

    def _beats_known(self, board: Board, seed: str, rank: str) -> bool:
        known = self._known.get(board, {})
        if seed in known:
            return rank < known[seed]
        return len(known) < self._size or rank < max(known.values())

    def _entries(self, board: Board) -> list[Entry]:
        return [
            Entry.model_validate_json(summary).model_copy(update={"place": place})
            for place, summary in enumerate(self.store.summaries(board.name), 1)
        ]

    def _boards(self, goal: str | None, deck: str | None, stake: int | str | None) -> list[Board]:
        goal = None if goal is None else Goal.parse(goal).name
        deck = None if deck is None else catalogue.deck_key(deck)
        stake = None if stake is None else catalogue.stake_number(stake)
        return [
            board
            for board in sorted(map(Board.named, self.store.boards()), key=lambda board: board.foresight)
            if goal in (None, board.goal) and deck in (None, board.deck) and stake in (None, board.stake)
        ]


def _rank(ante: int, score: Score, seed: str) -> str:
    """Text that sorts first for the better win. The bits of floats from zero up sort as the floats do."""
    chips = float(score)
    bits = int.from_bytes(struct.pack(">d", chips)) if chips > 0 else 0
    return f"{9_999 - ante:05d}{2**64 - 1 - bits:016x}{seed}"
