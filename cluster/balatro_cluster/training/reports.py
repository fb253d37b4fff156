"""What travels from runners to the trial, and from the trial to the driver. No torch and no Ray."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from balatro_cluster.store.leaderboard import BOARD_SIZE
from balatro_cluster.training.schedule import Position
from balatro_envs import Episode


@dataclass
class Tally:
    """Sums over finished episodes, which add up rightly whatever the runners' sizes.

    Episodes that began from a saved position are only counted, in `restarts`.
    """

    episodes: int = 0
    wins: int = 0
    truncated: int = 0
    steps: int = 0
    antes: int = 0
    score: float = 0.0
    illegal_actions: int = 0
    hand_types: Counter[str] = field(default_factory=Counter)
    rewards: dict[str, float] = field(default_factory=dict)
    restarts: int = 0
    episodes_by_stake: Counter[int] = field(default_factory=Counter)
    wins_by_stake: Counter[int] = field(default_factory=Counter)
    top_wins: list[Episode] = field(default_factory=list)
    """No other win of these episodes can reach a leaderboard."""
    source: int = 0
    """The runner that made it."""
    real: "RealTally | None" = None
    """What real games played meanwhile. It is in none of the other fields."""

    def count(self, episodes: list[Episode]) -> None:
        self.restarts += sum(episode.restart for episode in episodes)
        episodes = [episode for episode in episodes if not episode.restart]
        for episode in episodes:
            self.episodes_by_stake[episode.config["stake"]] += 1
            self.wins_by_stake[episode.config["stake"]] += episode.won
            self.episodes += 1
            self.wins += episode.won
            self.truncated += episode.truncation is not None
            self.steps += episode.steps
            self.antes += episode.ante
            self.score += episode.score
            self.illegal_actions += episode.illegal_actions
            self._add_named(episode.hand_types, episode.rewards)
        self._keep_top(episode for episode in episodes if episode.won)

    def merge(self, other: "Tally") -> None:
        self.restarts += other.restarts
        self.episodes_by_stake.update(other.episodes_by_stake)
        self.wins_by_stake.update(other.wins_by_stake)
        self.episodes += other.episodes
        self.wins += other.wins
        self.truncated += other.truncated
        self.steps += other.steps
        self.antes += other.antes
        self.score += other.score
        self.illegal_actions += other.illegal_actions
        self._add_named(other.hand_types, other.rewards)
        self._keep_top(other.top_wins)
        if other.real is not None:
            self.real = self.real or RealTally()
            self.real.merge(other.real)

    def _add_named(self, hand_types: dict[str, int], rewards: dict[str, float]) -> None:
        for name, plays in hand_types.items():
            self.hand_types[name] += plays
        for term, value in rewards.items():
            self.rewards[term] = self.rewards.get(term, 0.0) + value

    def _keep_top(self, wins: Iterable[Episode]) -> None:
        kept: Counter[tuple[str, str, int]] = Counter()
        ranked = sorted([*self.top_wins, *wins], key=lambda win: (-win.ante, -win.score, win.config["seed"]))
        self.top_wins = []
        for win in ranked:
            board = (win.goal, win.config["deck"], win.config["stake"])
            kept[board] += 1
            if kept[board] <= BOARD_SIZE:
                self.top_wins.append(win)


@dataclass
class RealTally:
    tally: Tally = field(default_factory=Tally)
    trained_steps: int = 0
    stale_steps: int = 0
    """Steps left out of training, because the policy that took them was too old."""
    diverged: int = 0
    """Runs that the engine played differently."""
    trouble: str | None = None

    def merge(self, other: "RealTally") -> None:
        self.tally.merge(other.tally)
        self.trained_steps += other.trained_steps
        self.stale_steps += other.stale_steps
        self.diverged += other.diverged
        self.trouble = self.trouble or other.trouble


@dataclass(repr=False)  # Tune spells out every result for a debug log, and this one holds whole policies.
class Iteration:
    """One round of sampling and learning."""

    position: Position
    tally: Tally
    scalars: dict[str, float]
    """The learner's figures and the timings, by their names in TensorBoard."""
    policy: bytes
    """The policy that played this iteration's steps, as a safetensors file."""
    learned: bytes
    """The policy that came out of it."""
    validation: Tally | None = None
    """How that one did on the validation seeds, if they were played."""
