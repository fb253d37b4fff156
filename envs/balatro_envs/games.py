"""The games behind an env, single or batched: starting them, summing them up and saving them."""

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from balatro_engine import ENGINE_VERSION, Action, Game
from balatro_engine.core.state import GAME_OVER, ROUND_EVAL, SELECTING_HAND
from balatro_engine.episodes.batch import Batch
from balatro_engine.episodes.ledger import Ledger, Terms
from balatro_engine.episodes.playthrough import Playthrough
from balatro_engine.game import state_of
from balatro_engine.rules.antes import blind_kind
from balatro_envs.batched import Episode, Observation
from balatro_envs.curriculum import Curriculum
from balatro_envs.custom_reward import CustomReward
from balatro_envs.dealer import Deal, Dealer
from balatro_envs.design import Design, design_of
from balatro_envs.seeds import TrainingSeeds, training_seed
from balatro_envs.settings import EnvSettings

SNAPSHOT_VERSION = 1
_MAX_SNAPSHOT_BYTES_A_GAME = 2**21
Seed = int | list[int | None] | tuple[int | None, ...] | None


class GameTable(Protocol):
    """Somewhere else that one game is played, such as the real game. Each call returns the position."""

    def start(self, config: dict[str, Any]) -> Game: ...

    def step(self, action: Action) -> Game: ...


