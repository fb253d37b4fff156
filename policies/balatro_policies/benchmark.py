"""How fast the engine and look-ahead are, in CPU time on one core. Deep runs come from `search`."""

import itertools
import time
import tracemalloc
from collections.abc import Callable

import numpy as np

from balatro_engine import COMPILED, Action, Game, benchmark
from balatro_envs import make_batch
from balatro_envs.assisted import AssistedSettings
from balatro_envs.assisted_v1 import ENCODING, FEATURE_NAMES
from balatro_envs.seeds import seed_list
from balatro_policies.baselines import SearchAgent

_SCORING_VIEW = {
    "hand": ["S_A", "D_K", "H_K", "D_T", "C_T", "D_7", "S_4", "D_2"],
    "jokers": ["j_joker", "j_greedy_joker", "j_blueprint", "j_duo", "j_scary_face"],
}
_PLAYS_OF_EIGHT = 218
_DEEP_RUNS = 4
_ASSISTED_GAMES = 16
_SCALE = 100 if COMPILED else 1


def rate(seconds: float, units: int, work: Callable[[], object]) -> float:
    """Units a second, where each call of `work` does `units`."""
    started = time.thread_time()
    calls = 0
    while not calls or time.thread_time() - started < seconds:
        work()
        calls += 1
    return calls * units / (time.thread_time() - started)


def _searched_run(seed: str) -> list[Action]:
    game, agent = Game(seed), SearchAgent(effort=1)
    moves: list[Action] = []
    while not game.over:
        moves.append(agent.act(game))
        game.step(moves[-1])
    return moves


def _kilobytes_each(game: Game) -> float:
    """Of games that share nothing."""
    data = game.to_bytes()
    tracemalloc.start()
    games = [Game.from_bytes(data) for _ in range(20)]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / len(games) / 1000


def measure_engine(seconds: float) -> dict[str, object]:
    start, scoring = Game("A"), Game.from_view(_SCORING_VIEW)
    runs = {seed: _searched_run(seed) for seed in seed_list("tuning", _DEEP_RUNS)}
    seed, longest = max(runs.items(), key=lambda run: len(run[1]))
    middle, end = Game(seed), Game(seed)
    benchmark.replay(middle, longest[: len(longest) // 2])
    benchmark.replay(end, longest)
    luck = itertools.count()
    steps = 100 * _SCALE

    def replay_all() -> None:
        for seed, moves in runs.items():
            benchmark.replay(Game(seed), moves)

    return {
        "engine_steps_per_s": rate(seconds, steps, lambda: benchmark.play_randomly(start, steps, next(luck))),
        "engine_checksum": f"{benchmark.play_randomly(start, 10_000, 0):x}",
        "deep_steps_per_s": rate(seconds, sum(map(len, runs.values())), replay_all),
        "hands_per_s": rate(
            seconds, _SCALE * _PLAYS_OF_EIGHT, lambda: benchmark.preview_all_plays(scoring, _SCALE)
        ),
        "clone_us": 1e6 / rate(seconds, steps, lambda: benchmark.clone_repeatedly(middle, steps)),
        "game_kb": _kilobytes_each(end),
    }


def measure_assisted(seconds: float) -> dict[str, float]:
    """Whole runs of the newest assisted env at the default effort, always taking look-ahead's favourite."""
    env = make_batch(ENCODING.name, _ASSISTED_GAMES, AssistedSettings())
    observation, _ = env.reset(seed=0)
    regret = FEATURE_NAMES["candidates"].index("value_below_best")
    finished = np.zeros(_ASSISTED_GAMES, bool)
    steps, spent = 0, 0.0
    while spent < seconds or not finished.all():
        regrets = np.where(observation["action_mask"][:, 1:], observation["candidates"][:, :, regret], np.inf)
        started = time.thread_time()
        observation, _, terminated, truncated, _ = env.step(regrets.argmin(axis=1) + 1)
        env.finished_episodes()
        spent += time.thread_time() - started
        steps += _ASSISTED_GAMES
        finished |= terminated | truncated
    return {"assisted_steps_per_s": steps / spent}
