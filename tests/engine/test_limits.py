"""Bad arguments, views and bytes; odd views; and numbers at the edge."""

import itertools
import json
import math
import random
import struct
import zlib
from pathlib import Path

import pytest

from balatro_engine import HAND_NAMES, Game, IllegalAction, InvalidGame
from balatro_engine.actions import ACTION_NAMES
from balatro_engine.catalogue import keys
from balatro_engine.core.kinds import BY_KEY
from balatro_policies import load
from tests.engine.playouts import CONSUMABLES, rich_view
from tests.engine.table import cards, choosing, deal, item

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize(
    "arguments, cause",
    [
        *(({"seed": seed}, "1 to 8 letters") for seed in ("", "NINECHARS", "A B", "É", "A" * 10**6)),
        ({"deck": "rde"}, "did you mean red"),
        *(({"stake": stake}, "unknown stake") for stake in (0, 9, True, "silver")),
        ({"hand_sort": "colour"}, "hand_sort"),
        ({"ante_start": 0}, "ante_start"),
        ({"ante_start": 5, "ante_end": 4}, "ante_end"),
        ({"ante_end": 10**30}, "ante_end"),
        ({"hand_order": ["Pair"] * 12}, "each hand type once"),
        ({"profile": "old"}, "profile"),
        ({"profile": ["j_jokr"]}, "did you mean j_joker"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(InvalidGame, match=cause):
        Game(**{"seed": "A", **arguments})


def test_arguments_are_read_as_people_type_them_and_config_gives_them_back():
    game = Game(" 7lb2wvpk\n", "Plasma Deck", "Gold Stake", hand_order=HAND_NAMES, profile="new")
    assert game.hash() == Game("7LB2WVPK", "b_plasma", 8, hand_order=HAND_NAMES, profile="new").hash()
    assert game.hash() == Game(**json.loads(json.dumps(game.config()))).hash()


def test_every_flipped_byte_and_every_cut_is_noticed():
    saved = Game("A").to_bytes()
    for place in range(len(saved)):
        for damaged in (saved[:place], saved[:place] + bytes([saved[place] ^ 1]) + saved[place + 1 :]):
            with pytest.raises(InvalidGame, match="saved game"):
                Game.from_bytes(damaged)


def sealed(text, version=1):
    return struct.pack("<4sHII", b"BLTR", version, zlib.crc32(text), len(text)) + text


@pytest.mark.parametrize(
    "data, cause",
    [
        (bytes(2**20 + 1), "at most 1,048,576 bytes"),
        (b"\x80\x04 a pickle, perhaps", "not a saved game"),
        (sealed(b"{}", version=2), "version 2; upgrade"),
        *((sealed(text), "damaged") for text in (b"{}", b"[]", b"\xff", b'{"seed":1}', b"[" * 10**5)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_bytes_are_refused_with_the_cause(data, cause):
    with pytest.raises(InvalidGame, match=cause):
        Game.from_bytes(data)


@pytest.mark.parametrize("value", [-3.3, 1.5, -4e31, math.inf])
def test_a_stream_that_no_game_could_have_is_refused(value):
    saved = Game("A").to_bytes()
    body = saved[14:-8] + struct.pack("<d", value)
    with pytest.raises(InvalidGame, match="from 0 to 1"):
        Game.from_bytes(saved[:6] + struct.pack("<I", zlib.crc32(body)) + saved[10:14] + body)


def test_a_game_saved_in_format_1_opens_and_plays_on():
    """Never rewrite these samples: a new format gets new ones beside them."""
    game = Game.from_bytes((SAMPLES / "format-1.bin").read_bytes())
    sample = json.loads((SAMPLES / "format-1.json").read_text())
    for move in sample["moves"]:
        game.step(move)
    view = game.view(reveal=True)
    assert {field: view[field] for field in sample["after"]} == sample["after"]


@pytest.mark.parametrize(
    "view, cause",
    [
        ([], "a view is a dict"),
        ({"mony": 1}, "did you mean money"),
        ({"money": 10**13}, "money"),
        ({"chips": -1}, "chips: must not be negative"),
        ({"chips": 10**400}, "chips"),
        ({"hand": ["S_1"]}, "hand: 'S_1' is not a playing card"),
        ({"hand": ["S_2"] * 63}, "hand: .*at most 62"),
        ({"unseen": ["S_2"] * 10**6}, "unseen: .*at most 2000"),
        ({"jokers": ["j_joker"] * 2001}, "jokers: .*at most 2000"),
        ({"jokers": ["c_fool"]}, "jokers: unknown joker"),
        ({"jokers": [item("j_joker", mult=3)]}, "no counter 'mult'"),
        ({"jokers": [item("j_runner", chips=float("nan"))]}, "counters"),
        *(
            (
                {field: [item("j_turtle_bean", hand_size=1e12)]},
                f"{field}.0.counters: hand_size must be at most",
            )
            for field in ("jokers", "unseen_jokers", "shop", "pack_cards")
        ),
        ({"jokers": [item("j_turtle_bean", hand_size=600)] * 2}, "hand_size: .* passes 1000"),
        ({"round_hand_size": 1000}, "hand_size: .* passes 1000"),
        ({"jokers": [item("j_idol", target="Pair")]}, "no target for j_idol"),
        ({"jokers": [{"face_down": True}]}, "unseen_jokers"),
        ({"hand": [{"face_down": True}], "unseen": []}, "face-down cards"),
        ({"hand": ["S_2"], "phase": "shop"}, "no cards are held"),
        ({"hand": ["S_2"], "forced_card": 1}, "forced_card"),
        ({"hand": ["S_2"], "hands_left": 0}, "hands_left"),
        ({"hand": ["S_2"], "target": 0}, "target"),
        ({"boss": "bl_small"}, "not a boss"),
        ({"phase": "pack"}, "pack_cards"),
        ({"hand_levels": {"Royal Flush": 2}}, "hand type"),
        ({"tags": ["x" * 10**6]}, "tags: unknown tag"),
    ],
)
def test_a_bad_view_is_refused_briefly_with_the_cause(view, cause):
    with pytest.raises(InvalidGame, match=cause) as refusal:
        Game.from_view(view)
    assert len(str(refusal.value)) < 400


def numbers_in(view):
    """Each number's place, as the dict that holds it and its name."""
    for name, value in view.items():
        if type(value) in (int, float):
            yield view, name
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, dict):
                yield from numbers_in(inner)


def test_every_number_of_a_view_has_a_limit_and_the_refusal_names_it():
    counted = [key for key in keys("joker") if BY_KEY[key].stores or BY_KEY[key].counts]
    jokers = [item("j_joker", perishable=1), *counted]
    scenario = {"hand": [{"key": "S_A", "bonus_chips": 5}], "forced_card": 0, "pack_cards": ["c_fool"]}
    view = Game.from_view(
        scenario | {"jokers": jokers, "shop": ["j_joker"], "last_hand": {"type": "Pair"}}
    ).view()
    places = list(numbers_in(view))
    assert len(places) > 100
    for holder, name in places:
        for huge in (10**5000, -(10**5000)):
            usual, holder[name] = holder[name], huge
            with pytest.raises(InvalidGame, match=name):
                Game.from_view(view)
            holder[name] = usual


@pytest.mark.parametrize("phase", ["selecting_hand", "shop"])
def test_search_moves_at_the_most_extreme_value_that_each_number_may_have(phase):
    jokers = ["j_turtle_bean", "j_selzer", "j_yorick", "j_bull", "j_banner"]
    view = Game.from_view({"phase": phase, "jokers": jokers}).view()
    agent, extremes = load("search", effort=0), [math.inf, 10**12, 10**9, 1000, 900, 38, 10]
    played = set()
    for (holder, name), sign in itertools.product(list(numbers_in(view)), (1, -1)):
        usual = holder[name]
        for extreme in extremes:
            holder[name] = sign * extreme
            try:
                game = Game.from_view(view)
            except InvalidGame:
                continue
            game.step(agent.act(game))
            played.add((name, holder[name]))
            break
        holder[name] = usual
    assert played >= {("hand_size", 1000), ("money", -(10**12)), ("hands", 10**12), ("Pair", 10**9)}


def extreme_joker(chooser):
    kind = BY_KEY[chooser.choice(keys("joker"))]
    most = 900 if kind.stores == "hand_size" else 1e12
    counters = {name: chooser.choice([0, 0.5, most]) for name in (kind.stores, kind.counts) if name}
    return {"key": kind.key, "counters": counters, "sell": chooser.choice([0, 10**9])}


def odd_fields(chooser):
    """Values that are within a view's limits, though no run would have them together."""
    offers = [*chooser.sample(CONSUMABLES, 3), "S_A", extreme_joker(chooser)]
    choices = {
        "phase": ["blind_select", "selecting_hand", "round_eval", "shop", "pack"],
        "ante": [-10, 0, 38, 39, 40],
        "money": [-(10**12), 10**12],
        "chips": ["inf", "nan", 1e308],
        "target": ["inf", "nan", 5e-324],
        "hand": [["S_6"], cards("SK:glass:Red:down " * 62), cards("S2:stone:negative:debuff " * 5)],
        "unseen": [[], ["S_6"], cards("H8:stone:Purple " * 70)],
        "draw_pile": [[], ["S_6"]],
        "discard_pile": [["S_6"] * 5],
        "jokers": [[extreme_joker(chooser) for _ in range(30)], [chooser.choice(keys("joker"))] * 40],
        "consumables": [CONSUMABLES, [item(chooser.choice(CONSUMABLES), edition="negative", sell=0)] * 9],
        "tags": [keys("tag"), ["tag_double"] * 50, ["tag_meteor", "tag_orbital"]],
        "skip_tags": [[chooser.choice(keys("tag"))] * 2],
        "owned_vouchers": [keys("voucher")],
        "vouchers": [keys("voucher"), ["v_reroll_glut", "v_liquidation", "v_hieroglyph"]],
        "packs": [keys("pack")],
        "pack": keys("pack"),
        "after_pack": ["blind_select"],
        "shop": [offers],
        "pack_cards": [offers],
        "profile": [keys("joker") + CONSUMABLES + keys("tag") + keys("voucher")],
        "hand_levels": [dict.fromkeys(HAND_NAMES, 10**9)],
        "bosses_drawn": [[], keys("blind")[2:]],
        "forced_card": [0],
        "picks_left": [500],
        **{name: [-1000, 0, 1000] for name in ("hand_size", "hands_per_round", "discards_per_round")},
        **{name: [0, 1000] for name in ("joker_slots", "consumable_slots", "boss_took", "ectoplasms_used")},
        **{
            name: [10**9] for name in ("skips", "payout", "rerolls_paid", "starting_deck_size", "tarots_used")
        },
    }
    return {name: chooser.choice(values) for name, values in choices.items() if chooser.random() < 0.2}


def guess_move(chooser):
    """`legal_actions` would list millions of plays of a 62-card hand."""
    name = chooser.choice(ACTION_NAMES[:-1])
    index, selection = chooser.choice([0, 0, 1, 2, 4, 25]), chooser.sample(range(5), chooser.randrange(4))
    arguments = {
        "play": {"cards": selection},
        "discard": {"cards": selection},
        "buy": {"area": chooser.choice(["shop", "voucher", "pack"]), "index": index, "use": index == 1},
        "sell": {"area": chooser.choice(["joker", "consumable"]), "index": index},
        "use": {"index": index, "cards": selection},
        "pick": {"index": index, "cards": selection},
    }
    return {"type": name, **arguments.get(name, {})}


def play_odd_view(number):
    """Returns how many moves were made."""
    chooser, made = random.Random(number), 0
    try:
        game = Game.from_view(rich_view(number) | odd_fields(chooser))
    except InvalidGame:
        return 0
    for _ in range(200):
        try:
            game.step(guess_move(chooser), [])
        except IllegalAction:
            continue
        made += 1
        if made % 5 == 1:
            json.dumps(game.view(), allow_nan=False)
    assert Game.from_bytes(game.to_bytes()).view(True) == game.view(True)
    return made


def test_whatever_view_is_accepted_plays_without_a_crash():
    assert sum(map(play_odd_view, range(400))) > 4000


def overflowing(**view):
    """1e12 to the 26th power is past 1e308."""
    return deal("S2", *[item("j_hologram", xmult=1e12)] * 26, **view).do("play", cards=[0])


@pytest.mark.parametrize("deck", ["red", "plasma"])
def test_a_score_past_1e308_is_infinite_wins_and_is_stored(deck):
    table = overflowing(deck=deck)
    assert (table.phase, table.chips, table.last_hand["score"]) == ("round_eval", "inf", "inf")
    json.dumps([table.view, table.log], allow_nan=False)
    for twin in (Game.from_bytes(table.game.to_bytes()), table.game.redeal(0)):
        assert twin.view() == table.game.view()
    assert table.do("cash_out").chips == 0


def test_a_score_just_short_of_infinity_survives_a_view():
    table = deal("S2", chips=1.7e308, target=1.75e308).played()
    assert table.game.redeal(0).view()["chips"] == int(1.7e308)


def test_ante_39_cannot_be_beaten_even_with_infinity_or_mr_bones():
    assert 1e280 < choosing(ante=38).target < 1e308
    assert Game("A", ante_start=39, ante_end=39).view()["target"] == "nan"
    table = overflowing(ante=39, target=None, hands_left=2)
    assert (table.phase, table.chips, table.target) == ("selecting_hand", "inf", "nan")
    assert table.game.redeal(0).view() == table.game.view()
    assert deal("S2", "j_mr_bones", ante=39, target=None, chips="inf", hands_left=1).played().game.over


def test_a_hand_stops_at_62_cards():
    table = choosing("j_certificate", unseen=["S_2"] * 70, hand_size=70, consumables=["c_cryptid"]).select()
    assert (len(table.hand), len(table.owned_cards())) == (62, 70)
    table.refuses("at most 62", "use", index=0, cards=[61])
    assert table.play(60, 61) == (14, 2)
