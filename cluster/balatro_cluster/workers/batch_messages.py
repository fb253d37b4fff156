"""The batched form of the protocol."""

from pydantic import Field

from balatro_cluster.sessions.protocol import At, Json, Request


class Open(Request):
    """Makes games `first` to `first + size` of a batch of `total`, in place of any under that name."""

    engine: str
    env: str
    settings: Json
    size: int = Field(ge=1)
    first: int = Field(ge=0)
    total: int = Field(ge=1)


class Upload(Request):
    """Its frame is the next piece of a snapshot, which as a whole may be too large for one message."""


class Restore(Request):
    """Continues from the snapshot that was uploaded, or else from the one in Redis."""

    at: At
    """That of the upload, or the earliest that will do from Redis."""


class Advance(Request):
    at: At
    curriculum: Json | None = None
    """It holds for the games that this request and later ones start."""


class Reset(Advance):
    seed: int | None = Field(default=None, ge=0)
    options: Json = Field(default_factory=dict)


class Step(Advance):
    actions: list[int]


class Teach(Request):
    """Asks a built-in agent what it would do in each game."""

    teacher: str
    temperature: float = Field(default=0, ge=0)


class Snapshot(Request):
    """Saves the shard in Redis. If that fails, the reply has the snapshot."""


class Close(Request):
    forget: bool = True
    """False keeps the snapshot in Redis, for the worker that takes over."""


OPERATIONS: dict[str, type[Request]] = {
    "batch_open": Open,
    "batch_upload": Upload,
    "batch_restore": Restore,
    "batch_reset": Reset,
    "batch_step": Step,
    "batch_teach": Teach,
    "batch_snapshot": Snapshot,
    "batch_close": Close,
}
