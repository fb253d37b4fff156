"""Plays many games at once with the search, and records them to be learned from."""

import random
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from balatro_engine import HAND_NAMES, Game
from balatro_engine.episodes.playthrough import Playthrough
from balatro_engine.game import state_of
from balatro_envs import Curriculum, Episode
from balatro_envs.assisted import AssistedSettings
from balatro_envs.dealer import Dealer
from balatro_envs.games import episode_of
from balatro_envs.goals import Goal
from balatro_policies.evaluator import Evaluator
from balatro_policies.search import (
    Context,
    Indices,
    SearchResult,
    forced_moves,
    search,
    still_legal,
)
from balatro_policies.selfplay.examples import Encoder, ending, lookahead_seed
from balatro_policies.selfplay.exploration import Exploration
from balatro_policies.selfplay.games import StoredGame
from balatro_policies.selfplay.gifts import give_gifts
from balatro_policies.selfplay.recording import Recording, record
from balatro_policies.selfplay.settings import SelfPlay

_MOST_MOVES = 5000
_KEPT_STARTS = 256
_TEACHER_SAMPLES = 16  # With fewer sample rounds, its values are too noisy to be worth copying.


@dataclass
class Finished:
    game: StoredGame
    episode: Episode
    win_logits: list[float]
    """The network's, before calibration, at each decision between rounds."""


@dataclass
class _Seat:
    playthrough: Playthrough
    goal: str
    context: Context
    start: bytes | None
    recording: Recording = field(default_factory=Recording)
    late_shop: Game | None = None


class Player:
    """Keeps `games` games going, and deals each new one on the next of `seeds`.

    Without `settings` it neither explores nor records, as validation needs. With a `student`, the evaluator
    is a teacher: its value of every candidate is stored, and the examples are made for the student.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        env: AssistedSettings,
        seeds: Iterator[str],
        games: int,
        settings: SelfPlay | None = None,
        curriculum: Curriculum | None = None,
        student: Encoder | None = None,
        seed: int | None = None,
    ) -> None:
        self.evaluator, self._effort = evaluator, env.effort
        self._own_encoder = Encoder(evaluator.features, env.effort, evaluator.endless)
        self.encoder = student or self._own_encoder
        self._seeds, self._curriculum, self._dealer = seeds, curriculum or Curriculum(), Dealer(env, 0)
        self._dealer.follow(self._curriculum)
        self._generator = np.random.default_rng(seed)
        self._late_shops: deque[tuple[str, Game]] = deque(maxlen=_KEPT_STARTS)
        self._exploration = None if settings is None else Exploration(settings, games, self._generator)
        self._seats = {number: seat for number in range(games) if (seat := self._deal(number))}
        self.steps = 0
        """The decisions that it has made between rounds."""

    @property
    def playing(self) -> bool:
        return bool(self._seats)

    def play(self, steps: float) -> list[Finished]:
        """Makes at least `steps` more decisions between rounds, or as many as the seeds allow."""
        finished, enough = [], self.steps + steps
        while self._seats and self.steps < enough:
            self._move_all()
            for number, seat in list(self._seats.items()):
                if seat.playthrough.done or len(seat.playthrough.moves) > _MOST_MOVES:
                    finished.append(self._finished(number, self._seats.pop(number)))
                    if following := self._deal(number):
                        self._seats[number] = following
        return finished

    def _move_all(self) -> None:
        numbers, seats = np.array(list(self._seats)), list(self._seats.values())
        games = [seat.playthrough.game for seat in seats]
        result = self._search(numbers, games, [seat.context for seat in seats])
        teaching = self.encoder is not self._own_encoder
        encoder = None if teaching or self._exploration is None else self.encoder
        recordings = [(seat.recording, seat.playthrough) for seat in seats]
        record(result, recordings, self._generator, encoder, teaching)
        for seat, decision in zip(seats, result.decisions, strict=True):
            self.steps += decision.rows is not None
            playthrough = seat.playthrough
            playthrough.step(decision.moves[0])
            for move in still_legal(playthrough.game, decision.moves[1:]):
                if not playthrough.done:
                    playthrough.step(move)
            if not playthrough.done and (forced := forced_moves(playthrough.game)):
                playthrough.step(forced[0])
                self._note_shop(seat)

    def _search(self, numbers: Indices, games: list[Game], contexts: list[Context]) -> SearchResult:
        if (exploration := self._exploration) is None:
            return search(self.evaluator, games, contexts)
        budgets, biases = exploration.budgets(len(games)), partial(exploration.biases, numbers)
        return search(self.evaluator, games, contexts, budgets, exploration=biases)

    def _deal(self, number: int) -> _Seat | None:
        if (seed := next(self._seeds, None)) is None:
            return None
        generator, start = self._generator, None
        if self._late_shops and generator.random() < self._curriculum.restarts:
            goal, shop = self._late_shops[generator.integers(len(self._late_shops))]
            game = shop.redeal(random.Random(seed).getrandbits(63))
            start = game.to_bytes()
        else:
            deal = self._dealer.fresh(seed)
            goal, game = deal.goal, deal.game
            if self._exploration is not None and self._exploration.has_gifts():
                give_gifts(game, random.Random(seed))
                start = game.to_bytes()
        if self._exploration is not None:
            self._exploration.renew(number)
        samples = 0 if self._exploration is None else lookahead_seed(game)
        context = Context(self.evaluator, self._effort, int(generator.integers(2**63)), samples)
        if self.encoder is not self._own_encoder:
            context.lookahead.samples.count = max(context.lookahead.samples.count, _TEACHER_SAMPLES)
        return _Seat(Goal.parse(goal).follow(game), goal, context, start)

    def _note_shop(self, seat: _Seat) -> None:
        """Keeps the first shop of the latest ante, from which another game may restart."""
        game = seat.playthrough.game
        if self._curriculum.restarts and seat.start is None:
            latest = state_of(seat.late_shop).ante if seat.late_shop else self._curriculum.restart_ante - 1
            if state_of(game).ante > latest:
                seat.late_shop = game.clone()

    def _finished(self, number: int, seat: _Seat) -> Finished:
        playthrough, recording, config = seat.playthrough, seat.recording, seat.playthrough.game.config()
        if seat.late_shop is not None:
            self._late_shops.append((seat.goal, seat.late_shop))
        stored = StoredGame(
            seed=config["seed"],
            deck=config["deck"],
            stake=config["stake"],
            goal=seat.goal,
            won=playthrough.won,
            ante=playthrough.ante,
            moves=playthrough.moves,
            targets=recording.targets,
            start=seat.start,
        )
        if self.encoder is not self._own_encoder:
            stored.examples = self.encoder.stored(stored)
        elif self._exploration is not None:
            last_round = ending(playthrough.game, playthrough.won, playthrough.moves)
            stored.examples = recording.draft.examples(self.encoder.dtype, last_round, config["endless"])
        return Finished(stored, _episode(number, seat), recording.win_logits)


def _episode(number: int, seat: _Seat) -> Episode:
    playthrough, state = seat.playthrough, state_of(seat.playthrough.game)
    return episode_of(
        playthrough,
        env_index=number,
        goal=seat.goal,
        truncation=None if playthrough.done else f"no end after {_MOST_MOVES:,} moves",
        steps=len(seat.recording.win_logits),
        illegal_actions=0,
        hand_types={name: state.plays[hand] for hand, name in enumerate(HAND_NAMES) if state.plays[hand]},
        rewards={"win": float(playthrough.won)},
        config=playthrough.game.config(),
        restart=seat.start is not None,
    )
