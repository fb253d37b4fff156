"""Plays validation games with a network's best moves, as `eval` plays a saved policy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.stats import EpisodeStats
from balatro_engine import Game
from balatro_envs import Curriculum, Episode
from balatro_envs.assisted import AssistedSettings
from balatro_envs.dealer import Dealer
from balatro_envs.local import BalatroEnv
from balatro_envs.seeds import seed_list
from balatro_policies.calibration import Calibration

if TYPE_CHECKING:
    from balatro_policies.network import BaseNetwork

_GAMES_AT_ONCE = 128


@dataclass
class Validated:
    stats: EpisodeStats = field(default_factory=EpisodeStats)
    seeds_won: set[str] = field(default_factory=set)
    outcomes: dict[str, int] = field(default_factory=dict)
    """By seed: the ante that an endless game reached, and else 1 for a win."""
    win_logits: dict[str, list[float]] = field(default_factory=dict)
    """By seed: what a network that values afterstates expected at each decision."""

    def merge(self, other: "Validated") -> None:
        self.stats.merge(other.stats)
        self.seeds_won |= other.seeds_won
        self.outcomes |= other.outcomes
        self.win_logits |= other.win_logits

    def calibration(self) -> Calibration | None:
        seeds = sorted(self.win_logits)
        won = [seed in self.seeds_won for seed in seeds]
        return Calibration.fit([self.win_logits[seed] for seed in seeds], won) if seeds else None


def validate(network: Any, experiment: Experiment, numbers: Sequence[int]) -> Validated:
    """Plays the validation seeds of these numbers. Each seed draws one of the decks that the run is for."""
    seeds, result = (seed_list("validation", 1, number)[0] for number in numbers), Validated()
    decks, at_once = Curriculum(decks=experiment.validation_decks), min(len(numbers), _GAMES_AT_ONCE)
    if network.settings.values_afterstates:
        from balatro_policies.evaluator import Evaluator  # These two bring torch.
        from balatro_policies.selfplay.player import Player

        env, effort = experiment.env, experiment.validation.effort
        assert isinstance(env, AssistedSettings)
        env = env if effort is None else env.model_copy(update={"effort": effort})
        evaluator = Evaluator(network, endless=env.goal == "endless")
        finished = Player(evaluator, env, seeds, at_once, curriculum=decks, seed=0).play(np.inf)
        episodes = [each.episode for each in finished]
        result.win_logits = {each.game.seed: each.win_logits for each in finished}
    else:
        dealer = Dealer(experiment.env, 0)
        dealer.follow(decks)
        episodes = _play(network, experiment, (dealer.fresh(seed).game for seed in seeds), at_once)
    result.stats.count(episodes)
    result.seeds_won = {episode.config["seed"] for episode in episodes if episode.won}
    endless = experiment.env.goal == "endless"
    result.outcomes = {each.config["seed"]: each.ante if endless else each.won for each in episodes}
    return result


def _play(
    network: "BaseNetwork", experiment: Experiment, waiting: Iterator[Game], at_once: int
) -> list[Episode]:
    """Each game has an env of its own, because a batched env would replace those that end."""
    envs = [BalatroEnv(experiment.env_id, **experiment.env.model_dump()) for _ in range(at_once)]
    playing = {env: env.reset(options={"game": next(waiting)})[0] for env in envs}
    episodes = []
    while playing:
        keys = network.encoding.observation_space.keys()
        batch = {key: np.stack([observation[key] for observation in playing.values()]) for key in keys}
        for env, action in zip(list(playing), network.predict(batch)[0].argmax(dim=1).tolist(), strict=True):
            playing[env], *_, info = env.step(action)
            if "summary" in info:
                episodes.append(info["summary"])
                if (game := next(waiting, None)) is not None:
                    playing[env] = env.reset(options={"game": game})[0]
                else:
                    del playing[env]
    return episodes
