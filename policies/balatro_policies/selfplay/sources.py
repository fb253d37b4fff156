"""Games from elsewhere that a run may learn from: other runs' stored games, replays and real recordings."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from balatro_envs.replays.format import ReplayHeader, read_header, read_run
from balatro_policies.lessons.replays import check_replays, refuse_held_out
from balatro_policies.selfplay.games import Examples, game_files, read_seeds

if TYPE_CHECKING:  # Sources are checked before torch is loaded.
    from balatro_policies.selfplay.window import Window


def source_files(source: Path) -> list[Path]:
    """Of a run folder, a folder or one file. It refuses games that a fair test must not be trained on."""
    if not source.exists():
        raise ValueError(f"{source}: no such file or folder of games")
    if files := [file for file in game_files(source) if file.suffix == ".parquet"]:
        for file in files:
            for seed in read_seeds(file):
                refuse_held_out(file, seed)
        return files
    for file in (files := check_replays(source)):
        header = read_header(file)
        if isinstance(header, ReplayHeader) and (header.foresight or header.rewound):
            raise ValueError(
                f"{file}: it was played with foresight or undone, so no fair agent may learn from it"
            )
        if getattr(header, "edited", False):
            raise ValueError(f"{file}: a bot changed this game by other means than moves")
    return files


def examples_from(source: Path, window: "Window") -> Iterator[Examples]:
    """For the window's features."""
    for file in source_files(source):
        yield from window.examples_in(file) if file.suffix == ".parquet" else [_of_replay(file, window)]


def _of_replay(file: Path, window: "Window") -> Examples:
    """As far as the engine can follow it."""
    from balatro_policies.coach.positions import follow
    from balatro_policies.selfplay.examples import CUT_SHORT, ending

    followed = follow(read_run(file))
    if not followed.positions:
        raise ValueError(f"{file}: {followed.problem}")
    *before, last = followed.positions
    draft = window.encoder.draft(iter(before), followed.actions, [])
    last_round = CUT_SHORT if followed.problem else ending(last, last.won, followed.actions)
    return draft.examples(window.encoder.dtype, last_round, last.config()["endless"])
