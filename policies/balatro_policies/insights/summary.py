"""What many studied games say together. `Insights` is the output of `insights --json`."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from balatro_policies.insights.offers import GROUPS
from balatro_policies.insights.study import GameStudy, Valued

Interval = tuple[float, float] | None  # None while it rests on one game.
_ByGame = dict[int, list[float]]

_MOST_PAIRS = 24
_FEWEST_GAMES_A_PAIR = 5
_FIRST_T_VALUES = (12.71, 4.30, 3.18, 2.78)  # Student's, at 95%.


class Worth(BaseModel):
    offered: int
    taken: int
    worth: float
    interval: Interval
    if_always_taken: float


class Item(Worth):
    key: str
    group: str
    antes: dict[int, Worth]


class Pair(BaseModel):
    keys: tuple[str, str]
    games: int
    bonus: float
    interval: tuple[float, float]


class Growth(BaseModel):
    """Means over the games that reached the ante."""

    won: bool
    ante: int
    games: int
    money: float
    best_level: float
    deck_size: float
    improved_cards: float


class Ending(BaseModel):
    blind: str
    played: int
    lost: int


class Insights(BaseModel):
    version: Literal[1] = 1
    agent: str
    effort: int | None
    weights_hash: str | None
    goal: str
    decks: list[str]
    stakes: list[int]
    games: int
    wins: int
    items: list[Item]
    pairs: list[Pair]
    growth: list[Growth]
    endings: list[Ending]
    lost_at_ante: dict[int, int]


def items_of(games: Sequence[GameStudy]) -> list[Item]:
    """The best first."""
    offers: dict[str, list[tuple[int, Valued]]] = defaultdict(list)
    for number, game in enumerate(games):
        for offer in game.offers:
            offers[offer.key].append((number, offer))
    items = []
    for key, its in offers.items():
        antes = {
            ante: _worth([(number, offer) for number, offer in its if offer.ante == ante])
            for ante in sorted({offer.ante for _, offer in its})
        }
        items.append(Item(key=key, group=GROUPS[key], antes=antes, **dict(_worth(its))))
    return sorted(items, key=lambda item: -item.worth)


def _worth(offers: list[tuple[int, Valued]]) -> Worth:
    """An offer can be refused, so a bad one adds nothing. Else the swaps that nobody makes would decide."""
    by_game: _ByGame = defaultdict(list)
    for number, offer in offers:
        by_game[number].append(max(0.0, offer.gain))
    worth, interval = _mean_and_interval(by_game)
    return Worth(
        offered=len(offers),
        taken=sum(offer.taken for _, offer in offers),
        worth=worth,
        interval=interval and (max(0.0, interval[0]), interval[1]),
        if_always_taken=fmean(offer.gain for _, offer in offers),
    )


def pairs_of(games: Sequence[GameStudy]) -> list[Pair]:
    """Ranked by the low end of their intervals, since among thousands of pairs some are high by chance."""
    bonuses: dict[tuple[str, str], _ByGame] = defaultdict(lambda: defaultdict(list))
    for number, game in enumerate(games):
        for offered, held, bonus in game.pairings:
            bonuses[min(offered, held), max(offered, held)][number].append(bonus)
    pairs = []
    for keys, by_game in bonuses.items():
        bonus, interval = _mean_and_interval(by_game)
        if len(by_game) >= _FEWEST_GAMES_A_PAIR and interval and interval[0] > 0:
            pairs.append(Pair(keys=keys, games=len(by_game), bonus=bonus, interval=interval))
    return sorted(pairs, key=lambda pair: -pair.interval[0])[:_MOST_PAIRS]


def _mean_and_interval(by_game: _ByGame) -> tuple[float, Interval]:
    """A game's values share its build, so the interval counts games."""
    count, games = sum(map(len, by_game.values())), len(by_game)
    mean = sum(map(sum, by_game.values())) / count
    if games < 2:
        return mean, None
    squares = sum((sum(values) - mean * len(values)) ** 2 for values in by_game.values())
    t = _FIRST_T_VALUES[games - 2] if games - 2 < len(_FIRST_T_VALUES) else 1.96 + 2.4 / (games - 2)
    radius = t * math.sqrt(squares * games / (games - 1)) / count
    return mean, (max(-1.0, mean - radius), min(1.0, mean + radius))


def growth_of(games: Sequence[GameStudy]) -> list[Growth]:
    reached: dict[tuple[bool, int], list[dict[str, int]]] = defaultdict(list)
    for game in games:
        for ante, facts in game.growth.items():
            reached[game.won, ante].append(facts)
    growth = []
    for (won, ante), rows in sorted(reached.items()):
        means = {name: fmean(row[name] for row in rows) for name in rows[0]}
        growth.append(Growth(won=won, ante=ante, games=len(rows), **means))
    return growth


def endings_of(games: Sequence[GameStudy]) -> list[Ending]:
    played = Counter(blind for game in games for blind in game.blinds)
    lost = Counter(game.ending for game in games if not game.won)
    return [Ending(blind=blind, played=played[blind], lost=count) for blind, count in lost.most_common()]
