"""The kinds of stage by name. To add one, subclass `StageKind`, list it here, and give `Stage` its keys."""

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.ppo.stages import Critic, Imitate, Reinforce, StageKind, VTrace

KINDS: dict[str, type[StageKind]] = {"imitate": Imitate, "critic": Critic, "ppo": Reinforce}


class _AfterSelfPlay(StageKind):
    """Self-play has an algorithm of its own. This stands for it as the stage before."""

    clones_at_end = True


def stage_kind(experiment: Experiment, name: str | None) -> StageKind:
    kind = KINDS.get(experiment.stage_named(name).kind, _AfterSelfPlay)
    return (VTrace if kind is Reinforce and experiment.asynchronous else kind)(experiment, name)
