"""`Game.from_save` on saves that the tests write: what no real sample holds, and bad files."""

import json
import math
import random
import zlib
from contextlib import suppress

import pytest

from balatro_engine import HAND_NAMES, Game, InvalidGame
from balatro_engine.storage.lua_table import MAX_DEPTH, MAX_FILE_BYTES, MAX_TEXT_BYTES, parse_table
from tests.engine.playouts import rich_game, rich_view, walk
from tests.engine.table import choosing, deal, facing, item, shopping
from tests.saves.writer import deflated, lua, packed, save_of, table_of


def comparable(game):
    """A save holds no hand's score, nor the order of a round's hands."""
    view = game.view(reveal=True)
    return view | {
        "last_hand": view.get("last_hand", {}).get("type"),
        "round_hands": set(view["round_hands"]),
    }


def test_a_saved_game_goes_on_exactly_as_the_original():
    """Every joker, boss, deck and stake comes up, with stickers, tags and vouchers."""
    phases = []
    for number in range(75):
        view = rich_view(number) | {"endless": False, "shop_seen": True, "ante_voucher": "v_blank"}
        game = Game.from_view(view | {"phase": "shop"}, f"R{number}")
        for _ in walk(game, number, number % 25):
            pass
        if game.phase == "pack" or game.won:
            continue
        phases.append(game.phase)
        loaded = Game.from_save(save_of(game))
        assert comparable(loaded) == comparable(game)
        for move in walk(game, number, 20):
            loaded.step(move)
        assert comparable(loaded) == comparable(game)
    assert set(phases) == {"blind_select", "selecting_hand", "round_eval", "shop", "game_over"}


def saved_before_the_cash_out(table, blind, **changes):
    """The round is over, but the boss still holds, and `current_round.dollars` is an earlier round's."""
    saved = table_of(table.game)
    saved["STATE"], saved["BLIND"]["config_blind"] = 8, blind
    saved["cardAreas"]["deck"]["cards"] += saved["cardAreas"]["hand"]["cards"]
    saved["cardAreas"]["hand"]["cards"] = []
    saved["GAME"] |= {"chips": 1e9} | changes
    saved["GAME"]["current_round"]["dollars"] = 99
    return Game.from_save(packed(saved)).view()


def test_a_half_updated_cash_out_is_finished():
    view = saved_before_the_cash_out(facing("bl_manacle", tags=["tag_investment"]), "bl_manacle")
    assert (view["payout"], view["tags"], view["hand_size"]) == (5 + 4 + 25, [], 8)
    view = saved_before_the_cash_out(facing("bl_final_heart", "j_golden"), "bl_final_heart")
    assert (view["payout"], view["jokers"][0].get("debuff")) == (8 + 4, None)
    assert saved_before_the_cash_out(choosing().select(), "bl_small", chips=100)["payout"] == 4  # Mr. Bones.


@pytest.mark.parametrize("tag", ["tag_charm", "tag_boss", "tag_economy", "tag_top_up"])
def test_a_skips_tag_that_has_yet_to_fire_fires(tag):
    table = choosing(skip_tags=[tag, tag], money=10, blind="Small", ante_voucher=None, shop_seen=True)
    saved = table_of(table.game)
    saved["tags"], saved["GAME"]["skips"] = [{"key": tag}], 1
    saved["GAME"]["round_resets"]["blind_states"]["Small"] = "Skipped"
    assert Game.from_save(packed(saved)).view(reveal=True) == table.do("skip_blind").view


def test_an_open_pack_is_the_shop_before_paying():
    table = shopping(packs=["p_buffoon_normal", "p_arcana_mega"], money=10, shop_seen=True)
    saved = table_of(table.game)
    saved["ACTION"] = {"type": "use_card", "card": saved["cardAreas"]["shop_booster"]["cards"][1]["sort_id"]}
    view, opened = Game.from_save(packed(saved)).view(reveal=True), table.buy("pack", 1)
    assert (view["money"], view["hand"], view["pack_cards"]) == (2, opened.hand, opened.pack_cards)


