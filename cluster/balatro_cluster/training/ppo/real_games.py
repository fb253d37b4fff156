"""Real games inside a rollout worker. Each has a thread, so the worker never waits for one."""

import copy
import itertools
import queue
import threading
import time
from dataclasses import dataclass, field, replace

import gymnasium

import balatro_envs
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.real.client import RealGame
from balatro_cluster.sessions.protocol import Code
from balatro_cluster.training.ppo.rollout import Collector, Fragment
from balatro_cluster.training.ppo.stages import Reinforce
from balatro_cluster.training.stats import EpisodeStats, RealStats
from balatro_cluster.training.validation import play_best_moves
from balatro_envs.seeds import seed_list
from balatro_policies.network import BaseNetwork

_RETRY_SECONDS = 1.0
_FAILURES_IN_A_ROW = 3
# Under RLlib's limit for one call of `sample`.
_LONGEST_WAIT_SECONDS = 540


@dataclass
class _Played:
    version: int
    stats: EpisodeStats = field(default_factory=EpisodeStats)
    fragment: Fragment | None = None
    diverged: int = 0
    trouble: Exception | None = None


class RealFeed:
    """The share of an experiment's real games that falls to one runner, numbered from 0."""

    def __init__(self, experiment: Experiment, network: BaseNetwork, runner: int) -> None:
        self._experiment, self._settings, self._network = experiment, experiment.real_games, network
        assert self._settings.gateway
        self._played: queue.SimpleQueue[_Played] = queue.SimpleQueue()
        self._latest = (0, copy.deepcopy(network.state_dict()))
        self._closing = threading.Event()
        self._trouble: str | None = None
        numbers = range(runner, self._settings.games, max(experiment.rollout.runners, 1))
        self._games = [RealGame(self._settings.gateway) for _ in numbers]
        for number, game in zip(numbers, self._games, strict=True):
            arguments = (game, copy.deepcopy(network), number)
            threading.Thread(target=self._keep_playing, args=arguments, daemon=True).start()

    def gather(self) -> tuple[list[Fragment], RealStats]:
        """Call once an iteration: hands the games the newest weights, and takes what they have played.

        It waits only when the real games are all there is to train on.
        """
        version = self._latest[0] + 1
        self._latest = (version, copy.deepcopy(self._network.state_dict()))
        wanted = len(self._games) if self._settings.role == "alone" else 0
        fragments: list[Fragment] = []
        total, failures, deadline = RealStats(), 0, time.monotonic() + _LONGEST_WAIT_SECONDS
        while len(fragments) < wanted or not self._played.empty():
            try:
                played = self._played.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise TimeoutError(
                    f"the real games have stalled: {self._trouble or 'no step came'}"
                ) from None
            self._trouble = f"a real game failed: {played.trouble}" if played.trouble else None
            # A seat that a dead runner held comes free by itself.
            patient = getattr(played.trouble, "code", None) == Code.TOO_MANY_SESSIONS
            failures = failures + (not patient) if played.trouble else 0
            if wanted and failures >= _FAILURES_IN_A_ROW * wanted:
                raise ConnectionError(self._trouble)
            total.stats.merge(played.stats)
            total.diverged += played.diverged
            if played.fragment and version - played.version > self._settings.max_staleness:
                total.stale_steps += len(played.fragment)
            elif played.fragment:
                total.trained_steps += len(played.fragment)
                fragments.append(played.fragment)
        total.trouble = self._trouble
        return fragments, total

    def close(self) -> None:
        self._closing.set()
        for game in self._games:
            game.release()

    def _keep_playing(self, game: RealGame, network: BaseNetwork, number: int) -> None:
        seeds = itertools.count(number, self._settings.games)
        with game:
            while not self._closing.is_set():
                try:
                    if self._settings.role == "evaluate":
                        self._evaluate(game, network, seed_list("validation", 1, next(seeds))[0])
                    else:
                        self._collect(game, network)
                except Exception as error:  # Only this game's episode is lost.
                    self._played.put(_Played(0, trouble=error))
                    self._closing.wait(_RETRY_SECONDS)

    def _collect(self, game: RealGame, network: BaseNetwork) -> None:
        experiment = self._experiment
        env = balatro_envs.make_batch(experiment.env_id, 1, experiment.env, table=game)
        collector = Collector(env, network, experiment, stream=None)
        stage = Reinforce(experiment, None)
        while not self._closing.is_set():
            version = self._refresh(network)
            fragment = stage.sample(collector, self._settings.steps)
            self._hand_in(game, _Played(version, collector.take_stats(), fragment))

    def _evaluate(self, game: RealGame, network: BaseNetwork, seed: str) -> None:
        """One whole game with the likeliest actions, as `eval` plays a saved policy."""
        played = _Played(self._refresh(network))
        env = gymnasium.make(self._experiment.env_id, table=game, **self._experiment.env.model_dump())
        played.stats.count(play_best_moves(network, [env], iter([{"seed": seed}]), self._closing.is_set))
        self._hand_in(game, played)

    def _refresh(self, network: BaseNetwork) -> int:
        version, weights = self._latest
        network.load_state_dict(weights)
        return version

    def _hand_in(self, game: RealGame, played: _Played) -> None:
        wins = played.stats.top_wins
        played.stats.top_wins = [replace(win, config=game.as_played(win.config)) for win in wins]
        played.diverged, game.diverged_runs = game.diverged_runs, 0
        self._played.put(played)
