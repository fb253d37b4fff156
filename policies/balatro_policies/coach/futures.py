"""Prices any legal move, by making it on copies of the position with all that is hidden dealt afresh."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from balatro_engine import Game, IllegalAction
from balatro_policies.coach.expert import Move, win_chance_between_rounds
from balatro_policies.search import SearchAgent

_VALUED_FUTURES = 8  # Those that the network judges, each of which costs several playouts.
_FEWEST_PLAYOUTS = 32
_CLEAR_CHANCE_ERROR = 0.02  # More rounds are played out while the standard error is above this.


@dataclass(frozen=True)
class Budget:
    effort: int  # Of the look-ahead that plays rounds out.
    most_playouts: int


QUICK = Budget(effort=1, most_playouts=64)  # A player is waiting.
THOROUGH = Budget(effort=2, most_playouts=192)


@dataclass(frozen=True)
class Price:
    win_chance: float
    clear_chance: float | None = None  # Of beating the blind, if the move starts a round or is made in one.


class Futures:
    """Every move meets the same futures, so that luck cancels between moves. Only the view decides them."""

    def __init__(self, game: Game, budget: Budget) -> None:
        self.position = game.redeal(0)
        self._copies = [self.position]
        self._player = SearchAgent(budget.effort)
        self._most_futures = budget.most_playouts

    def involve_luck(self, moves: Sequence[Move]) -> bool:
        """Whether what the player sees next depends on anything hidden."""
        views = (game.view() for game in islice(self._outcomes(moves), _FEWEST_PLAYOUTS))
        first = next(views)
        return any(view != first for view in views)

    def price(self, moves: Sequence[Move]) -> Price:
        if self.position.phase == "selecting_hand" or moves[-1]["type"] == "select_blind":
            return self._price_in_round(moves)
        count = _VALUED_FUTURES if self.involve_luck(moves) or self.position.phase == "round_eval" else 1
        return Price(fmean(map(_value, islice(self._outcomes(moves), count))))

    def _outcomes(self, moves: Sequence[Move]) -> Iterator[Game]:
        for future in range(self._most_futures):
            if future == len(self._copies):
                self._copies.append(self.position.redeal(future))
            game = self._copies[future].clone()
            try:
                for move in moves:
                    game.step(move)
            except IllegalAction:
                continue  # In this future a face-down card forbids it, as an Eternal joker does a sale.
            yield game

    def _price_in_round(self, moves: Sequence[Move]) -> Price:
        """The chance to beat the blind, times the chance to win once it is beaten.

        The engine plays each round out. Look-ahead's own estimate counts luck at its mean and overlooks what
        a discard does to a joker, so it can be sure of a round that is mostly lost.
        """
        cleared: list[Game] = []
        for played, game in enumerate(self._outcomes(moves), 1):
            while game.phase == "selecting_hand":
                game.step(self._player.act(game))
            if not game.over or (game.won and not self.position.won):
                cleared.append(game)
            clear = len(cleared) / played
            if played >= _FEWEST_PLAYOUTS and clear * (1 - clear) / played <= _CLEAR_CHANCE_ERROR**2:
                break
        if self.position.won or not cleared:
            return Price(float(self.position.won), clear)
        return Price(clear * fmean(map(_value, cleared[:_VALUED_FUTURES])), clear)


def _value(game: Game) -> float:
    """The chance to win outside a round. It cashes `game` out."""
    if game.won or game.over:
        return float(game.won)
    if game.phase == "round_eval":
        game.step({"type": "cash_out"})
    return win_chance_between_rounds(game)