class Games:
    """`part` makes them the games from `first` on of a batch of `total`, whose others run elsewhere."""

    def __init__(
        self,
        design: Design,
        settings: EnvSettings,
        count: int,
        table: GameTable | None,
        part: tuple[int, int] | None = None,
    ) -> None:
        if table is not None and count != 1:
            raise ValueError(f"a table holds one game, not {count}")
        self._design = design
        self._settings = settings
        self._count = count
        self._dealer = Dealer(settings, count)
        self._table = table
        self._table_config: dict[str, Any] | None = None  # A game rebuilt from a view does not know its seed.
        self._first, self._total = part or (0, count)
        self._deal(None, 0)
        controls, self._views = design.attach(settings, count)
        terms = Terms(settings.reward.model_dump(), settings.max_retries)
        self.batch = Batch(controls, terms, settings.strict, None if table is None else table.step)
        custom = settings.custom_reward
        self._custom = None if custom is None else CustomReward(custom, settings.reward.custom)

    def ledgers(self) -> list[Ledger]:
        if not self.batch.ledgers:
            raise ResetNeeded("there is no game yet; call reset()")
        return self.batch.ledgers

    def set_curriculum(self, curriculum: Curriculum) -> None:
        if curriculum.restarts and self._table is not None:
            raise ValueError("a table starts its games from seeds, so it cannot play restarts")
        self._dealer.follow(curriculum)

    def reset(self, seed: Seed, options: dict[str, Any] | None) -> None:
        options = options or {}
        if unknown := options.keys() - {"seed", "stream", "game"}:
            raise ValueError(f"unknown reset option {unknown.pop()!r}; the options are seed, stream and game")
        if "game" in options and ("seed" in options or self._table is not None):
            raise ValueError("the reset option `game` goes with neither `seed` nor a table")
        given = [self._dealer.fresh(text) for text in self._one_each(options, "seed", str)]
        given += [Deal(game.clone(), self._settings.goal) for game in self._one_each(options, "game", Game)]
        if any(deal.game.over for deal in given):
            raise ValueError("cannot start an episode from a game that is over")
        if seed is not None or "stream" in options:
            self._deal(seed, options.get("stream", 0))
        self._dealer.forget()
        for index in range(self._count):
            self.start(index, given[index] if given else None)
        for ledger in self.batch.ledgers:
            if ledger.truncation:
                raise ValueError(f"cannot start from this game: {ledger.truncation}")

    def start(self, index: int, deal: Deal | None = None) -> None:
        deal = deal or self._dealer.next(index, self._next_seed(index))
        game = deal.game
        if self._table is not None:
            self._table_config = game.config()
            game = self._table.start(game.config())
        self._dealer.seat(index, deal)
        self.batch.start(index, game, deal.goal == "first_blind")
        if deal.restart is not None:
            deal.restart.carry_over(self.batch.ledgers[index])
        if self._custom is not None:
            self._custom.start(index, self.batch.ledgers[index])

    def step(self, actions: list[int], over: Sequence[int] = ()) -> list[Episode]:
        """Returns the episodes that ended. Each game's reward is then in `batch.rewards`.

        The episodes in `over` ignore their actions, earn nothing and are replaced.
        """
        ledgers = self.ledgers()
        for index in over:
            ledgers[index].done = True  # A truncated game could play on.
        ended = [index for index in self.batch.step(actions) if index not in over]
        for index in over:
            self.start(index)
        self._dealer.watch(ledgers, ended)
        if self._custom is not None:
            rewards = self.batch.rewards
            for index, ledger in enumerate(ledgers):
                rewards[index] += self._custom.pay(index, ledger)
        return [self._summary(index, ledgers[index]) for index in ended]

    def observation(self, rows: Any = slice(None)) -> Observation:
        return self._design.copied(self._views, rows)

    def masks(self) -> NDArray[np.bool_]:
        self.ledgers()  # It refuses a batch that was never reset.
        return self._views["action_mask"].astype(bool)

    def _summary(self, index: int, ledger: Ledger) -> Episode:
        goal, restart = self._dealer.playing(index)
        return episode_of(
            ledger,
            env_index=index,
            goal=goal,
            truncation=ledger.truncation or None,
            steps=ledger.steps,
            illegal_actions=ledger.illegal_actions,
            hand_types=ledger.hand_types(),
            rewards=ledger.rewards() | ({"custom": self._custom.paid[index]} if self._custom else {}),
            config=self._table_config or ledger.game.config(),
            restart=restart,
        )

    def snapshot(self) -> bytes:
        games = [
            [base64.b64encode(ledger.game.to_bytes()).decode(), ledger.saved(), controls.saved()]
            for ledger, controls in zip(self.batch.ledgers, self.batch.controls, strict=False)
        ]
        saved = {"identity": self._identity(), "seeds": self._positions, "games": games}
        saved |= {"dealer": self._dealer.saved(), "stride": self._stride}
        if self._custom is not None:
            saved["custom"] = [self._custom.paid[index] for index in range(len(games))]
        return zlib.compress(json.dumps(saved).encode(), 1)

    def restore(self, snapshot: bytes) -> None:
        try:
            most = self._count * _MAX_SNAPSHOT_BYTES_A_GAME
            saved = json.loads(zlib.decompressobj().decompress(snapshot, most))
            differing = [key for key, value in self._identity().items() if saved["identity"][key] != value]
        except (zlib.error, ValueError, LookupError, TypeError):
            raise ValueError("the snapshot is damaged, or is not of a batch of this size") from None
        if differing:
            raise ValueError(f"the snapshot is of a batch with another {differing[0]}")
        games = [Game.from_bytes(base64.b64decode(game)) for game, _, _ in saved["games"]]
        self._dealer.resume(saved["dealer"])
        for index, (game, (_, accounts, controls)) in enumerate(zip(games, saved["games"], strict=True)):
            goal, _ = self._dealer.playing(index)
            self.batch.resume(index, game, goal == "first_blind", accounts, controls)
            if self._custom is not None:
                self._custom.start(index, self.batch.ledgers[index], saved["custom"][index])
        self._positions, self._stride = saved["seeds"], saved.get("stride", self._total)

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled objects cannot be pickled or copied, so a copy is made from a snapshot."""
        if self._table is not None:
            raise TypeError("an env whose game is played somewhere else cannot be copied")
        part = self._first, self._total
        return _restored, (self._design.encoding.name, self._settings, self._count, part, self.snapshot())

    def _deal(self, seed: Seed, stream: int) -> None:
        """Slots take turns in one stream, so that no slot's seeds depend on when its neighbours end.

        With a list, each slot has the stream of a single env with its seed.
        """
        if seed is None or isinstance(seed, int):
            first = TrainingSeeds(seed, stream).position + 1 + self._first
            self._positions, self._stride = list(range(first, first + self._count)), self._total
        else:
            self._positions, self._stride = [TrainingSeeds(each, stream).position + 1 for each in seed], 1

    def _next_seed(self, index: int) -> str:
        seed = training_seed(self._positions[index])
        self._positions[index] += self._stride
        return seed

    def _identity(self) -> dict[str, Any]:
        return {
            "snapshot version": SNAPSHOT_VERSION,
            "engine version": ENGINE_VERSION,
            "env": self._design.encoding.name,
            "size": self._count,
            "part": [self._first, self._total],
            **self._settings.model_dump(mode="json"),
        }

    def _one_each(self, options: dict[str, Any], name: str, kind: type) -> list[Any]:
        value = options.get(name)
        if value is None:
            return []
        values = list(value) if isinstance(value, list | tuple) else [value] * self._count
        if len(values) != self._count or not all(isinstance(each, kind) for each in values):
            raise ValueError(f"the reset option `{name}` takes a {kind.__name__}, or a list of {self._count}")
        return values


def _restored(
    env_id: str, settings: EnvSettings, count: int, part: tuple[int, int], snapshot: bytes
) -> Games:
    games = Games(design_of(env_id), settings, count, None, part)
    games.restore(snapshot)
    return games


def episode_of(played: Playthrough, **accounts: Any) -> Episode:
    """`accounts` are the fields that the game and its moves do not tell."""
    state, moves = state_of(played.game), [move.to_dict() for move in played.moves]
    kinds = [move["type"] for move in moves]
    played_out = state.phase == GAME_OVER and bool(kinds) and kinds[-1] != "restart_run"
    in_round = played_out or state.phase in (SELECTING_HAND, ROUND_EVAL)
    return Episode(
        won=played.won,
        ante=played.ante,
        score=played.score,
        moves=moves,
        blind=blind_kind(state, state.blind).key if in_round else "",
        money=state.money,
        rerolls=kinds.count("reroll"),
        skips=kinds.count("skip_blind"),
        jokers=[joker.kind.key for joker in state.jokers],
        **accounts,
    )
