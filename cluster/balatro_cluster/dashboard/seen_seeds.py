"""Secret seeds that a page has shown. They are then secret in no game that shares them."""

from contextlib import suppress
from pathlib import Path

from balatro_cluster.sessions.session import Header, digest
from balatro_engine import Game
from balatro_envs.files import write_atomically


class SeenSeeds:
    """Each has a folder, with an empty file for the game that showed it. That outlives the game."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def note(self, header: Header, game: Game) -> None:
        """Call it before the game is shown."""
        if "seed" not in header.config and game.over and not self._shown(header).exists():
            with suppress(OSError):  # The game itself has the warning that nothing can be saved.
                write_atomically(self._shown(header) / digest(header.id.encode())[:32], b"")

    def was_seen_early(self, header: Header) -> bool:
        """Whether its seed was shown other than at the end of this very game, played straight through."""
        if not (shown := self._shown(header)).exists() or "seed" in header.config:
            return False
        return header.rewound or not (shown / digest(header.id.encode())[:32]).exists()

    def _shown(self, header: Header) -> Path:
        return self._folder / digest(header.seed.encode())[:32]
