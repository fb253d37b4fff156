"""A folder of replays as observations and targets, for either env."""

import logging
import random
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from balatro_engine import Action, Game, InvalidGame, catalogue
from balatro_engine.actions import HAND, MOVE, SORT
from balatro_engine.core.cards import position_of
from balatro_engine.encodings.candidate_controls import CandidateControls
from balatro_engine.encodings.slots_v0.controls import SlotControls
from balatro_engine.game import state_of
from balatro_envs import EnvSettings
from balatro_envs.batched import Observation
from balatro_envs.design import design_of
from balatro_envs.replays.format import (
    BadRunFile,
    RecordingHeader,
    StreamedRun,
    find_runs,
    open_run,
    read_header,
)
from balatro_envs.replays.verify import compare_steps, game_of
from balatro_envs.seeds import list_of
from balatro_policies.lessons.candidates import candidate_action
from balatro_policies.lessons.slots import next_actions, one_card_at_a_time
from balatro_policies.lessons.teacher import Targets

# Files are read until they have given this many rows, which are then shuffled together.
ROWS_IN_MEMORY = 8192
_Row = tuple[Observation, list[int]]  # With the actions that are equally right.
_log = logging.getLogger(__name__)


def check_replays(folder: str | PathLike[str]) -> list[Path]:
    """The run files under `folder`. It reads only their headers, and refuses any of a held-out seed."""
    path = Path(folder).expanduser()
    if not path.exists():
        raise ValueError(f"{path}: no such folder of replays")
    files = find_runs([path])
    for file in files:
        try:
            seed = catalogue.normal_seed(read_header(file).seed)
        except InvalidGame as error:
            raise BadRunFile(f"{file}: {error}") from None
        refuse_held_out(file, seed)
    return files


def refuse_held_out(file: Path, seed: str) -> None:
    if (use := list_of(seed)) in ("evaluation", "validation"):
        raise ValueError(
            f"{file}: its seed {seed} is kept for {use}, so nothing may learn from it; "
            "record games on other seeds, with `eval --seeds`"
        )


class ReplayLessons:
    """Passes over the files without end, in an order that `seed` decides.

    `rows` counts those taken. `unlabelled` counts the moves met that the env has no action for, and `passes`
    the times that every file has been read.
    """

    def __init__(
        self, folder: str | PathLike[str], env_id: str, settings: EnvSettings, seed: int = 0
    ) -> None:
        self._folder = folder
        self._files = check_replays(folder)
        self._design = design_of(env_id)
        (self._controls,), self._views = self._design.attach(settings, 1)
        self._dice = random.Random(seed)
        self._diverged: set[Path] = set()
        self._stream = self._endless_rows()
        self.rows = 0
        self.unlabelled = 0
        self.passes = 0

    def take(self, rows: int) -> tuple[Observation, Targets]:
        """A batch of observations, and [rows, actions] of targets that each sum to 1."""
        if rows < 1:
            raise ValueError(f"take at least 1 row, not {rows}")
        try:
            taken = [next(self._stream) for _ in range(rows)]
        except BaseException:
            self._stream = self._endless_rows()  # A generator that has raised is spent.
            raise
        targets = np.zeros((rows, int(self._design.encoding.action_space.n)), np.float32)
        for target, (_, actions) in zip(targets, taken, strict=True):
            target[actions] = 1 / len(actions)
        self.rows += rows
        return {key: np.stack([seen[key] for seen, _ in taken]) for key in self._views}, targets

    def _endless_rows(self) -> Iterator[_Row]:
        while True:
            held: list[_Row] = []
            all_held, skipped_before = True, self.unlabelled
            for file in self._dice.sample(self._files, len(self._files)):
                if len(held) >= ROWS_IN_MEMORY:
                    yield from self._dice.sample(held, len(held))
                    held, all_held = [], False
                held += self._rows_of(file)
            if all_held and not held:
                raise ValueError(
                    f"{self._folder}: no move in these replays is a choice that "
                    f"{self._design.encoding.name} offers with these settings"
                )
            self.passes += 1
            yield from self._dice.sample(held, len(held))
            skipped = self.unlabelled - skipped_before
            while all_held:
                self.passes += 1
                self.unlabelled += skipped
                yield from self._dice.sample(held, len(held))

    def _rows_of(self, file: Path) -> Iterator[_Row]:
        with open_run(file) as run:
            games, moves = self._played(file, run)
        controls = self._controls
        controls.reset()
        if isinstance(controls, CandidateControls):
            return self._candidate_rows(controls, games, moves)
        if isinstance(controls, SlotControls):
            return self._slot_rows(controls, games, moves)
        raise ValueError(f"replays cannot teach {self._design.encoding.name}")

    def _played(self, file: Path, run: StreamedRun) -> tuple[list[Game], list[Action]]:
        """Each move, and the game before it."""
        try:
            game = game_of(run)
        except (InvalidGame, TypeError) as error:
            raise BadRunFile(f"{file}: the header is not a game: {error}") from None
        games: list[Game] = []
        moves: list[Action] = []

        def make(move: Action) -> None:
            before = game.clone()
            game.step(move)
            if move.code == SORT:  # No env sorts, so it is taught as the reordering that it makes.
                order = (position_of(state_of(before).hand, card.id) for card in state_of(game).hand)
                move = Action(MOVE, HAND, order=tuple(order))
            games.append(before)
            moves.append(move)

        if mismatch := compare_steps(run, game, make):
            if not isinstance(run.header, RecordingHeader):
                raise BadRunFile(f"{file}, {mismatch}")
            # The real game went its own way there, and what the player did until then still holds.
            self.unlabelled += mismatch.step + sum(1 for _ in run.steps) - len(moves)
            if file not in self._diverged:
                self._diverged.add(file)
                _log.warning("%s is used only as far as %s", file, mismatch)
        return games, moves

    def _candidate_rows(
        self, controls: CandidateControls, games: list[Game], moves: list[Action]
    ) -> Iterator[_Row]:
        unasked = ("round_eval", "selecting_hand") if controls.autoplay else ("round_eval",)
        at = 0
        while at < len(moves):
            if games[at].phase in unasked:
                at += 1
            elif not controls.look(games[at]) and (found := candidate_action(controls, moves[at:])):
                yield self._design.copied(self._views, 0), [found[0]]
                at += found[1]
            else:
                self.unlabelled += 1
                while at < len(moves) and moves[at].code == MOVE:
                    at += 1
                at += 1

    def _slot_rows(self, controls: SlotControls, games: list[Game], moves: list[Action]) -> Iterator[_Row]:
        for game, whole in zip(games, moves, strict=True):
            rows: list[_Row] = []
            for move in one_card_at_a_time([whole]):
                made, fits = None, not controls.look(game)
                while fits and made is None and (actions := next_actions(controls, move)):
                    rows.append((self._design.copied(self._views, 0), actions))
                    made = controls.press(self._dice.choice(actions))
                if made != move:
                    self.unlabelled += 1
                    if move.code != MOVE:
                        controls.reset()  # As making the move would have.
                    break
                if move.code == MOVE:
                    game.step(move)
            else:
                yield from rows
