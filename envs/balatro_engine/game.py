"""The public face of the engine."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, final

from mypy_extensions import mypyc_attr

from balatro_engine.actions import Action
from balatro_engine.catalogue import ALL_UNLOCKED, make_settings, normal_seed, spell_settings
from balatro_engine.core.settings import FINAL_ANTE
from balatro_engine.core.state import GAME_OVER, PHASE_NAMES, State
from balatro_engine.errors import IllegalAction
from balatro_engine.lookahead.facts.redeal import redealt
from balatro_engine.rules.legality import legal_actions, refusal
from balatro_engine.rules.moves import apply
from balatro_engine.rules.play import Event
from balatro_engine.rules.start import start_run
from balatro_engine.views import number, state_view


@final
@mypyc_attr(acyclic=True)
class Game:
    """One run. The same seed and the same moves give the same run as in Balatro 1.0.1o."""

    def __init__(
        self,
        seed: str,
        deck: str = "b_red",
        stake: int | str = 1,
        hand_sort: str = "rank",
        *,
        ante_start: int = 1,
        ante_end: int = FINAL_ANTE,
        endless: bool = False,
        hand_order: Sequence[str] | None = None,
        profile: str | Sequence[str] = ALL_UNLOCKED,
        _state: State | None = None,
    ) -> None:
        if _state is None:
            settings = make_settings(
                deck, stake, hand_sort, ante_start, ante_end, endless, hand_order, profile
            )
            _state = start_run(settings, normal_seed(seed))
        self._state = _state

    @property
    def over(self) -> bool:
        return self._state.phase == GAME_OVER

    @property
    def won(self) -> bool:
        """Whether the boss of `ante_end` has been survived. It stays so in endless mode."""
        return self._state.won

    @property
    def phase(self) -> str:
        return PHASE_NAMES[self._state.phase]

    @property
    def standard_start(self) -> bool:
        """Whether the run began at ante 1 and its seed and moves explain all of it."""
        return self._state.from_seed and self._state.settings.ante_start == 1

    def config(self) -> dict[str, Any]:
        """The arguments that the run began with. They include the seed, which a fair agent must not read."""
        return {"seed": self._state.streams.seed, **spell_settings(self._state.settings)}

    def step(self, action: object, log: list[Event] | None = None) -> None:
        """Makes a move, given as an `Action` or a dict. A play appends to `log` how its score came about."""
        move = action if isinstance(action, Action) else Action.from_dict(action)
        reason = refusal(self._state, move)
        if reason:
            raise IllegalAction(f"cannot {move.type}: {reason}")
        if log is None:
            apply(self._state, move)
        else:
            events: list[Event] = []
            apply(self._state, move, events)
            log += [{k: number(v) if isinstance(v, float) else v for k, v in e.items()} for e in events]

    def legal_actions(self) -> list[Action]:
        """Every legal move. Reorderings are listed as moves of one card, though `step` takes any order."""
        return legal_actions(self._state)

    def view(self, reveal: bool = False) -> dict[str, Any]:
        """What a player sees. `reveal` adds the faces of hidden cards and the order of the draw pile."""
        return state_view(self._state, reveal)

    def clone(self) -> "Game":
        return game_of(self._state.clone())

    def redeal(self, luck: int) -> "Game":
        """A game with the same `view()`, in which all that is hidden has been drawn afresh from `luck`."""
        return game_of(redealt(self._state, _luck_seed(luck)))

    @staticmethod
    def from_view(view: Mapping[str, Any], seed: str | None = None) -> "Game":
        """A playable game from a view. `seed` decides what the view leaves open, and all luck to come."""
        from balatro_engine.storage.from_view import state_from_view

        return game_of(state_from_view(view, _luck_seed(0) if seed is None else normal_seed(seed)))

    @staticmethod
    def from_save(
        data: bytes | bytearray | memoryview,
        profile: str | Sequence[str] = ALL_UNLOCKED,
        *,
        hand_order: Sequence[str] | None = None,
    ) -> "Game":
        """The exact game in the real game's `save.jkr`, which holds neither `profile` nor `hand_order`."""
        from balatro_engine.storage.from_save import state_from_save

        return game_of(state_from_save(bytes(data), profile, hand_order))

    def to_bytes(self) -> bytes:
        from balatro_engine.storage.snapshot import dump_state

        return dump_state(self._state)

    @staticmethod
    def from_bytes(data: bytes | bytearray | memoryview) -> "Game":
        from balatro_engine.storage.snapshot import load_state

        return game_of(load_state(bytes(data)))

    def hash(self) -> str:
        """A digest of the whole state, hidden parts included."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def __copy__(self) -> "Game":
        return self.clone()

    def __deepcopy__(self, memo: object) -> "Game":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return (_unpickle, (self.to_bytes(),))


def game_of(state: State) -> Game:
    return Game("", _state=state)


def state_of(game: Game) -> State:
    """For the engine's own drivers and look-ahead. The state holds what a player cannot see."""
    return game._state


def _unpickle(data: bytes) -> Game:
    return Game.from_bytes(data)


def _luck_seed(luck: int) -> str:
    return hashlib.sha256(str(luck).encode()).hexdigest()[:8].upper()
