"""The recordings of the real game, and the few things that a replay of them must be told."""

import functools
import json

from balatro_engine import HAND_NAMES
from balatro_engine.core.kinds import GROUPS, JOKER
from balatro_engine.game import state_of
from balatro_envs.replays.format import Run, read_run
from balatro_envs.replays.verify import compare_steps, game_of, verify
from tests.support import shared_game_folder

_BEST_FIRST = list(reversed(HAND_NAMES))
_START = _BEST_FIRST.index("Straight Flush")
STRAIGHT_FLUSH_CYCLE = _BEST_FIRST[_START:] + _BEST_FIRST[:_START]
OTHER_HAND_ORDER = ["zhzhang-5U4K91D8-2", "zhzhang-5U4K91D8-3"]
RELOADED = "zhzhang-422J6NUH-1"
LOST_MOVES = (259, 308)  # The first is where its count of cards starts again.
NO_PILE_COUNT = {"linguo-AGENT1-3", "linguo-AGENT2-6", "linguo-AGENT3-4", "linguo-AGENT3-10"}
# The real score of these has 20 more Mult after all else, for no known reason.
UNEXPLAINED_HANDS = [f"astra-low-TAF7DNTX 04:{move}" for move in (875, 901, 948, 952, 956, 960)]
LOCKABLE_JOKERS = [kind.key for kind in GROUPS[JOKER] if kind.locked]


def names():
    return sorted(path.name.split(".")[0] for path in (shared_game_folder() / "runs").iterdir())


@functools.cache
def recorded(name):
    return read_run(shared_game_folder() / "runs" / f"{name}.jsonl.gz")


def scored_hands():
    """Hands that the real game scored, by their names."""
    lines = (shared_game_folder() / "gold/plays.jsonl").read_text().splitlines()
    return {hand["run"]: hand for hand in map(json.loads, lines)}


def repaired(name):
    """The run without what its recorder is shown to have got wrong."""
    run = recorded(name)
    steps = [step for number, step in enumerate(run.steps) if name != RELOADED or number not in LOST_MOVES]
    if name in NO_PILE_COUNT:
        steps = [step.model_copy(update={"resync": [*step.resync, "draw_pile_count"]}) for step in steps]
    return Run(run.header, steps)


def keys_in(state):
    lists = [value for value in state.values() if isinstance(value, list)]
    return {card["key"] for cards in lists for card in cards if isinstance(card, dict)}


def supplied(name):
    """The arguments of `Game` that the header lacks."""
    if name in OTHER_HAND_ORDER:
        return {"hand_order": STRAIGHT_FLUSH_CYCLE}
    if name.startswith("linguo"):
        shown = set().union(*(keys_in(step.after) for step in recorded(name).steps))
        return {"profile": [key for key in LOCKABLE_JOKERS if key not in shown]}
    return {}


def first_mismatch(name):
    run = repaired(name)
    if name != RELOADED:
        return verify(run, **supplied(name))
    game, reload = game_of(run), LOST_MOVES[0]
    if mismatch := compare_steps(Run(run.header, run.steps[:reload]), game):
        return mismatch
    # Loaded cards keep their ids, but a game launched afresh has counted no others.
    state = state_of(game)
    state.next_id = len(state.deck) + len(state.jokers) + len(state.consumables)
    return compare_steps(Run(run.header, run.steps[reload:]), game)
