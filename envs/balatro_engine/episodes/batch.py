"""The loop that steps many episodes, for any encoding."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import Action
from balatro_engine.episodes.ledger import Ledger, Terms
from balatro_engine.episodes.playthrough import Advance
from balatro_engine.errors import IllegalAction
from balatro_engine.game import Game

_MOST_ACTIONS: Final = 1 << 30  # A wild number is illegal like any other, and need not fit a machine word.


class Controls:
    """An encoding at work on one game: it writes that game's observation and turns actions into moves."""

    def reset(self) -> None:
        """Forgets the previous game."""
        raise NotImplementedError

    def look(self, game: Game) -> str:
        """Writes the observation of a new position. Returns why the game does not fit it, or nothing."""
        raise NotImplementedError

    def allows(self, action: i64) -> bool:
        raise NotImplementedError

    def press(self, action: i64) -> Action | None:
        """Takes an allowed action. Returns the move that it completes, or else updates the observation."""
        raise NotImplementedError

    def own_move(self, game: Game) -> Action | None:
        """A move to make without asking the agent. It is sought after every move, before `look`."""
        return None

    def saved(self) -> list[int]:
        """What it holds that the game does not."""
        raise NotImplementedError

    def resume(self, game: Game, saved: list[int]) -> None:
        """Takes up `saved` and writes the observation."""
        raise NotImplementedError


def _allowed(controls: Controls, action: int) -> bool:
    return 0 <= action < _MOST_ACTIONS and controls.allows(action)


@final
class Batch:
    """An episode that has ended stays, with its last observation, until `start` replaces it."""

    def __init__(self, controls: list[Controls], terms: Terms, strict: bool, advance: Advance | None) -> None:
        self.controls = controls
        self.terms = terms
        self.strict = strict
        self.advance = advance
        self.ledgers: list[Ledger] = []
        self.rewards = vec[float]([0.0] * len(controls))
        self.retry_counts = vec[i64]([0] * len(controls))

    def start(self, index: i64, game: Game, first_blind: bool) -> None:
        """The first games must come in order. With `first_blind`, beating one blind wins."""
        ledger = self._seat(index, game, first_blind)
        self.controls[index].reset()
        self._carry_on(ledger, self.controls[index], None)

    def resume(
        self, index: i64, game: Game, first_blind: bool, accounts: dict[str, object], controls: list[int]
    ) -> None:
        ledger = self._seat(index, game, first_blind)
        ledger.resume(accounts)
        self.retry_counts[index] = ledger.retry_count
        self.controls[index].resume(game, controls)

    def step(self, actions: list[int]) -> list[int]:
        """Returns which episodes ended."""
        if self.strict:
            self._insist_on(actions)
        ended: list[int] = []
        index: i64 = 0
        for action in actions:
            ledger, controls = self.ledgers[index], self.controls[index]
            if ledger.done:  # It began at a position from which the controls' own moves ended it.
                ledger.accept()
            elif _allowed(controls, action):
                ledger.accept()
                move = controls.press(action)
                if move is not None:
                    self._carry_on(ledger, controls, move)
            else:
                ledger.refuse()
            self.rewards[index] = ledger.reward
            self.retry_counts[index] = ledger.retry_count
            if ledger.ended():
                ended.append(index)
            index += 1
        return ended

    def _seat(self, index: i64, game: Game, first_blind: bool) -> Ledger:
        ledger = Ledger(game, self.terms, first_blind)
        if index == len(self.ledgers):
            self.ledgers.append(ledger)
        else:
            self.ledgers[index] = ledger
        self.retry_counts[index] = 0
        return ledger

    def _carry_on(self, ledger: Ledger, controls: Controls, move: Action | None) -> None:
        if move is not None:
            ledger.commit(move, self.advance)
        while not ledger.done:
            move = controls.own_move(ledger.game)
            if move is None:
                break
            ledger.commit(move, self.advance)
        overflow = controls.look(ledger.game)
        if not ledger.done:
            ledger.truncation = overflow

    def _insist_on(self, actions: list[int]) -> None:
        """Before any game moves, so that the error leaves the whole batch as it was."""
        for index, action in enumerate(actions):
            if not self.ledgers[index].done and not _allowed(self.controls[index], action):
                where = f" in env {index}" if len(actions) > 1 else ""
                raise IllegalAction(f"action {action} is masked out{where}")
