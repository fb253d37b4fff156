"""What a list of played games says about an agent."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist, fmean

from balatro_envs.replays.format import Score
from balatro_envs.replays.record import spelled
from balatro_policies.play import PlayedGame

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(wins: float, games: float) -> tuple[float, float]:
    """The 95% score interval, which stays honest at 0% and 100%."""
    centre = (wins + _Z**2 / 2) / (games + _Z**2)
    margin = _Z * math.sqrt(wins * (games - wins) / games + _Z**2 / 4) / (games + _Z**2)
    return (centre - margin if wins else 0.0, centre + margin if wins < games else 1.0)


@dataclass(frozen=True)
class Outcome:
    won: bool
    ante: int
    ending: str
    score: Score
    ended_by: str

    @staticmethod
    def of(game: PlayedGame) -> "Outcome":
        return Outcome(game.won, game.ante, game.ending, spelled(game.score), game.ended_by)


@dataclass(frozen=True)
class Player:
    agent: str
    effort: int | None
    weights_hash: str | None


@dataclass(frozen=True)
class Summary(Player):
    games: int
    wins: int
    win_rate: float
    interval: tuple[float, float]
    mean_ante: float
    antes: dict[int, int]  # Games by the furthest ante reached.
    losses: dict[str, int]  # Lost games by what ended them, commonest first.
    ended_by: dict[str, int]  # The same for all games, since a won endless game ends at a blind too.
    median_score: Score
    best_score: Score
    cpu_seconds_per_game: float
    failures: dict[str, str]  # By seed.
    results: dict[str, Outcome]  # By seed, in the order of play.

    @staticmethod
    def of(player: Player, games: Sequence[PlayedGame]) -> "Summary":
        wins = sum(game.won for game in games)
        scores = sorted((game.score for game in games), key=lambda score: (math.isnan(score), score))
        return Summary(
            **asdict(player),
            games=len(games),
            wins=wins,
            win_rate=wins / len(games),
            interval=wilson_interval(wins, len(games)),
            mean_ante=fmean(game.ante for game in games),
            antes=dict(sorted(Counter(game.ante for game in games).items())),
            losses=dict(Counter(game.ending for game in games if not game.won).most_common()),
            ended_by=dict(Counter(game.ended_by for game in games).most_common()),
            median_score=spelled(scores[(len(scores) - 1) // 2]),
            best_score=spelled(scores[-1]),
            cpu_seconds_per_game=fmean(game.cpu_seconds for game in games),
            failures={game.config["seed"]: game.failure for game in games if game.failure},
            results={game.config["seed"]: Outcome.of(game) for game in games},
        )


@dataclass(frozen=True)
class Mean:
    """An agent's win rate over several decks and stakes."""

    agent: str
    games: int
    win_rate: float
    interval: tuple[float, float]

    @staticmethod
    def of(summaries: Sequence[Summary]) -> "Mean":
        by_seed: dict[str, list[bool]] = defaultdict(list)
        for summary in summaries:
            for seed, outcome in summary.results.items():
                by_seed[seed].append(outcome.won)
        games = sum(summary.games for summary in summaries)
        rate = sum(summary.wins for summary in summaries) / games
        # Games on one seed tend to end alike, so they count as fewer: Kish's effective sample size.
        variance = sum((sum(wins) - rate * len(wins)) ** 2 for wins in by_seed.values()) / games**2
        effective = min(games, rate * (1 - rate) / variance) if variance else len(by_seed)
        return Mean(summaries[0].agent, games, rate, wilson_interval(rate * effective, effective))


@dataclass(frozen=True)
class Comparison:
    """Two agents on the same seeds. Only the seeds that one of them alone won tell them apart."""

    only_first: int
    only_second: int
    difference: float  # The first's win rate less the second's.
    interval: tuple[float, float]
    p_value: float

    @staticmethod
    def of(first: Sequence[bool], second: Sequence[bool]) -> "Comparison":
        pairs = Counter(zip(first, second, strict=True))
        ahead, behind = pairs[True, False], pairs[False, True]
        # Agresti and Min's 95% interval: Wald's, with half a game added to each of the four cells.
        games = len(first) + 2
        centre = (ahead - behind) / games
        margin = _Z * math.sqrt(ahead + behind + 1 - (ahead - behind) ** 2 / games) / games
        return Comparison(
            only_first=ahead,
            only_second=behind,
            difference=(ahead - behind) / len(first),
            interval=(max(-1.0, centre - margin), min(1.0, centre + margin)),
            p_value=_sign_test(ahead, behind),
        )


def _sign_test(ahead: int, behind: int) -> float:
    """McNemar's exact test, two-sided."""
    count = ahead + behind
    log_scale = math.lgamma(count + 1) - count * math.log(2)
    tail = range(min(ahead, behind) + 1)
    chances = (math.exp(log_scale - math.lgamma(k + 1) - math.lgamma(count - k + 1)) for k in tail)
    return min(1.0, 2 * sum(chances))
