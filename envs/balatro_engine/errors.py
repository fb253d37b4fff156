"""The engine's two errors."""


class IllegalAction(ValueError):
    """A move that the game does not allow now. Nothing has changed."""


class InvalidGame(ValueError):
    """A setting, a view or saved bytes that describe no game."""
