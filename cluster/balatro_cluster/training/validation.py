"""Plays validation games with a network's best moves, as `eval` plays a saved policy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium
import numpy as np

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.stats import EpisodeStats
from balatro_envs import Curriculum, Episode
from balatro_envs.assisted import AssistedSettings
from balatro_envs.dealer import Dealer
from balatro_envs.local import BalatroEnv
from balatro_envs.seeds import seed_list
from balatro_policies.calibration import Calibration

if TYPE_CHECKING:
    from balatro_policies.network import BaseNetwork

_GAMES_AT_ONCE = 128


class Outcome(NamedTuple):
    won: bool
    merit: int
    """The ante that an endless game reached, and else 1 for a win."""
    win_logits: list[float]
    """What a network that values afterstates expected at each decision."""


@dataclass
class Validated:
    stats: EpisodeStats = field(default_factory=EpisodeStats)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """By seed."""

    def merge(self, other: "Validated") -> None:
        self.stats.merge(other.stats)
        self.outcomes |= other.outcomes

    def calibration(self) -> Calibration | None:
        games = [self.outcomes[seed] for seed in sorted(self.outcomes)]
        logits = [game.win_logits for game in games]
        return Calibration.fit(logits, [game.won for game in games]) if any(logits) else None


def validate(
    network: Any, experiment: Experiment, numbers: Sequence[int], stop: Callable[[], bool] = lambda: False
) -> Validated:
    """Plays the validation seeds of these numbers, or until `stop`. Each draws one of the run's decks."""
    env, seeds = experiment.env, (seed_list("validation", 1, number)[0] for number in numbers)
    decks, at_once = Curriculum(decks=experiment.validation_decks), min(len(numbers), _GAMES_AT_ONCE)
    games: list[tuple[Episode, list[float]]] = []
    if network.settings.values_afterstates:
        from balatro_policies.evaluator import Evaluator  # These two bring torch.
        from balatro_policies.selfplay.player import Player

        assert isinstance(env, AssistedSettings)
        if (effort := experiment.validation.effort) is not None:
            env = env.model_copy(update={"effort": effort})
        evaluator = Evaluator(network, endless=env.endless)
        player = Player(evaluator, env, seeds, at_once, curriculum=decks, seed=0)
        while player.playing and not stop():
            games += [(each.episode, each.win_logits) for each in player.play(1)]
    else:
        dealer = Dealer(env, 0)
        dealer.follow(decks)
        # Each game has an env of its own, because a batched env would replace those that end.
        envs = [BalatroEnv(experiment.env_id, **env.model_dump()) for _ in range(at_once)]
        deals = ({"game": dealer.fresh(seed).game} for seed in seeds)
        games = [(episode, []) for episode in play_best_moves(network, envs, deals, stop)]
    result = Validated()
    result.stats.count([episode for episode, _ in games])
    for game, logits in games:
        merit = game.ante if env.endless else game.won
        result.outcomes[game.config["seed"]] = Outcome(game.won, merit, logits)
    return result


def play_best_moves(
    network: "BaseNetwork",
    envs: Sequence[gymnasium.Env[Any, Any]],
    deals: Iterator[dict[str, Any]],
    stop: Callable[[], bool],
) -> list[Episode]:
    """A game for each of `deals`, which are options of `reset`. At `stop`, those under way are dropped."""
    playing = {env: env.reset(options=next(deals))[0] for env in envs}
    episodes = []
    while playing and not stop():
        keys = network.encoding.observation_space.keys()
        batch = {key: np.stack([observation[key] for observation in playing.values()]) for key in keys}
        for env, action in zip(list(playing), network.predict(batch)[0].argmax(dim=1).tolist(), strict=True):
            playing[env], *_, info = env.step(action)
            if "summary" in info:
                episodes.append(info["summary"])
                if (deal := next(deals, None)) is not None:
                    playing[env] = env.reset(options=deal)[0]
                else:
                    del playing[env]
    return episodes
