"""`game ...`: the RLBridge mod, and instances of the real game."""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Install the mod, and run the real game.")

Mods = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The Mods folder of your own game; found if left out.")
]


@app.command()
def install(
    mods: Mods = None,
    link: Annotated[
        bool, typer.Option("--link", help="Link to the mod's source instead of copying it.")
    ] = False,
    connect: Annotated[
        Literal["zmq", "files"] | None, typer.Option(help="Let commands with --attach play your own game.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Record your runs into this folder.")
    ] = None,
) -> None:
    """Put RLBridge into your game's Mods folder. Without --connect or --record it does nothing there."""
    from balatro_cluster.real.install import configure, find_mods_folder, install_mod

    folder = find_mods_folder(mods)
    print(f"{'Linked' if link else 'Copied'} RLBridge to {install_mod(folder, link=link)}")
    configure(folder, connect, record.expanduser() if record else None)
    if connect:
        print(
            "Commands with --attach can now play your game. They replace its saved run: use a spare profile."
        )
    if record:
        print(f"Each new run will be recorded in {record}")
    if connect or record:
        print("Restart Balatro. If the mod does not load, `balatro-rl doctor` says what is missing.")
    else:
        print("The mod stays idle until you install it again with --connect or --record.")
