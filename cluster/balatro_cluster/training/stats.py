"""What is counted of the games, and the figures that follow from it. No torch and no Ray."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real

from balatro_cluster.store.leaderboard import BOARD_SIZE
from balatro_engine import HAND_NAMES
from balatro_envs import Episode

Figures = dict[str, float]
"""Numbers by their names in TensorBoard, which have the form `group/name`."""

# Policies and runs are judged on at least this many of the latest games, so that luck seldom decides.
JUDGED_GAMES = 1000
_JOKERS_SHOWN = 10


def figures_among(values: Mapping[str, object]) -> Figures:
    """Every finite number whose name has a `/`. RLlib's and Tune's own names have none."""
    numbers = {
        name: float(value) for name, value in values.items() if "/" in name and isinstance(value, Real)
    }
    return {name: number for name, number in numbers.items() if math.isfinite(number)}


@dataclass
class EpisodeStats:
    """Sums over finished episodes, which add up rightly whatever the runners' sizes.

    Episodes that began from a saved position are only counted, in `restarts`.
    """

    episodes: int = 0
    wins: int = 0
    restarts: int = 0
    sums: defaultdict[str, Counter[str | int]] = field(default_factory=lambda: defaultdict(Counter))
    """By group and name, such as `sums["hand_types"]["Flush"]`."""
    top_wins: list[Episode] = field(default_factory=list)
    """No other win of these episodes can reach a leaderboard."""
    latest_loss: Episode | None = None

    @property
    def mean_return(self) -> float:
        return self.sums["reward"].total() / max(self.episodes, 1)

    def count(self, episodes: list[Episode]) -> None:
        for episode in episodes:
            if episode.restart:
                self.restarts += 1
            else:
                self._count(episode)
        self._keep_top(episode for episode in episodes if episode.won and not episode.restart)

    def merge(self, other: "EpisodeStats") -> None:
        self.episodes += other.episodes
        self.wins += other.wins
        self.restarts += other.restarts
        for group, sums in other.sums.items():
            self.sums[group].update(sums)
        self._keep_top(other.top_wins)
        self.latest_loss = other.latest_loss or self.latest_loss

    def keep_records(self, records: "EpisodeStats") -> None:
        """Drops the wins that are not among the best so far, which `records` holds. They cost to send."""
        records._keep_top(self.top_wins)
        self.top_wins = [win for win in self.top_wins if any(win is each for each in records.top_wins)]

    def means(self, group: str) -> Figures:
        """Of an episode. Where none ended, there is only their count."""
        means: Figures = {"count": self.episodes} | ({"restarts": self.restarts} if self.restarts else {})
        if self.episodes:
            means |= {str(name): total / self.episodes for name, total in self.sums["episode"].items()}
            means |= {"win_rate": self.wins / self.episodes, "return": self.mean_return}
        return {f"{group}/{name}": mean for name, mean in means.items()}

    def figures(self) -> Figures:
        sums = self.sums
        figures = self.means("episodes") | self._shares("reward", self.episodes)
        for setting in "stake", "deck":
            if len(games := sums[f"games_by_{setting}"]) > 1:
                wins = sums[f"wins_by_{setting}"]
                figures |= {f"win_rate_by_{setting}/{name}": wins[name] / games[name] for name in games}
        if plays := sums["hand_types"].total():
            for name in HAND_NAMES:
                figures[f"hand_types/{name.lower().replace(' ', '_')}"] = sums["hand_types"][name] / plays
        return figures

    def causes_of_losses(self) -> Figures:
        losses = self.episodes - self.wins
        return self._shares("losses_by_ante", losses) | self._shares("losses_by_blind", losses)

    def jokers(self) -> Figures:
        in_losses = self._shares("jokers_in_losses", self.episodes - self.wins, _JOKERS_SHOWN)
        return self._shares("jokers_in_wins", self.wins, _JOKERS_SHOWN) | in_losses

    def _shares(self, group: str, whole: int, most: int | None = None) -> Figures:
        return {f"{group}/{name}": total / whole for name, total in self.sums[group].most_common(most)}

    def _count(self, episode: Episode) -> None:
        sums = self.sums
        self.episodes += 1
        self.wins += episode.won
        sums["goals"][episode.goal] += 1
        totals = sums["episode"]
        for name in "ante", "score", "steps", "illegal_actions", "money", "rerolls", "skips":
            totals[name] += getattr(episode, name)
        totals["truncated"] += episode.truncation is not None
        for group, amounts in ("reward", episode.rewards), ("hand_types", episode.hand_types):
            totals = sums[group]
            for name, amount in amounts.items():
                totals[name] += amount  # type: ignore[assignment]
        for setting in "stake", "deck":
            sums[f"games_by_{setting}"][episode.config[setting]] += 1
            sums[f"wins_by_{setting}"][episode.config[setting]] += episode.won
        for joker in dict.fromkeys(episode.jokers):
            sums["jokers_in_wins" if episode.won else "jokers_in_losses"][joker] += 1
        if not episode.won:
            sums["losses_by_ante"][episode.ante] += 1
            sums["losses_by_blind"][episode.blind or "none"] += 1
            self.latest_loss = episode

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
class RealStats:
    """What real games played."""

    stats: EpisodeStats = field(default_factory=EpisodeStats)
    trained_steps: int = 0
    stale_steps: int = 0
    """Steps left out of training, because the policy that took them was too old."""
    diverged: int = 0
    """Runs that the engine played differently."""
    trouble: str | None = None

    def merge(self, other: "RealStats") -> None:
        self.stats.merge(other.stats)
        self.trained_steps += other.trained_steps
        self.stale_steps += other.stale_steps
        self.diverged += other.diverged
        self.trouble = self.trouble or other.trouble

    def figures(self) -> Figures:
        return {f"real_{name}": value for name, value in self.stats.figures().items()} | {
            "real_games/trained_steps": self.trained_steps,
            "real_games/stale_steps": self.stale_steps,
            "real_games/diverged_runs": self.diverged,
        }


class LossExplainer:
    """Says why games were lost, each time that enough have ended for shares of them to mean something."""

    ENOUGH_GAMES = 200

    def __init__(self) -> None:
        self._pooled = EpisodeStats()
        self._causes: Figures = {}

    def figures(self, latest: EpisodeStats, at_end: bool) -> Figures:
        self._pooled.merge(latest)
        if self._pooled.episodes < self.ENOUGH_GAMES and not at_end:
            return {}
        pooled, self._pooled = self._pooled, EpisodeStats()
        # A cause that has gone is shown as 0, or its curve would end on its last share.
        self._causes = dict.fromkeys(self._causes, 0.0) | pooled.causes_of_losses()
        return self._causes | pooled.jokers()
