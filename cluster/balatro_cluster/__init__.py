"""Training, evaluation, engine workers, real games and the store."""

import pkgutil
from typing import Any

# Imported on first use, since they bring Ray or torch.
_PUBLIC = {
    "train": "balatro_cluster.training.api:train",
    "evaluate": "balatro_cluster.evaluation.evaluate:evaluate",
    "compare": "balatro_cluster.evaluation.evaluate:compare",
    "MaskedModule": "balatro_cluster.training.ppo.module:MaskedModule",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(_PUBLIC[name])
