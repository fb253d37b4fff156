"""Prices any legal move, by making it on copies of the position with all that is hidden dealt afresh."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import numpy as np

from balatro_engine import Game, IllegalAction
from balatro_engine.game import state_of
from balatro_policies.coach.expert import Move, win_chance_between_rounds
from balatro_policies.search import SearchAgent

_VALUED_FUTURES = 8  # Those that the network judges, which takes most of the time.
_USUAL_FUTURES = 24
_MOST_FUTURES = 96
_CLEAR_CHANCE_ERROR = 0.02  # More futures are dealt while the standard error is above this.
_PLAYOUT_EFFORT = 2
_TURNS = ("play", "discard", "select_blind")


@dataclass(frozen=True)
class Price:
    win_chance: float
    clear_chance: float | None = None  # Of beating the blind, if the move starts a round or is made in one.


class Futures:
    """Every move meets the same futures, so that luck cancels between moves. Only the view decides them."""

    def __init__(self, game: Game) -> None:
        self.position = game.redeal(0)
        self._copies = [self.position]
        self._player = SearchAgent(_PLAYOUT_EFFORT)

    def involve_luck(self, moves: Sequence[Move]) -> bool:
        """Whether what the player sees next depends on anything hidden."""
        views = (game.view() for game in islice(self._outcomes(moves), _USUAL_FUTURES))
        first = next(views)
        return any(view != first for view in views)

    def price(self, moves: Sequence[Move]) -> Price:
        if self.position.phase == "selecting_hand" or moves[-1]["type"] == "select_blind":
            return self._price_in_round(moves)
        count = _VALUED_FUTURES if self.involve_luck(moves) or self.position.phase == "round_eval" else 1
        return Price(fmean(map(self._value, islice(self._outcomes(moves), count))))

    def _outcomes(self, moves: Sequence[Move]) -> Iterator[Game]:
        for future in range(_MOST_FUTURES):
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
        """The chance to beat the blind, times the chance to win once it is beaten."""
        alive: list[Game] = []
        clears: list[float] = []
        for game in self._outcomes(moves):
            self._finish_turn(game, moves[-1]["type"])
            clears.append(self._clear_chance(game))
            if game.won or not game.over:
                alive.append(game)
            if len(clears) >= _USUAL_FUTURES and np.std(clears) / len(clears) ** 0.5 <= _CLEAR_CHANCE_ERROR:
                break
        clear = fmean(clears)
        if self.position.won or not alive:
            return Price(float(self.position.won), clear)
        return Price(clear * fmean(map(self._value, alive[:_VALUED_FUTURES])), clear)

    def _finish_turn(self, game: Game, last_move: str) -> None:
        """Follows a use or a sale with a play or discard, since a deeper look alone raises an estimate."""
        while game.phase == "selecting_hand" and last_move not in _TURNS:
            move = self._player.act(game)
            game.step(move)
            last_move = move.type

    def _clear_chance(self, game: Game) -> float:
        if game.phase != "selecting_hand":
            return float(not game.over or (game.won and not self.position.won))
        self._player.act(game)
        return float(self._player.notes()["value"])

    def _value(self, game: Game) -> float:
        """The chance to win, given that any round under way is won. It plays `game` on to the next shop."""
        state = state_of(game)
        while game.phase == "selecting_hand":
            move = self._player.act(game)
            if move.type == "play" and state.hands_left == 1:
                state.chips = state.target
            game.step(move)
        if game.won or game.over:
            return float(game.won)
        if game.phase == "round_eval":
            game.step({"type": "cash_out"})
        return win_chance_between_rounds(game)