def test_losing_to_the_last_boss_is_no_win_whatever_the_games_flag_says():
    saved = table_of(facing("bl_final_vessel", ante=8, hands_per_round=1).played(0).game)
    saved["GAME"]["won"] = True
    game = Game.from_save(packed(saved))
    assert (game.over, game.won) == (True, False)


def test_cards_that_share_an_id_after_a_relaunch_stay_apart():
    saved = table_of(Game("A"))
    for card in saved["cardAreas"]["deck"]["cards"]:
        card["sort_id"] %= 7
    game = Game.from_save(packed(saved))
    game.step({"type": "select_blind"})
    view = Game.from_bytes(game.to_bytes()).view()
    assert len({card["key"] for card in view["hand"] + view["unseen"]}) == 52


def test_the_profile_and_the_hand_order_are_the_callers():
    config = Game.from_save(bytearray(save_of(Game("A"))), "new", hand_order=HAND_NAMES).config()
    assert config == Game("A", profile="new", hand_order=HAND_NAMES).config()
    with pytest.raises(InvalidGame, match=r"^unknown profile"):
        Game.from_save(save_of(Game("A")), "old")


def test_scores_and_streams_that_are_not_finite_are_read():
    saved = table_of(deal("S2", ante=39).game)
    saved["GAME"]["chips"], saved["BLIND"]["chips"] = math.inf, math.nan
    saved["GAME"]["pseudorandom"]["boss"] = math.nan
    view = Game.from_save(packed(saved)).view()
    assert (view["chips"], view["target"]) == ("inf", "nan")


def test_luas_spellings_are_read():
    text = r'return {[2]=-1.5e+3,[1]=-inf,["a\"]=\\"]="1\0332' + '\\\n",["t"]={[0.5]=true,},["é"]={}}\n'
    assert parse_table(text) == {2: -1500.0, 1: -math.inf, 'a"]=\\': "1!2\n", "t": {0.5: True}, "é": {}}
    assert math.isnan(parse_table("return {[1]=-nan,}")[1])


def edited(path, value):
    saved = place = table_of(deal("SA", item("j_runner", chips=30)).game)
    *parents, last = (int(part) if part.isdigit() else part for part in path.split("."))
    for part in parents:
        place = place[part]
    place[last] = value
    return packed(saved)


