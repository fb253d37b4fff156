"""An agent's choices as targets for the games of a batch, whoever is playing them."""

import math
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balatro_engine import Action, Game
from balatro_engine.encodings.candidate_controls import FIRST_CANDIDATE_ACTION, CandidateControls
from balatro_engine.encodings.slots_v0.controls import SlotControls
from balatro_engine.encodings.slots_v0.layout import CLEAR_ACTION
from balatro_engine.episodes.ledger import Ledger
from balatro_envs import BatchedEnv
from balatro_envs.local import LocalBatch
from balatro_policies.agent import Agent, Option, fair_move, notes_of
from balatro_policies.lessons.candidates import candidate_action, is_preparation
from balatro_policies.lessons.slots import next_actions, one_card_at_a_time
from balatro_policies.loading import load

Targets = NDArray[np.float32]

_LONGEST_PLAN = 8
# The settings that leave a position's observation as it is.
_UNSEEN_SETTINGS = {"goal", "deck", "stake", "reward", "custom_reward", "max_retries", "strict"}


@dataclass(frozen=True)
class _Option:
    moves: list[Action]
    weight: float


@dataclass(frozen=True)
class _Advice:
    """What the agent would do after `made` moves of this ledger's game, the likeliest first."""

    ledger: Ledger
    made: int
    options: list[_Option]

    def still_open(self, ledger: Ledger) -> list[_Option]:
        """What is left of the options that the game has followed since."""
        since = ledger.moves[self.made :]
        if ledger is not self.ledger:
            return []
        followed = (option for option in self.options if option.moves[: len(since)] == since)
        return [_Option(rest, option.weight) for option in followed if (rest := option.moves[len(since) :])]


class Teacher:
    """`agent` is an `Agent`, or what `load` takes. It is reset before each position that it is asked about.

    A `temperature` above 0 spreads a target over the options that the agent weighed. On the assisted env,
    the name `search` means the values of the env's own candidates, at the env's `effort`, which are free.
    """

    def __init__(self, env: BatchedEnv, agent: Agent | str | PathLike[str], temperature: float = 0.0) -> None:
        if not isinstance(env, LocalBatch):
            raise ValueError("a teacher must see the games, so they cannot run on engine workers")
        if not 0 <= temperature < math.inf:
            raise ValueError(f"the temperature must be 0 or more, not {temperature}")
        self._env = env
        self._temperature = temperature
        self._own_values = agent == "search"
        self._agent = load(agent) if isinstance(agent, str | PathLike) else agent
        self._network = _network_for(env, self._agent)
        self._advice: dict[int, _Advice] = {}
        self._questions = 0
        self.rows = 0
        self.unlabelled = 0

    def targets(self) -> Targets:
        """[games, actions], for the present observations. A row sums to 1, or to 0 if it has no label."""
        seats = self._env.seats()
        targets = np.zeros((len(seats), int(self._env.encoding.action_space.n)), np.float32)
        if self._network is not None:
            observation = self._env.observation()
            logits = self._network.predict(observation)[0].numpy()
            targets[:] = self._weights(np.where(observation["action_mask"], logits, -np.inf))
        for index, (ledger, controls) in enumerate(seats):
            if ledger.done:
                targets[index] = 0.0
            elif self._network is not None:
                continue
            elif isinstance(controls, CandidateControls):
                self._label_candidates(targets[index], ledger.game, controls)
            elif isinstance(controls, SlotControls):
                self._label_slots(targets[index], self._open_options(index, ledger), controls)
            else:
                raise ValueError(f"{self._agent.name} cannot teach {self._env.encoding.name}")
        totals = targets.sum(axis=1, keepdims=True)
        self.rows += len(seats)
        self.unlabelled += int((totals == 0).sum())
        np.divide(targets, totals, out=targets, where=totals > 0)
        return targets

    def _label_candidates(self, row: Targets, game: Game, controls: CandidateControls) -> None:
        if self._own_values:
            values = np.array([candidate.value for candidate in controls.candidates])
            row[FIRST_CANDIDATE_ACTION : FIRST_CANDIDATE_ACTION + len(values)] = self._weights(values)
            return
        for rank, option in enumerate(self._ask(game)):
            if found := candidate_action(controls, option.moves):
                row[found[0]] += option.weight
            elif rank == 0:
                return  # Its lesser options alone would teach what it did not want.

    def _label_slots(self, row: Targets, options: list[_Option], controls: SlotControls) -> None:
        """The cards selected so far narrow the options. If they fit none, the selection is cleared."""
        steps = [(next_actions(controls, option.moves[0]), option.weight) for option in options]
        onward = [(actions, weight) for actions, weight in steps if actions not in ([], [CLEAR_ACTION])]
        for actions, weight in onward or steps:
            row[actions] += weight / max(1, len(actions))

    def _open_options(self, index: int, ledger: Ledger) -> list[_Option]:
        """A move takes several steps, and the agent is asked only once."""
        if index in self._advice and (options := self._advice[index].still_open(ledger)):
            return options
        options = [_Option(list(one_card_at_a_time(o.moves)), o.weight) for o in self._ask(ledger.game)]
        options = [option for option in options if option.moves]
        self._advice[index] = _Advice(ledger, len(ledger.moves), options)
        return options

    def _ask(self, game: Game) -> list[_Option]:
        agent = self._agent
        self._questions += 1
        agent.reset(self._questions)
        plan = [fair_move(agent, game, self._questions)]
        noted = notes_of(agent).get("options", []) if self._temperature else []
        if options := self._weighed([option for option in noted if "moves" in option]):
            return options
        trial = game.clone()
        while is_preparation(plan[-1]) and len(plan) < _LONGEST_PLAN:
            trial.step(plan[-1])
            if trial.over:
                break
            plan.append(fair_move(agent, trial, self._questions))
        return [_Option(plan, 1.0)]

    def _weighed(self, noted: list[Option]) -> list[_Option]:
        if noted and all("worth" in option for option in noted):
            scores = [option["worth"] for option in noted]
        else:
            noted = [option for option in noted if option.get("probability")]
            scores = [math.log(option["probability"]) for option in noted]
        options = [
            _Option([Action.from_dict(move) for move in option["moves"]], float(weight))
            for option, weight in zip(noted, self._weights(np.array(scores)) if noted else [], strict=True)
            if np.float32(weight) > 0
        ]
        return sorted(options, key=lambda option: -option.weight)

    def _weights(self, scores: NDArray[Any]) -> NDArray[Any]:
        """Along the last axis, with 1 for the best."""
        if self._temperature:
            weights = np.exp((scores - scores.max(axis=-1, keepdims=True)) / self._temperature)
        else:
            weights = np.arange(scores.shape[-1]) == scores.argmax(axis=-1, keepdims=True)
        return np.asarray(weights)


def _network_for(env: BatchedEnv, agent: Agent) -> Any:
    """A saved policy's network, if it can read the env's observations as they are, all at once."""
    if not hasattr(agent, "network"):
        return None
    from balatro_policies.saved import SavedPolicy  # It needs torch, which such an agent has loaded.

    if type(agent) is not SavedPolicy or agent.network.encoding.name != env.encoding.name:
        return None
    own = agent.settings.model_dump(exclude=_UNSEEN_SETTINGS)
    given = env.settings.model_dump(exclude=_UNSEEN_SETTINGS)
    return agent.network if own == given else None
