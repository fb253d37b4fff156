"""A stage of self-play: how its games are played, and how they are learned from. No Ray."""

from collections.abc import Iterator

from torch import nn

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.launch.sources import selfplay_teacher
from balatro_envs.assisted import AssistedSettings
from balatro_envs.plugins import is_class_name, load_class
from balatro_policies.evaluator import Evaluator
from balatro_policies.features import BaseFeatures
from balatro_policies.selfplay.examples import Encoder
from balatro_policies.selfplay.player import Player
from balatro_policies.selfplay.trainer import Trainer
from balatro_policies.selfplay.window import Window


class SelfPlayStage(nn.Module):
    """Each runner and each learner makes one when the stage begins. A subclass is a `kind` of stage.

    Checkpoints keep the buffers of the learner's.
    """

    def __init__(self, experiment: Experiment, name: str) -> None:
        super().__init__()
        self.experiment, self.name = experiment, name
        stage = experiment.stages[name]
        self.settings, self.curriculum = experiment.selfplay_in(stage), stage.curriculum
        self.minibatch = experiment.ppo_in(stage).minibatch // experiment.learner.count

    def player(self, evaluator: Evaluator, seeds: Iterator[str], seed: int) -> Player:
        """In a runner. The evaluator's weights are kept up to date."""
        env, games = self.experiment.env, self.experiment.rollout.envs
        assert isinstance(env, AssistedSettings)
        playing, student = self.playing(evaluator)
        encoder = None if student is None else Encoder(student, env.effort, evaluator.endless)
        return Player(playing, env, seeds, games, self.settings, self.curriculum, encoder, seed)

    def playing(self, evaluator: Evaluator) -> tuple[Evaluator, BaseFeatures | None]:
        """Who makes the moves. If that is a teacher, the features of its student too."""
        if (name := self.experiment.stages[self.name].teacher) is None:
            return evaluator, None
        teacher = selfplay_teacher(name)
        if teacher.simulations:
            searching = {"simulations": teacher.simulations, "search_share": 1}
            self.settings = self.settings.model_copy(update=searching)
        teacher.evaluator.endless = evaluator.endless
        return teacher.evaluator, evaluator.features

    def learn(self, trainer: Trainer, window: Window, updates: int, lr: float) -> dict[str, float]:
        """In a learner, whenever updates are due. Returns figures by their names in TensorBoard."""
        return trainer.learn(window, updates, self.minibatch, lr)


def stage_named(experiment: Experiment, name: str) -> SelfPlayStage:
    kind = experiment.stages[name].kind
    return (load_class(kind, SelfPlayStage) if is_class_name(kind) else SelfPlayStage)(experiment, name)
