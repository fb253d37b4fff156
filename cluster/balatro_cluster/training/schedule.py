"""Where a run is in its stages, and what that means for the next iteration. No torch and no Ray."""

from dataclasses import dataclass, replace

from balatro_cluster.experiments.schema import Experiment, Ppo, Stage


@dataclass(frozen=True)
class RunPosition:
    """Totals for the run, and for the stage of its latest iteration."""

    steps: int = 0
    seconds: float = 0.0
    stage: str | None = None
    stage_steps: int = 0
    stage_seconds: float = 0.0

    def after(self, steps: int, seconds: float) -> "RunPosition":
        in_stage = self.stage_steps + steps, self.stage_seconds + seconds
        return RunPosition(self.steps + steps, self.seconds + seconds, self.stage, *in_stage)


@dataclass(frozen=True)
class Hyperparameters:
    """Those of one iteration: `ppo.lr` and `kl_coeff`, which is the stage's `pull`, change over a stage."""

    ppo: Ppo
    kl_coeff: float = 0.0


class Schedule:
    """It follows from the experiment alone, so a resumed run may lengthen a stage or add one."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._names = list(experiment.stages)

    def stage(self, position: RunPosition) -> Stage:
        return self._experiment.stage_named(position.stage)

    def number(self, position: RunPosition) -> int:
        """From 1. It is 0 before the first stage, and in a run without stages."""
        return 0 if position.stage is None else self._names.index(position.stage) + 1

    def stage_over(self, position: RunPosition) -> bool:
        return self.stage(position).reached(position.stage_steps, position.stage_seconds) is not None

    def next_start(self, position: RunPosition) -> RunPosition:
        """The position at which the next iteration begins: this one, or the start of the next stage."""
        later = self._names[self.number(position) :]
        if later and (position.stage is None or self.stage_over(position)):
            return replace(position, stage=later[0], stage_steps=0, stage_seconds=0.0)
        return position

    def hyperparameters(self, position: RunPosition) -> Hyperparameters:
        stage = self.stage(position)
        done = stage.share_done(position.stage_steps, position.stage_seconds)
        ppo = self._experiment.ppo_in(stage)
        if stage.final_lr is not None:
            ppo = ppo.model_copy(update={"lr": ppo.lr + done * (stage.final_lr - ppo.lr)})
        return Hyperparameters(ppo, stage.pull * (1 - done))

    def ending(self, position: RunPosition) -> str | None:
        """The key of the bound that has ended the run, if one has."""
        if bound := self._experiment.stop.reached(position.steps, position.seconds):
            return f"stop.{bound}"
        is_last = self.number(position) == len(self._names)
        bound = self.stage(position).reached(position.stage_steps, position.stage_seconds)
        return f"stages.{position.stage}.{bound}" if bound and is_last else None

    def validates(self, before: RunPosition, after: RunPosition) -> bool:
        """Whether validation follows the iteration between these two."""
        validation = self._experiment.validation
        if validation.games is None:
            return False
        network = self._experiment.network
        unchanged = self.stage(after).kind == "critic" and network.separate_value and not network.custom
        if unchanged and self.number(after) > 1:
            return False  # This policy was validated at the end of the stage before.
        if validation.steps:
            due = before.steps // validation.steps < after.steps // validation.steps
        else:  # Each time that the steps double, lest an early policy stay the best for want of a test.
            ends = self.stage(after).ends or self._experiment.stop.ends
            lasting = self._experiment.start_from or not ends
            due = bool(lasting) and before.steps.bit_length() < after.steps.bit_length()
        return bool(due or self.stage_over(after) or self.ending(after))

    def seconds_left(self, position: RunPosition, steps_per_s: float) -> float | None:
        """At the present rate. None if nothing ends the run."""
        left = self.stage(position).seconds_left(position.stage_steps, position.stage_seconds, steps_per_s)
        for name in self._names[self.number(position) :]:
            left += self._experiment.stages[name].seconds_left(0, 0, steps_per_s)
        left = min(left, self._experiment.stop.seconds_left(position.steps, position.seconds, steps_per_s))
        return None if left == float("inf") else left
