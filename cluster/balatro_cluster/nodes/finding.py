"""Finds the cluster that a user means."""

import os
from pathlib import Path

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.address import Address
from balatro_cluster.nodes.head import Head
from balatro_cluster.nodes.supervisor import NodeState

FOLDER_VARIABLE, DEFAULT_FOLDER = "BALATRO_RL_CLUSTER", Path("~/.balatro-rl/cluster")


def head_at(address: str | None, keys: Path | None = None, folder: Path | None = None) -> Head:
    """What is left out is that of this machine's cluster."""
    folder = folder or Path(os.environ.get(FOLDER_VARIABLE) or DEFAULT_FOLDER)
    folder = folder.expanduser().absolute()
    local = NodeState.read(folder)
    if address is not None:
        place = Address.parse(address)
    elif local:
        place = local.plan.head
    else:
        raise ValueError(f"no cluster is up in {folder}; for another machine's, add --address")
    return Head(place, Keys.given(keys) or Keys(local.plan.keys if local else folder / "keys"))
