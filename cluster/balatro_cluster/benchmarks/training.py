"""Training speed, beside a bare torch loop on the same network, env and PPO settings."""

import signal
import tempfile
import time
from pathlib import Path
from statistics import median

import torch

from balatro_cluster.experiments.files import load_experiment, shipped_experiments
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.runtime.cpu_meter import CpuMeter
from balatro_cluster.training.launch.interruption import Interruption
from balatro_cluster.training.launch.launch import new_launch
from balatro_cluster.training.launch.sites import ThisMachine
from balatro_cluster.training.ppo.rollout import Collector, make_env
from balatro_cluster.training.ppo.stages import Reinforce
from balatro_cluster.training.runs.recorder import Progress
from balatro_cluster.training.runs.run import Run
from balatro_cluster.training.train import train
from balatro_policies.network import BaseNetwork, build_network, entropy, torch_threads
from balatro_policies.trained import shipped

# The first iteration includes start-up, and the second a checkpoint.
_WARM_UP_ITERATIONS = 2
_LEAST_ITERATIONS = 5
_GOLD_GAMES = [
    "env_id=BalatroAssisted-v1",
    "env.stake=gold",
    "stages.improve.curriculum.stakes=[8]",
    "rollout.runners=0",
    "rollout.envs=64",
]


class _Stopwatch:
    """Times iterations by the clock, and by the CPU time of this process and all below it."""

    def __init__(self) -> None:
        self._laps: list[tuple[float, float]] = []
        self._meter = CpuMeter()
        self.start()

    def start(self) -> None:
        self._meter.lap()
        self._clock = time.perf_counter()

    def stop(self) -> None:
        self._laps.append((time.perf_counter() - self._clock, self._meter.lap()))

    def has_measured(self, seconds: float) -> bool:
        laps = self._laps[_WARM_UP_ITERATIONS:]
        return len(laps) >= _LEAST_ITERATIONS and sum(clock for clock, _ in laps) >= seconds

    def figures(self, prefix: str, batch: int) -> dict[str, float]:
        clock, cpu = map(median, zip(*self._laps[_WARM_UP_ITERATIONS:], strict=True))
        return {f"{prefix}_steps_per_s": batch / clock, f"{prefix}_steps_per_cpu_s": batch / cpu}


class _BareLoop:
    def __init__(self, experiment: Experiment, network: BaseNetwork | None = None) -> None:
        self._experiment = experiment
        env = make_env(experiment)
        self._network = network or build_network(env.encoding, experiment.network)
        self._optimiser = torch.optim.Adam(self._network.parameters(), lr=experiment.ppo.lr, fused=True)
        self._collector = Collector(env, self._network, experiment, stream=0)
        self._stage = Reinforce(experiment, None)

    def iterate(self) -> int:
        """Returns how many games ended."""
        ppo = self._experiment.ppo
        fragment = self._stage.sample(self._collector, self._experiment.rollout.steps)
        seen = {key: torch.from_numpy(array) for key, array in fragment.observations.items()}
        batch = {key: torch.from_numpy(array) for key, array in fragment.columns.items()}
        self._stage.prepare(batch, self._network, clone=None)
        for start in [*range(0, len(fragment), ppo.minibatch)] * ppo.epochs:
            rows = slice(start, start + ppo.minibatch)
            log_p, values = self._network({key: column[rows] for key, column in seen.items()})
            ratio = (log_p.gather(1, batch["actions"][rows, None])[:, 0] - batch["action_logp"][rows]).exp()
            advantages = batch["advantages"][rows]
            gain = torch.min(advantages * ratio, advantages * ratio.clamp(1 - ppo.clip, 1 + ppo.clip))
            value_error = (values - batch["value_targets"][rows]).square()
            self._optimiser.zero_grad()
            (ppo.value_weight * value_error - gain - ppo.entropy * entropy(log_p)).mean().backward()
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), ppo.max_grad_norm, foreach=True)
            self._optimiser.step()
        return self._collector.take_stats().episodes


def _gold_games_per_cpu_s(seconds: float) -> float:
    """Sampled and learned from by PPO with `full-run`'s settings, with the shipped network, and without Ray.

    The learning rate is too small to change how long the games last.
    """
    experiment = load_experiment(shipped_experiments()["full-run"], [*_GOLD_GAMES, "ppo.lr=1e-12"])
    network = shipped("trained-v1").network
    assert isinstance(network, BaseNetwork)
    loop, games = _BareLoop(experiment, network), 0
    with torch_threads(1):
        for _ in range(_WARM_UP_ITERATIONS):  # The games start together, so at first few of them end.
            loop.iterate()
        began = time.process_time()
        while not games or time.process_time() - began < seconds:
            games += loop.iterate()
    return games / (time.process_time() - began)


def measure(seconds: float) -> dict[str, float]:
    """Times all that `train` does: Tune, RLlib, curves, policy export and the leaderboard.

    Training waits for its progress report, so the bare loop runs an iteration there. Taking turns, the
    two meet the same load on the machine.
    """
    path = str(shipped_experiments()["first-blind"])
    overrides = ["stop.steps=null", "stop.seconds=null", "learner.gpu=false"]
    whole, bare, interruption = _Stopwatch(), _Stopwatch(), Interruption()

    def take_turn(_run: Run, _progress: Progress) -> None:
        whole.stop()
        bare.start()
        loop.iterate()
        bare.stop()
        if whole.has_measured(seconds):
            interruption.signal = signal.SIGINT
        whole.start()

    site = ThisMachine()
    with tempfile.TemporaryDirectory() as out, new_launch(path, overrides, Path(out), None, site) as launch:
        loop = _BareLoop(launch.template)
        with torch_threads(launch.template.learner.threads):
            train(launch, site, take_turn, interruption)
    (run,) = launch.runs
    if run.error is not None:
        raise run.error
    if interruption.signal is None:
        raise KeyboardInterrupt  # `train` took it for a request to stop.
    batch = launch.template.rollout.batch
    figures = whole.figures("train", batch) | bare.figures("bare_torch", batch)
    return figures | {"train_games_per_cpu_s": _gold_games_per_cpu_s(seconds)}