JOKER = "cardAreas.jokers.cards.0"
BAD_FILES = {
    "is empty": b"",
    "not a Balatro save": b"\x89PNG\r\n\x1a\n" + bytes(100),
    "cut short": save_of(Game("A"))[:-10],
    "at most 1,048,576 bytes": bytes(MAX_FILE_BYTES + 1),
    "unpacks to at most 4,194,304 bytes": deflated(b" " * (4 * MAX_TEXT_BYTES)),
    f"at most {MAX_DEPTH} deep": deflated("return {" + "[1]={" * 10**5),
    "a mod has put code in it": deflated("if not OmegaNum then error() end return {}"),
    "'\\[1\\]=os.exit\\(\\),}' is not a table entry": deflated("return {[1]=os.exit(),}"),
    "more text follows": deflated("return {} or os.exit()"),
    "the end of the text": deflated("return {[1]={[2]=3,"),
    "'\\[1\\]=9999": deflated("return {[1]=" + "9" * 10**6 + ",}"),
    "'\\[1\\]=\"": deflated('return {[1]="' + "\\\\" * 10**5),
    "holds no run": packed({"unlocked": {"j_joker": True}}),
    "the challenge 'c_omelette_1'": edited("GAME.challenge", "c_omelette_1"),
    "from Balatro '1.0.0n-FULL'": edited("VERSION", "1.0.0n-FULL"),
    "middle of a move": edited("STATE", 2),
    "'j_cry_cube' is not in the plain game": edited(f"{JOKER}.save_fields.center", "j_cry_cube"),
    "'cry_glass' is not in the plain game": edited(f"{JOKER}.edition", {"type": "cry_glass"}),
    "'b_cry_wormhole' is not in the plain game": edited("BACK.key", "b_cry_wormhole"),
    "'bl_cry_box' is not in the plain game": edited("BLIND.config_blind", "bl_cry_box"),
    "'tag_cry_cat' is not in the plain game": edited("tags", [{"key": "tag_cry_cat"}]),
    "'bunc_Fleurons' is not in": edited("GAME.current_round.idol_card.suit", "bunc_Fleurons"),
    "unknown stake '9'": edited("GAME.stake", 9),
    "GAME.chips: Input should be a valid number": edited("GAME.chips", {"array": [1], "sign": 1}),
    "GAME.dollars: Field required": edited("GAME.dollars", None),
    "cardAreas.deck.cards: it is not a list": edited("cardAreas.deck.cards", {2: {}}),
    "jokers.0.counters.chips": edited(f"{JOKER}.ability.extra", 3),
    "pseudorandom.boss: a random stream's value": edited("GAME.pseudorandom.boss", math.inf),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_briefly_with_the_cause(cause):
    with pytest.raises(InvalidGame, match=cause) as refusal:
        Game.from_save(BAD_FILES[cause])
    assert len(str(refusal.value)) < 300


def small_save(number):
    game = Game.from_view(rich_view(number) | {"unseen": rich_view(number)["unseen"][:10], "phase": "shop"})
    for _ in walk(game, number, number % 12):
        if game.phase == "selecting_hand":
            break
    return table_of(rich_game(number) if game.phase == "pack" else game)


def loads_and_plays(data):
    """Anything but `InvalidGame` escapes."""
    with suppress(InvalidGame):
        game = Game.from_save(data)
        if game.view()["hand_size"] < 12:  # Larger hands have too many moves to list.
            for _ in walk(game, 0, 6):
                json.dumps(game.view(), allow_nan=False)
        Game.from_bytes(game.to_bytes())
        return True
    return False


def mangled(data, chooser, pieces):
    at = chooser.randrange(len(data))
    return data[:at] + chooser.choice(pieces) + data[at + chooser.choice([0, 1, 1, 5, 200]) :]


def fuzz_bytes(number, tries):
    chooser, text = random.Random(number), f"return {lua(small_save(number))}".encode()
    pieces = [b"", b"{", b"}", b'"', b"\\", b",", b"[", b"-", b"e999", b"9" * 30, b"nan", b"\xff", b"\0"]
    texts = [deflated(mangled(text, chooser, pieces)) for _ in range(tries)]
    files = [mangled(zlib.compress(text, 9, -15), chooser, pieces) for _ in range(tries)]
    return [loads_and_plays(data) for data in texts + files]


def places_in(table):
    for key, value in list(table.items() if isinstance(table, dict) else enumerate(table)):
        yield table, key
        if isinstance(value, dict | list):
            yield from places_in(value)


ODD_VALUES = [
    None,
    True,
    False,
    0,
    1,
    -1,
    5,
    8,
    0.5,
    1000,
    10**9,
    10**20,
    -(10**20),
    1e308,
    math.inf,
    math.nan,
]
ODD_VALUES += [
    "",
    "Pair",
    "Boss",
    "S_A",
    "c_base",
    "m_stone",
    "j_turtle_bean",
    "bl_small",
    "v_blank",
    {},
    [{}],
    [1],
]


def fuzz_fields(number, tries):
    chooser, saved, results = random.Random(number), small_save(number), []
    for table, key in chooser.choices(list(places_in(saved)), k=tries):
        original, table[key] = table[key], chooser.choice(ODD_VALUES)
        results.append(loads_and_plays(packed(saved)))
        table[key] = original
    return results


@pytest.mark.parametrize("fuzz", [fuzz_bytes, fuzz_fields])
def test_whatever_is_damaged_a_save_is_refused_or_plays(fuzz):
    results = [loaded for number in range(12) for loaded in fuzz(number, 30)]
    assert results.count(True) > 20
    assert results.count(False) > 20
