"""By reflection, `clone` and `to_bytes` drop no field, and a copy shares nothing that changes."""

import copy
import pickle
from collections import defaultdict

import pytest

from balatro_engine import Game
from balatro_engine.core.items import Item, Joker
from balatro_engine.core.kinds import Kind
from balatro_engine.core.state import State
from balatro_engine.game import state_of
from tests.engine.playouts import rich_game, walk
from tests.engine.table import shopping

# `doomed` is set only in the middle of a move, and the pile's size is stored as the pile.
NOT_PLAIN = {"doomed", "pile_size"}


def field_names(instance):
    return list(getattr(type(instance), "__mypyc_attrs__", None) or vars(instance))


def contents(thing):
    """Everything reachable from it, as plain values."""
    if thing is None or isinstance(thing, int | float | str):
        return thing
    if isinstance(thing, Kind):
        return thing.key
    if hasattr(thing, "__len__"):
        return [contents(part) for part in thing]
    fields = {name: contents(getattr(thing, name)) for name in field_names(thing)}
    fields.pop("seed_parts", None)  # Follows from the seed, and is worked out as needed.
    if isinstance(thing, State):
        fields["pile"] = fields["pile"][: thing.pile_size]
        fields["excluded"] = [place for place, flag in enumerate(fields["excluded"]) if flag]
    return fields


def test_copies_hold_every_field_and_playing_one_leaves_the_other_alone():
    values = defaultdict(set)
    for number in range(40):
        game = rich_game(number)
        kept = []
        for step, _ in enumerate(walk(game, number, 40)):
            if step % 8 == 7:
                kept.append((game.clone(), Game.from_bytes(game.to_bytes()), contents(state_of(game))))
                assert not any(joker.doomed for joker in state_of(game).jokers)
        for clone, loaded, expected in kept:
            assert contents(state_of(clone)) == expected
            assert contents(state_of(loaded)) == expected
            for name, value in expected.items():
                values[name].add(repr(value))
    state = state_of(game)
    unvaried = {name for name in values if len(values[name]) == 1}
    assert {name for name in unvaried if not isinstance(getattr(state, name), int | float)} == set()


@pytest.mark.parametrize(
    "part, expected",
    [
        (lambda state: state, State),
        (lambda state: state.jokers[0], Joker),
        (lambda state: state.consumables[0], Item),
    ],
)
def test_each_number_and_flag_is_copied_and_saved(part, expected):
    def sample():
        return shopping("j_runner", consumables=["c_mars"]).game

    original = part(state_of(sample()))
    assert type(original) is expected
    names = {name for name in field_names(original) if isinstance(getattr(original, name), int | float)}
    assert names & {"money", "extra_sell"}
    for name in names - NOT_PLAIN:
        game, old = sample(), getattr(original, name)
        thing, new = part(state_of(game)), not old if isinstance(old, bool) else old + 1
        setattr(thing, name, new)
        assert getattr(thing.clone() if expected is State else thing.copy(), name) == new, name
        assert getattr(part(state_of(Game.from_bytes(game.to_bytes()))), name) == new, name


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_pythons_own_ways_of_copying_give_an_independent_game(duplicate):
    game = Game("A")
    twin = duplicate(game)
    assert twin.hash() == game.hash()
    twin.step({"type": "select_blind"})
    assert game.hash() == Game("A").hash() != twin.hash()
