"""What search and learning need to know of each candidate, whatever features the network reads."""

from typing import Final

from librt.vecs import append, vec

from balatro_engine.actions import NEXT_ROUND, REROLL, SELECT_BLIND, USE
from balatro_engine.core.items import Item
from balatro_engine.encodings.assisted_v1.items import BOSS_REROLL_ID, REROLL_ID, VOCABULARY
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.frozen.search.afterstates import SETTLED, Afterstate

FACTS: Final[tuple[str, ...]] = (
    "ends_visit",
    "rerolls",
    "is_open",  # Luck, or a change to the deck, is still to show.
    "uses_tray",
    "guess",  # Look-ahead's hand-made value, in nats.
    "savings",
    "rounds_left",
    "ante",
    "won",
    "gained_id",
    "lost_id",
    "open_id",
)


def move_facts(games: list[Game], candidates: list[list[Afterstate]]) -> vec[float]:
    """A row of `FACTS` for each candidate of each game."""
    facts = vec[float]()
    for game, listed in zip(games, candidates):  # noqa: B905 (`strict` would make this loop slow.)
        state = state_of(game)
        for after in listed:
            code = after.move().code
            facts = append(facts, float(code == NEXT_ROUND or code == SELECT_BLIND))
            facts = append(facts, float(code == REROLL))
            facts = append(facts, float(after.open != SETTLED))
            facts = append(facts, float(code == USE))
            facts = append(facts, max(-50.0, min(50.0, after.value)))
            facts = append(facts, max(-2.5, min(2.5, (float(state.money) + after.dollars) / 10.0)))
            facts = append(facts, after.outlook.rounds)
            facts = append(facts, float(state.ante))
            facts = append(facts, float(state.won))
            facts = append(append(facts, _id_of(after.gained)), _id_of(after.lost))
            facts = append(facts, _open_id(after))
    return facts


def _id_of(item: Item | None) -> float:
    return 0.0 if item is None else float(VOCABULARY.id_of(item.kind))


def _open_id(after: Afterstate) -> float:
    if after.open == SETTLED:
        return 0.0
    if after.item is not None:
        return float(VOCABULARY.id_of(after.item))
    return float(REROLL_ID if after.move().code == REROLL else BOSS_REROLL_ID)
