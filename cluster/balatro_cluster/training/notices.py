"""What a user should know, though training goes on."""

import sys


def warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr, flush=True)
