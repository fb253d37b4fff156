"""A folder with a cluster's secrets: CURVE keys for the engine workers, Ray's token and Redis's password."""

import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import zmq.auth

from balatro_envs.files import write_atomically

KEYS_VARIABLE = "BALATRO_RL_KEYS"
Side = Literal["server", "client"]
_SIDES: tuple[Side, ...] = ("server", "client")
_TOKEN, _PASSWORD = "ray.token", "redis.password"


@dataclass(frozen=True)
class Keys:
    folder: Path

    @classmethod
    def given(cls, folder: Path | str | None = None) -> Self | None:
        """The keys in `folder`, or else those that the environment names, if it does."""
        folder = folder or os.environ.get(KEYS_VARIABLE)
        return cls(Path(folder).expanduser().absolute()) if folder else None

    def generate(self) -> bool:
        """Makes what is missing and keeps the rest. Returns whether it made anything."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        missing = [side for side in _SIDES if not any(self.folder.glob(f"{side}.key*"))]
        with tempfile.TemporaryDirectory() as drafts:
            for side in missing:
                for draft in map(Path, zmq.auth.create_certificates(drafts, side)):
                    write_atomically(self.folder / draft.name, draft.read_bytes(), private=True)
        texts = [path for name in (_TOKEN, _PASSWORD) if not (path := self.folder / name).exists()]
        for path in texts:
            write_atomically(path, secrets.token_hex(32) + "\n", private=True)
        return bool(missing or texts)

    def public(self, side: Side) -> bytes:
        return self._certificate(f"{side}.key")[0]

    def pair(self, side: Side) -> tuple[bytes, bytes]:
        public, secret = self._certificate(f"{side}.key_secret")
        if secret is None:
            raise ValueError(f"{self.folder / side}.key_secret holds no secret key")
        return public, secret

    def admitted(self) -> set[bytes]:
        """The public keys that may connect: that of every `*.key` file but the server's own."""
        names = [path.name for path in self.folder.glob("*.key") if path.name != "server.key"]
        return {self._certificate(name)[0] for name in names or ["client.key"]}

    @property
    def ray_token(self) -> str:
        return self._text(_TOKEN)

    @property
    def has_redis_password(self) -> bool:
        return (self.folder / _PASSWORD).is_file()

    @property
    def redis_password(self) -> str:
        return self._text(_PASSWORD)

    def _text(self, name: str) -> str:
        text = self._existing(name).read_text(encoding="utf-8-sig").strip()
        if not text:
            raise ValueError(f"{self.folder / name} is empty")
        return text

    def _certificate(self, name: str) -> tuple[bytes, bytes | None]:
        path = self._existing(name)
        try:
            public, secret = zmq.auth.load_certificate(path)
            if all(len(key) == 40 for key in (public, secret or public)):
                return public, secret
        except ValueError:
            pass
        raise ValueError(f"{path} is not a CURVE key file")

    def _existing(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise ValueError(
                f"{self.folder} has no {name}; copy the cluster's keys there, "
                "or make new ones with `balatro-rl keys DIR`"
            )
        return self.folder / name
