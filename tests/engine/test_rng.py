"""The random numbers against real saves and real LuaJIT."""

import json
import math
import random
import string

import pytest
from librt.vecs import vec
from lupa.luajit20 import LuaRuntime
from mypy_extensions import i64

from balatro_engine import Game
from balatro_engine.core.rng import (
    STREAMS,
    Stream,
    Streams,
    _fraction,
    advance,
    fresh_streams,
    next_words,
    seeded_words,
    text_hash,
    uniform,
)
from tests.engine.luck import Luck

LUA = """
local function hash(text)
  local h = 1
  for place = #text, 1, -1 do h = (1.1239285023 / h * text:byte(place) * math.pi + math.pi * place) % 1 end
  return h
end
local function advance(value)
  return math.abs(tonumber(("%.13f"):format((2.134453429141 + value * 1.72431234) % 1)))
end
local function outputs(seed, count)
  math.randomseed(seed)
  local drawn = {}
  for place = 1, count do drawn[place] = math.random() end
  return unpack(drawn)
end
local function first_roll(name, seed)
  return outputs((advance(hash(name .. seed)) + hash(seed)) / 2, 1)
end
return hash, advance, outputs, first_roll
"""
NAN_ROLL = 0.99249255698284466


@pytest.fixture(autouse=True)
def _forget_made_up_streams():
    """Reading a save looks its streams up in this list, where ours would pass for the rules' own."""
    count = len(STREAMS)
    yield
    del STREAMS[count:]


@pytest.fixture(scope="module")
def lua():
    return LuaRuntime().execute(LUA)


def seeds(count):
    chooser = random.Random(1)
    return ["".join(chooser.choices(string.ascii_uppercase + "123456789", k=1 + n % 8)) for n in range(count)]


def test_streams_reach_the_values_in_real_saves(shared_game):
    checked = 0
    for case in json.loads((shared_game / "vectors/rng_save_states.json").read_text())["cases"]:
        assert float(f"{text_hash(case['seed']):.14g}") == case["hashed_seed"]
        for name, (saved, advances) in case["streams"].items():
            streams = fresh_streams(case["seed"])
            for _ in range(advances):
                streams.roll(Stream(name), 1)
            assert streams.values[0] == saved, (case["seed"], name)
            checked += 1
    assert checked == 1100


def test_rolls_are_those_of_luajit(lua):
    lua_hash, lua_advance, lua_outputs, _ = lua
    for number, seed in enumerate(seeds(1500)):
        ante, resample = number % 12 - 2, number % 3 * 2
        name = f"rarity{ante}sho" + (f"_resample{resample}" if resample else "")
        streams, luck, value = fresh_streams(seed), Luck(seed), lua_hash(name + seed)
        for _ in range(3):
            value = lua_advance(value)
            real = lua_outputs((value + lua_hash(seed)) / 2, 1)
            assert streams.roll(Stream("rarity{A}sho"), ante, resample) == real, (seed, name)
            assert luck.roll(name) == real


@pytest.mark.parametrize("seed", [0.0, 5e-324, 1e-13, 0.25, 0.5, 0.999999999999, 1.0])
def test_the_generator_is_that_of_luajit(lua, seed):
    words, ours = seeded_words(seed), []
    for _ in range(100):
        words = next_words(words)
        ours.append(uniform(words))
    assert tuple(ours) == lua[2](seed, 100)


def test_the_generator_is_that_of_luajit_where_a_word_passes_a_power_of_two(lua):
    for times, power in enumerate([4, 16, 64, 128], start=1):
        edge = power
        for _ in range(times):
            edge = (edge - math.e) / math.pi
        for seed in (edge + step * 1e-16 for step in range(-20, 21)):
            assert uniform(next_words(seeded_words(seed))) == lua[2](seed, 1), seed


def test_a_fraction_is_exact_beside_whole_numbers_and_halves():
    for base in (2.0**power + more for power in range(1, 56) for more in (-1, -0.5, 0, 0.5, 1)):
        for x in (base, math.nextafter(base, math.inf), max(1.0, math.nextafter(base, 0))):
            assert _fraction(x) == x % 1, x
    assert math.isnan(_fraction(math.inf)) and math.isnan(_fraction(math.nan))


def test_rounding_to_13_places_is_exact_next_to_a_tie(lua):
    chooser, near = random.Random(2), 0
    for _ in range(30_000):
        # Aims at a result that ends in half a unit of the 13th place.
        aim = (chooser.randrange(14 * 10**11, 10**13) + 0.5) / 1e13
        value = (2 + aim - 2.134453429141) / 1.72431234
        near += (2.134453429141 + value * 1.72431234) % 1 * 1e13 % 1 == 0.5
        assert advance(value) == lua[1](value), value
    assert near > 1000


def test_a_nan_stream_rolls_as_in_luajit(lua):
    assert math.isnan(lua[0]("erraticXEQH7CP9"))
    # All inside Lua: a NaN that passes through Python comes back with the other sign, and rolls otherwise.
    assert lua[3]("erratic", "XEQH7CP9") == NAN_ROLL
    streams = fresh_streams("XEQH7CP9")
    assert [streams.roll(Stream("erratic"), 1) for _ in range(3)] == [NAN_ROLL] * 3


def test_a_seed_whose_own_hash_is_nan_makes_every_roll_the_same():
    streams = Streams("A", vec[float]([math.nan] * 48), vec[i64](), vec[float]())
    assert {streams.roll(Stream(name), 1) for name in ("boss", "Tag{A}")} == {NAN_ROLL}


def test_a_game_with_a_nan_stream_is_saved_whole():
    game = Game("XEQH7CP9", "erratic")
    assert Game.from_bytes(game.to_bytes()).hash() == game.hash()
