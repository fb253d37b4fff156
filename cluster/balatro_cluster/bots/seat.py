"""One bot's place: its game, which is kept as a replay."""

import logging
import secrets
import time
from pathlib import Path

from balatro_cluster.sessions.protocol import Code, Json, SessionError, refusing
from balatro_cluster.sessions.session import Header, goal_of
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_engine import Action, Game, IllegalAction
from balatro_envs.goals import Goal
from balatro_envs.replays.format import ReplayHeader, Run, Step, write_run
from balatro_envs.replays.record import record, result_of

MAX_MOVES = 20_000  # A longer game's replay could be too large to open.
WRITE_SECONDS = 10.0
_log = logging.getLogger(__name__)

# A stretch of a game between two edits: where it began, and its moves.
Stretch = tuple[Header, list[Json]]


class Seat:
    """For one thread. A bot with `foresight` sees what is hidden, and its wins go to that leaderboard."""

    def __init__(self, out: Path, agent: str, foresight: Leaderboard | None = None) -> None:
        self._folder = out.absolute() / "bots"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._agent, self._leaderboard = agent, foresight
        self._stretches: list[Stretch] = []
        self._moves, self._write_at = 0, 0.0
        self._file, self._unwritten = Path(), False

    @property
    def occupied(self) -> bool:
        return bool(self._stretches)

    @property
    def game(self) -> Game:
        """A copy."""
        return self._game.clone()

    @property
    def hides_seed(self) -> bool:
        return self._leaderboard is None and self._stretches[-1][0].hides_seed(self._game)

    def begin(self, header: Header) -> None:
        self.leave()
        self._game: Game = header.game_after()
        self._stretches, self._moves = [(header, [])], 0
        self._write_at = time.monotonic() + WRITE_SECONDS
        self._file = self._folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}.jsonl.gz"

    def step(self, move: Json) -> None:
        if self._moves >= MAX_MOVES:
            raise SessionError(
                Code.TOO_MANY_MOVES, f"a game takes at most {MAX_MOVES:,} moves; start another"
            )
        game = self.game  # A copy, so that a move that breaks halfway changes nothing.
        with refusing(Code.ILLEGAL_ACTION, IllegalAction):
            game.step(action := Action.from_dict(move))
        self._game = game
        self._stretches[-1][1].append(action.to_dict())
        self._moves += 1
        self._unwritten = True
        if game.over or (time.monotonic() > self._write_at and not self.hides_seed):
            self._keep()

    def edit(self, changed: Game) -> None:
        """The game goes on from a position that no move led to."""
        earlier = [(header, moves) for header, moves in self._stretches if moves]
        start = Header.starting_at(changed)
        self._stretches, self._game = [*earlier, (start, [])], start.game_after()
        self._unwritten = self._moves > 0

    def leave(self) -> None:
        self._keep()
        self._stretches, self._unwritten = [], False

    def write(self) -> tuple[Path, Run]:
        """Writes the replay as it stands."""
        run = _replay(self._stretches, self._agent, foresight=self._leaderboard is not None)
        write_run(run, self._file)
        self._unwritten = False
        return self._file, run

    def _keep(self) -> None:
        """A full disk must not end a bot's game."""
        if not self._unwritten:
            return
        began = time.monotonic()
        try:
            _, run = self.write()
            if self._leaderboard and self.game.won and not getattr(run.header, "edited", False):
                self._leaderboard.submit_if_it_could_place(run)
        except OSError as error:
            _log.warning("could not keep a game: %s", error)
        # The whole file is written each time, so a long game waits longer.
        self._write_at = time.monotonic() + max(WRITE_SECONDS, 20 * (time.monotonic() - began))


def _replay(stretches: list[Stretch], agent: str, foresight: bool) -> Run:
    """An edit shows as a part of the move before it."""
    start = stretches[0][0].game_after()
    config, edited = start.config(), any(header.start for header, _ in stretches)
    replayable = [] if edited else stretches[0][1]
    run = record(config, replayable, goal=goal_of(config), agent=agent, foresight=foresight)
    if edited:
        playthrough = Goal.parse(goal_of(config)).follow(start)
        for header, moves in stretches:
            playthrough.game = header.game_after()
            run.steps[-1].after = playthrough.game.view(reveal=True)
            for move in moves:
                playthrough.step(Action.from_dict(move))
                run.steps.append(Step(action=move, after=playthrough.game.view(reveal=True)))
        assert isinstance(run.header, ReplayHeader)
        run.header = run.header.model_copy(update={"edited": True, "result": result_of(playthrough)})
    return run
