"""Carries out a curriculum: chooses each slot's next game, and keeps late positions to restart from.

A slot restarts only from its own games, so that a batch plays the same however it is split among workers.
"""

import base64
import random
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter

from balatro_engine import Game
from balatro_engine.core.state import SHOP
from balatro_engine.episodes.ledger import Ledger
from balatro_engine.game import state_of
from balatro_envs.curriculum import Curriculum
from balatro_envs.goals import Goal
from balatro_envs.settings import EnvSettings

POSITIONS_A_SLOT = 3
_SHARE_OF_WINS_KEPT = 0.25


@dataclass(frozen=True)
class Position:
    """A game at the first shop of an ante, and how far its rewards had been paid."""

    game: str  # Its bytes, in base 64.
    goal: str
    deck: str
    stake: int
    ante: int
    furthest_ante: int
    furthest_blind: int
    furthest_share: float

    def carry_over(self, ledger: Ledger) -> None:
        """Hieroglyph can bring earlier blinds back, and an endless run may be won already."""
        ledger.won = ledger.game.won
        ledger.ante = self.furthest_ante
        ledger.furthest_blind, ledger.furthest_share = self.furthest_blind, self.furthest_share


@dataclass(frozen=True)
class Deal:
    game: Game
    goal: str
    restart: Position | None = None


@dataclass
class _Slot:
    goal: str
    restart: bool = False
    latest: Position | None = None  # Of the game in progress.
    kept: list[Position] = field(default_factory=list)


_SLOTS = TypeAdapter(list[_Slot])


class Dealer:
    def __init__(self, settings: EnvSettings, count: int) -> None:
        self._settings = settings
        self._slots = [_Slot(settings.goal) for _ in range(count)]
        self.follow(Curriculum())

    def follow(self, curriculum: Curriculum) -> None:
        settings = self._settings
        curriculum.check(settings)
        self._curriculum = curriculum
        self._goals = curriculum.goals or (settings.goal,)
        self._decks = curriculum.decks or (settings.deck,)
        self._stakes = curriculum.stakes or (settings.stake,)
        self._arguments = {goal: Goal.parse(goal).game_arguments() for goal in self._goals}
        self._mixed = len(self._goals) * len(self._decks) * len(self._stakes) > 1

    def forget(self) -> None:
        self._slots = [_Slot(self._settings.goal) for _ in self._slots]

    def fresh(self, seed: str) -> Deal:
        """The seed decides the draws, as it does all else."""
        goal, deck, stake = self._goals[0], self._decks[0], self._stakes[0]
        if self._mixed:
            draw = random.Random(f"mix {seed}").choice
            goal, deck, stake = draw(self._goals), draw(self._decks), draw(self._stakes)
        return Deal(Game(seed, deck, stake, **self._arguments[goal]), goal)

    def next(self, index: int, seed: str) -> Deal:
        if self._curriculum.restarts:
            dice = random.Random(f"restart {seed}")
            usable = [position for position in self._slots[index].kept if self._fits(position)]
            if usable and dice.random() < self._curriculum.restarts:
                position = dice.choice(usable)
                game = Game.from_bytes(base64.b64decode(position.game)).redeal(dice.getrandbits(63))
                return Deal(game, position.goal, position)
        return self.fresh(seed)

    def seat(self, index: int, deal: Deal) -> None:
        slot = self._slots[index]
        slot.goal, slot.restart, slot.latest = deal.goal, deal.restart is not None, None

    def playing(self, index: int) -> tuple[str, bool]:
        """The goal of the slot's game, and whether it is a restart."""
        slot = self._slots[index]
        return slot.goal, slot.restart

    def watch(self, ledgers: list[Ledger], ended: list[int]) -> None:
        """Follows each step. Of a game that has ended, the start of its last ante may be kept."""
        if not self._curriculum.restarts:
            return
        first = self._curriculum.restart_ante
        for slot, ledger in zip(self._slots, ledgers, strict=True):
            state = state_of(ledger.game)
            late_shop = state.phase == SHOP and state.ante >= first and not slot.restart
            if late_shop and (slot.latest is None or state.ante > slot.latest.ante):
                slot.latest = _position(slot.goal, ledger)
        for index in ended:
            slot = self._slots[index]
            if slot.latest is not None and _worth_keeping(ledgers[index]):
                slot.kept = [*slot.kept, slot.latest][-POSITIONS_A_SLOT:]

    def saved(self) -> dict[str, Any]:
        return {"curriculum": self._curriculum.model_dump(), "slots": [asdict(slot) for slot in self._slots]}

    def resume(self, saved: dict[str, Any]) -> None:
        self.follow(Curriculum.model_validate(saved["curriculum"]))
        self._slots = _SLOTS.validate_python(saved["slots"])

    def _fits(self, position: Position) -> bool:
        """It may date from another curriculum."""
        return (
            position.ante >= self._curriculum.restart_ante
            and position.goal in self._goals
            and position.deck in self._decks
            and position.stake in self._stakes
        )


def _position(goal: str, ledger: Ledger) -> Position:
    config = ledger.game.config()
    return Position(
        game=base64.b64encode(ledger.game.to_bytes()).decode(),
        goal=goal,
        deck=config["deck"],
        stake=config["stake"],
        ante=state_of(ledger.game).ante,
        furthest_ante=ledger.ante,
        furthest_blind=ledger.furthest_blind,
        furthest_share=ledger.furthest_share,
    )


def _worth_keeping(ledger: Ledger) -> bool:
    """A lost game has more to teach. An endless one always ends in a loss."""
    config = ledger.game.config()
    if not ledger.won or config["endless"]:
        return not ledger.truncation
    return random.Random(f"keep {config['seed']}").random() < _SHARE_OF_WINS_KEPT
