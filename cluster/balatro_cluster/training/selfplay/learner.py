"""The Learner. It holds the window of games and the trainer; RLlib gives it its device and its peers."""

import time
from collections.abc import Sequence
from typing import Any

import torch
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor, nn

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.checkpoint import learner_bytes, load_parts, restore_adam
from balatro_cluster.training.reports import RunFailure
from balatro_cluster.training.selfplay.stage import stage_named
from balatro_cluster.training.staged import RunLearner
from balatro_cluster.training.stats import Figures
from balatro_envs.assisted import AssistedSettings
from balatro_policies.evaluator import AfterstateValue, build_value_network
from balatro_policies.selfplay.examples import Encoder
from balatro_policies.selfplay.games import Examples
from balatro_policies.selfplay.trainer import Diverged, Trainer
from balatro_policies.selfplay.window import Window


def encoder_for(network: AfterstateValue, experiment: Experiment) -> Encoder:
    assert isinstance(experiment.env, AssistedSettings)
    return Encoder(network.features, experiment.env.effort, experiment.env.endless)


class ValueModule(TorchRLModule):
    def setup(self) -> None:
        self.network = build_value_network(self.model_config["experiment"].network)


class SelfPlayLearner(RunLearner):
    network: AfterstateValue
    _trainer: Trainer | None = None
    _restored: bytes | None = None

    def build(self) -> None:
        super().build()
        experiment = self.experiment
        self.rank = torch.distributed.get_rank() if experiment.learner.count > 1 else 0
        seed = experiment.seed_for("draws", self.rank)
        self.window = Window(encoder_for(self.network, experiment), 0, seed)

    def configure_optimizers(self) -> None:
        """Each stage's trainer has its own."""

    @property
    def playing(self) -> AfterstateValue:
        """The network that plays, whose weights are an average of the trained one's."""
        return self.network if self._trainer is None else self._trainer.average

    def saved(self) -> bytes:
        if self._trainer is None:
            return self._restored or learner_bytes({"network": self.network})
        return learner_bytes(self._parts(self._trainer), self._trainer.optimizer)

    def restore(self, saved: bytes) -> None:
        """It takes effect when a stage is entered."""
        self._restored, self._trainer = saved, None

    def enter(self, name: str, previous: str | None) -> None:
        experiment, restored = self.experiment, load_parts(self.saved())
        self._stage = stage_named(experiment, name).to(self.device)
        settings = self._stage.settings
        self._trainer = trainer = Trainer(self.network, settings, experiment.env.endless)
        self.window.capacity = settings.window // experiment.learner.count
        trainer.average.load_state_dict(restored["network"])
        trainer.network.load_state_dict(restored.get("trained", restored["network"]))
        trainer.average.guidance.copy_(trainer.network.guidance.fill_(settings.guidance))
        # Adam's scales for one loss are wrong for another, and a user's class takes only its own state.
        if (before := experiment.stage_named(previous)).is_selfplay:
            parts = self._parts(trainer)
            if experiment.selfplay_in(before).loss == settings.loss:
                trainer.loss.load_state_dict(restored.get("loss", {}), strict=False)
                restore_adam(restored, parts, trainer.optimizer)
            if before.kind == experiment.stages[name].kind:
                self._stage.load_state_dict(restored.get("stage", {}), strict=False)

    def add(self, games: Sequence[bytes | Examples]) -> tuple[int, int]:
        """Files of games, or single ones. Returns the rounds in them, and those in its window."""
        window = self.window
        examples = (window.examples_in(each) if isinstance(each, bytes) else [each] for each in games)
        added = sum(map(window.add, examples))
        return added, window.rounds

    def learn(self, updates: int, lr: float) -> Figures:
        assert self._trainer is not None
        began = time.process_time()
        try:
            figures = self._stage.learn(self._trainer, self.window, updates, lr)
        except Diverged as error:
            raise RunFailure(f"{error}; lower ppo.lr") from error
        return figures | {"throughput/learning_cpu_seconds": time.process_time() - began}

    def _parts(self, trainer: Trainer) -> dict[str, nn.Module]:
        return {
            "network": trainer.average,
            "trained": self.network,
            "loss": trainer.loss,
            "stage": self._stage,
        }

    def compute_loss_for_module(self, **_: Any) -> Tensor:
        raise NotImplementedError("the trainer draws its own minibatches; see `learn`")
