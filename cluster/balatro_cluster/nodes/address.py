"""Where a cluster's head is. Its services sit on four ports in a row."""

import re
from typing import NamedTuple, Self

DEFAULT_PORT = 8265
HIGHEST_PORT = 65532


class Address(NamedTuple):
    host: str
    port: int = DEFAULT_PORT

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(?:http://)?([\w.-]+)(?::([0-9]{1,5}))?/?", text.strip())
        if not found or not 0 < int(found[2] or DEFAULT_PORT) <= HIGHEST_PORT:
            raise ValueError(
                f"a cluster's address is HOST or HOST:PORT, as `cluster up` prints it, not {text!r}"
            )
        return cls(found[1], int(found[2] or DEFAULT_PORT))

    def __str__(self) -> str:
        return self.host if self.port == DEFAULT_PORT else f"{self.host}:{self.port}"

    @property
    def jobs_url(self) -> str:
        return f"http://{self.host}:{self.port}"

    @property
    def ray_port(self) -> int:
        return self.port + 1

    @property
    def redis_port(self) -> int:
        return self.port + 2

    @property
    def files_port(self) -> int:
        return self.port + 3

    @property
    def files_url(self) -> str:
        return f"tcp://{self.host}:{self.files_port}"

    @property
    def redis_url(self) -> str:
        return f"redis://{self.host}:{self.redis_port}/0"
