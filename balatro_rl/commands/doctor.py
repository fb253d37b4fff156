"""`doctor`: what is missing on this machine, and how to get it."""

from itertools import chain

import typer

from balatro_cluster.checks import check_storage, check_training
from balatro_cluster.real.checks import check_real_game
from balatro_rl.commands.options import DEFAULT_OUT, Out, Redis


def doctor(out: Out = DEFAULT_OUT, redis: Redis = None) -> None:
    failed = False
    for finding in chain(check_training(), check_storage(out, redis), check_real_game()):
        label = "ok" if finding.ok else "MISSING" if finding.required else "optional"
        print(f"{label:<9}{finding.subject}: {finding.detail}")
        if not finding.ok:
            print(f"{'':<9}{finding.remedy}")
            failed |= finding.required
    if failed:
        raise typer.Exit(1)
