"""`Game.from_save` on saves that the real game wrote."""

import pytest

from balatro_engine import Game, InvalidGame
from balatro_engine.game import state_of
from balatro_engine.storage.lua_table import read_table
from balatro_engine.storage.save_schema import parse_save
from tests.saves.writer import readable_real_saves, real_save

SKIP, SELECT, CASH_OUT = {"type": "skip_blind"}, {"type": "select_blind"}, {"type": "cash_out"}
REROLL, SKIP_PACK, LEAVE = {"type": "reroll"}, {"type": "skip_pack"}, {"type": "next_round"}
BUY, VOUCHER, PACK = ({"type": "buy", "area": area, "index": 0} for area in ("shop", "voucher", "pack"))
PLAY, DISCARD = {"type": "play", "cards": [0]}, {"type": "discard", "cards": [0]}


def load(name):
    """The modded saves come from a new profile."""
    return Game.from_save(real_save(name), "all_unlocked" if name.startswith("plain/") else "new")


def streams_of(game):
    streams = state_of(game).streams
    return dict(zip(streams.keys, streams.values, strict=True))


def differences(ours, theirs):
    ours, theirs = ours.view(reveal=True), theirs.view(reveal=True)
    return {field for field in ours | theirs if ours.get(field) != theirs.get(field)}


@pytest.mark.parametrize(
    "first, moves, second",
    [
        ("blind-small", [SKIP], "blind-big-after-skip"),
        ("blind-big-after-skip", [SKIP], "blind-boss-after-skips"),
        ("blind-small", [SELECT], "hand-first"),
        ("hand-first", [PLAY, DISCARD], "hand-after-play-and-discard"),
        ("round-eval", [CASH_OUT], "shop-first"),
        ("shop-first", [REROLL], "shop-after-reroll"),
        ("shop-first", [BUY, BUY], "shop-shelf-bought"),
        ("shop-first", [VOUCHER], "shop-voucher-bought"),
        ("shop-rich", [PACK, SKIP_PACK] * 2, "shop-packs-used"),
        ("shop-rich", [BUY, REROLL, BUY, REROLL, BUY, BUY, REROLL, BUY], "shop-jokers-full"),
        ("shop-rich", [BUY, BUY, REROLL] * 2 + [BUY, BUY], "shop-jokers-and-consumables"),
        ("shop-rich", [BUY, LEAVE], "blind-after-shop"),
        ("shop-rich", [BUY, BUY, LEAVE, SELECT], "hand-round-2"),
        ("shop-jokers-full", [PACK], "pack-buffoon-jokers-full"),
    ],
)
def test_a_save_and_its_moves_give_the_next_save(first, moves, second):
    game, expected = load(first), load(second)
    for move in moves:
        game.step(move)
    assert differences(game, expected) == set()
    assert streams_of(game) == streams_of(expected)


@pytest.mark.parametrize(
    "first, debug_command, moves, second, changed",
    [
        ("hand-first", {}, [], "hand-with-death", {"consumables", "consumable_count"}),
        ("hand-first", {"hands_left": 1}, [PLAY], "game-over", set()),
        ("hand-first", {"chips": 1000.0}, [PLAY], "round-eval", {"last_hand", "draw_pile"}),
        ("hand-first", {"chips": 1000.0, "money": 1000}, [PLAY, CASH_OUT], "shop-rich", {"last_hand"}),
        ("round-eval", {}, [], "round-eval-with-joker", {"jokers"}),
        ("blind-boss-after-skips", {}, [SELECT], "hand-boss-ante-8", {"ante", "chips", "boss", "hand"}),
    ],
)
def test_saves_made_with_debug_commands_differ_only_by_those(first, debug_command, moves, second, changed):
    game = load(first)
    for field, value in debug_command.items():
        setattr(state_of(game), field, value)
    for move in moves:
        game.step(move)
    assert differences(game, load(second)) == changed


@pytest.mark.parametrize(
    "name, deck, stake", [("blind-small", "red", "white"), ("blind-blue-deck-red-stake", "blue", "red")]
)
def test_a_new_runs_save_is_its_seeds_game_but_for_steamoddeds_boss(name, deck, stake):
    game, seeded = load(name), Game("TEST123", deck, stake, profile="new")
    assert differences(game, seeded) <= {"boss", "bosses_drawn"}
    assert streams_of(game) == streams_of(seeded)
    assert (game.standard_start, game.config()) == (False, seeded.config())


@pytest.mark.parametrize(
    "name, cards",
    [
        ("pack-arcana", {0: "c_heirophant"}),
        ("pack-spectral", {0: "c_ankh", 1: "c_aura"}),
        ("pack-celestial-black-hole", {2: "c_black_hole"}),
    ],
)
def test_an_open_pack_holds_the_cards_that_the_game_showed(name, cards):
    view = load(name).view()
    assert view["phase"] == "pack"
    assert {place: view["pack_cards"][place]["key"] for place in cards} == cards


def test_a_plain_cash_out_is_finished_as_the_game_finishes_it():
    view = load("plain/cash-out-anaglyph").view()
    assert view["payout"] == 8 + 2 + 5  # The boss, the hands left and interest. The save still says 10.
    assert view["tags"] == ["tag_negative", "tag_negative", "tag_uncommon", "tag_double"]
    assert (view["won"], view["endless"], view["ante"], view["blind"]) == (True, True, 9, "Boss")
    assert "ante_voucher" not in view
    after_acorn = load("plain/cash-out-ghost-black-stake").view()
    assert not any(joker.get("face_down") for joker in after_acorn["jokers"])


@pytest.mark.parametrize(
    "name, fields",
    [
        ("plain/hand-ante-1-boss", {"boss": "bl_manacle", "hand_size": 7, "round_hand_size": -1}),
        ("plain/hand-ante-4-boss", {"boss": "bl_pillar", "hand_size": 12, "round_hand_size": 3}),
        ("plain/hand-ante-2-boss", {"discards_per_round": 7, "target": 1600, "money": 22}),
        ("plain/shop-ante-7", {"blind": "Boss", "joker_slots": 6, "ante_voucher": None, "tarots_used": 11}),
        ("old-blind-plasma", {"blind": "Big", "target": 900}),
        ("old-shop-plasma-ante-2", {"hand_size": 9, "boss": "bl_needle"}),
    ],
)
def test_what_a_save_shows(name, fields):
    assert fields.items() <= load(name).view().items()


@pytest.mark.parametrize("name", readable_real_saves())
def test_our_prices_are_the_saved_ones_and_the_game_survives_bytes_and_a_view(name):
    game, table = load(name), read_table(real_save(name))
    view = game.view(reveal=True)
    rows = {"jokers": ("jokers", "sell"), "consumeables": ("consumables", "sell")}
    if view["phase"] == "shop":
        rows |= {"shop_jokers": ("shop", "cost"), "shop_booster": ("packs", "cost")}
    for area, (field, price) in rows.items():
        cards = [card for _, card in sorted(table["cardAreas"][area]["cards"].items())]
        assert [card[price] for card in view[field]] == [c[price.replace("sell", "sell_cost")] for c in cards]
    assert sum(view["hand_plays"].values()) == parse_save(table).run.hands_played
    assert Game.from_bytes(game.to_bytes()).view(reveal=True) == view
    assert game.redeal(1).view() == game.view()


def test_the_corrupted_sample_is_refused():
    with pytest.raises(InvalidGame, match="not a Balatro save, or it is damaged"):
        load("corrupted")
