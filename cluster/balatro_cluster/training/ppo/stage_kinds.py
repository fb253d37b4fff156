"""The kinds of stage by name. To add one, subclass `StageKind`, list it here, and give `Stage` its keys."""

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.ppo.stages import Critic, Imitate, Reinforce, StageKind, VTrace
from balatro_cluster.training.ppo.td import TemporalDifference

KINDS: dict[str, type[StageKind]] = {
    "imitate": Imitate,
    "critic": Critic,
    "ppo": Reinforce,
    "td": TemporalDifference,
}


def stage_kind(experiment: Experiment, name: str | None) -> StageKind:
    kind = KINDS[experiment.stage_named(name).kind]
    return (VTrace if kind is Reinforce and experiment.asynchronous else kind)(experiment, name)
