"""The best moves in a position, with the chance to win after each."""

from dataclasses import dataclass
from itertools import pairwise

from balatro_engine import Game
from balatro_envs.replays.words import move_in_words
from balatro_policies.coach.expert import Move, leading_options
from balatro_policies.coach.futures import QUICK, Futures

DECIMALS = 3
_BEYOND_DOUBT = 0.15  # A smaller lead over the agent's choice may be the sampling's, or the network's error.


@dataclass(frozen=True)
class Option:
    moves: list[Move]  # The last is the point of it; any before it reorder cards or sell to make room.
    words: str
    win_chance: float
    clear_chance: float | None  # Of beating the blind, if the moves start a round or are made in one.


@dataclass(frozen=True)
class Advice:
    win_chance: float
    options: list[Option]  # Best first, and none once the game is over.


def advise(game: Game) -> Advice:
    """It depends only on what the player sees, and leaves the game as it was."""
    if game.over:
        return Advice(float(game.won), [])
    futures = Futures(game, QUICK)
    own, *others = leading_options(futures.position)
    choice = priced(futures, own)
    options = [choice, *(priced(futures, moves, choice) for moves in others)]
    options.sort(key=lambda option: -option.win_chance)
    return Advice(options[0].win_chance, options)


def priced(futures: Futures, moves: list[Move], choice: Option | None = None) -> Option:
    """A rival only ties with the agent's `choice`, unless it is better beyond doubt."""
    price = futures.price(moves)
    win_chance = price.win_chance
    if choice is not None and win_chance < choice.win_chance + _BEYOND_DOUBT:
        win_chance = min(win_chance, choice.win_chance)
    clear_chance = None if price.clear_chance is None else round(price.clear_chance, DECIMALS)
    return Option(moves, in_words(futures.position, moves), round(win_chance, DECIMALS), clear_chance)


def in_words(position: Game, moves: list[Move]) -> str:
    """Spells out each reordering too, so that a player can follow it."""
    game = position.clone()
    told = [move_in_words(moves[0], game.view())]
    for made, move in pairwise(moves):
        game.step(made)
        told.append(move_in_words(move, game.view()))
    return "; then ".join(told)
