"""The one loop that plays many games with an agent, and the ways to deal them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

from balatro_envs import EnvSettings
from balatro_envs.games import GameTable
from balatro_policies.agent import Agent
from balatro_policies.play import PlayedGame, play

DeckAndStake = tuple[str, int]


class Deal(NamedTuple):
    seed: str
    deck: str
    stake: int


def shared_deals(seeds: Iterable[str], cells: Sequence[DeckAndStake]) -> list[Deal]:
    """Every seed on every deck and stake. A seed's games share their shops, so they are not independent."""
    return [Deal(seed, *cell) for seed in seeds for cell in cells]


def split_deals(seeds: Iterable[str], cells: Sequence[DeckAndStake]) -> list[Deal]:
    """Each seed once, with the decks and stakes taking turns."""
    return [Deal(seed, *cell) for seed, cell in zip(seeds, cycle(cells))]


def play_deals(
    agent: Agent,
    deals: Iterable[Deal],
    goal: str = "run",
    *,
    with_replays: bool = False,
    table: GameTable | None = None,
) -> Iterator[PlayedGame]:
    for seed, deck, stake in deals:
        settings = EnvSettings(goal=goal, deck=deck, stake=stake)
        yield play(agent, seed, settings, with_replay=with_replays, table=table)
