"""`doctor`: what is missing on this machine, and how to get it."""

import pkgutil

import typer

from balatro_rl.commands.options import DEFAULT_OUT, Out, Redis

# Each is "module:function"; the function takes a `Setting` and yields `Finding`s (balatro_cluster.checks).
CHECKS = [
    "balatro_cluster.checks:check_training",
    "balatro_cluster.checks:check_storage",
    "balatro_cluster.real.checks:check_real_game",
]


def doctor(out: Out = DEFAULT_OUT, redis: Redis = None) -> None:
    """Say what is missing on this machine, and how to get it."""
    from balatro_cluster.checks import Setting

    failed = False
    for check in CHECKS:
        for finding in pkgutil.resolve_name(check)(Setting(out, redis)):
            label = "ok" if finding.ok else "MISSING" if finding.required else "optional"
            print(f"{label:<9}{finding.subject}: {finding.detail}")
            if not finding.ok:
                print(f"{'':<9}{finding.remedy}")
                failed |= finding.required
    if failed:
        raise typer.Exit(1)
