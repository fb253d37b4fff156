"""The mod's logic under LuaJIT 2.0, against a stand-in that our engine deals."""

import json
import random
from functools import partial

import pytest

from balatro_engine import HAND_NAMES, Game, catalogue
from balatro_envs.replays.compare import exact_differences
from tests.real_game.dealer import Dealer, EngineRules, varied_moves
from tests.real_game.luajit import LuaGame

HAND = ["S_A", "H_K", "C_9", "D_7", "S_5", "H_4", "C_3", "D_2"]


@pytest.fixture
def boot(mods, tmp_path):
    def start(scenario=None, steamodded=False, hand_order=None, **settings):
        dealer = Dealer(partial(EngineRules, scenario=scenario), steamodded=steamodded)
        dealer.hand_order = hand_order or dealer.hand_order
        return LuaGame(
            dealer, mods, tmp_path / "mail", **{"connect": tmp_path / "mail", "settle_seconds": 30} | settings
        )

    return start


@pytest.fixture
def playing(boot):
    """A game whose run has started from the given view."""

    def start(config=None, **scenario):
        game = boot(scenario)
        game.opening = game.create(**config or {})
        return game

    return start


def twin(scenario, state, seed="7LB2WVPK"):
    settings = {name: state[name] for name in ("deck", "stake", "hand_order", "endless")}
    return Game.from_view(scenario | settings, seed) if scenario else Game(seed, **settings)


def assert_same_view(state, engine):
    """Through `from_view`, as agents get it."""
    assert [str(found) for found in exact_differences(Game.from_view(state).view(), engine.view())] == []


@pytest.mark.parametrize("steamodded", [False, True])
def test_every_action_is_performed_and_every_field_exported_through_a_rich_run(boot, steamodded):
    scenario = {
        "money": 900,
        "hand_levels": dict.fromkeys(["High Card", "Pair", "Two Pair"], 300),
        "owned_vouchers": ["v_directors_cut", "v_magic_trick"],
        "consumables": ["c_ectoplasm", "c_sun"],
        "jokers": ["j_gros_michel", "j_chaos", "j_hiker"],
        "tags": ["tag_juggle", "tag_d_six", "tag_coupon"],
    }
    game = boot(scenario, steamodded, hand_order=HAND_NAMES[::-1])
    state = game.create(deck="b_anaglyph", stake=8, endless=True)["state"]
    engine = twin(scenario, state)
    assert_same_view(state, engine)

    for move in varied_moves(engine, random.Random(steamodded), 150):
        reply = game.ask(op="step", session="s", at=game.at, action=move)
        engine.step(move)
        assert reply["ok"], (move, reply)
        assert_same_view(reply["state"], engine)

    kinds = (
        "select_blind skip_blind reroll_boss play discard cash_out buy sell reroll use pick skip_pack move"
    )
    assert {move["type"] for move in game.dealer.performed} == {*kinds.split(), "next_round"}


def test_a_sort_holds_for_later_draws_as_in_the_engine(boot):
    game = boot()
    engine = twin(None, game.create(endless=True)["state"])
    assert game.step("sort", by="suit")["error"]["message"] == "no cards are held"
    discard = {"type": "discard", "cards": [0, 1, 2]}
    for move in (
        {"type": "select_blind"},
        {"type": "sort", "by": "suit"},
        discard,
        {"type": "sort", "by": "rank"},
    ):
        engine.step(move)
        assert_same_view(game.ask(op="step", session="s", at=game.at, action=move)["state"], engine)
    assert "rank or suit" in game.step("sort", by="colour")["error"]["message"]


def start_by_hand(game, seed):
    game.frames(40)
    game.lua.execute(f'G.FUNCS.start_run(nil, {{ seed = "{seed}", stake = 1 }})')
    game.frames(40)


def test_an_agents_runs_leave_the_players_saved_run_alone(boot):
    game = boot({"hands_per_round": 1})
    start_by_hand(game, "MINE")
    game.create(session="first")
    game.create()
    game.step("select_blind")
    assert game.lua.eval("G.SAVED_GAME") == "MINE"
    assert game.step("play", cards=[0])["state"]["phase"] == "game_over"
    assert game.lua.eval("G.SAVED_GAME") == "MINE"
    game.lua.execute("G.FUNCS.exit_overlay_menu()")
    start_by_hand(game, "NEXT")
    assert game.lua.eval("G.SAVED_GAME") == "NEXT"


def test_no_run_starts_in_a_players_game_whose_save_cannot_be_kept(boot):
    game = boot()
    game.lua.execute("remove_save = nil")
    assert "your saved run could not be kept" in game.create()["error"]["message"]
    assert game.dealer.runs == []


def test_every_jokers_counters_and_targets_are_exported(playing):
    fresh = Game.from_view({"jokers": catalogue.keys("joker")}).view()["jokers"]
    grown = [
        joker | {"counters": {name: number % 3 + 2 + place for place, name in enumerate(joker["counters"])}}
        if "counters" in joker
        else joker
        for number, joker in enumerate(fresh)
    ]
    assert playing(jokers=grown, hand_plays={"Pair": 9}).opening["state"]["jokers"] == grown


@pytest.mark.parametrize("boss", catalogue.keys("blind")[2:])
def test_the_state_of_every_boss_is_exported(playing, boss):
    scenario = {"blind": "Boss", "boss": boss, "ante": 6, "jokers": ["j_luchador", "j_runner", "j_egg"]}
    game = playing({"endless": True}, **scenario)
    engine = twin(scenario, game.opening["state"])
    for kind in ("select_blind", "play", "sell"):
        moves = [action.to_dict() for action in engine.legal_actions() if action.type == kind]
        if moves:
            engine.step(moves[0])
            assert_same_view(game.ask(op="step", session="s", at=game.at, action=moves[0])["state"], engine)


def test_nothing_hidden_is_in_a_reply_unless_it_is_asked_for(playing):
    hand = [{"key": "S_A", "face_down": True}, {"key": "H_K", "enhancement": "m_stone"}, "C_2"]
    flipped = [{"key": key, "face_down": True} for key in ("j_joker", "j_egg")]
    game = playing(hand=hand, jokers=flipped, draw_pile=["D_2", "S_3", "H_4"])
    reply = game.ask(op="create", session="s")
    state = reply["state"]

    assert state["hand"] == [{"face_down": True}, {"key": None, "enhancement": "m_stone"}, {"key": "C_2"}]
    assert state["jokers"] == [{"face_down": True}] * 2
    assert [card["key"] for card in state["unseen"]] == ["S_A", "S_3", "H_4", "D_2"]
    assert [joker["key"] for joker in state["unseen_jokers"]] == ["j_egg", "j_joker"]
    assert not any(
        secret in json.dumps(reply) for secret in ("7LB2WVPK", "H_K", '"draw_pile"', "v_antimatter")
    )
    assert [card["key"] for card in game.opening["revealed"]["draw_pile"]] == ["D_2", "S_3", "H_4"]


FULL_ROW = ["j_joker"] * 5
ROUND = {"hand": HAND}
SHOP = {"shop": ["j_egg", "c_sun"], "money": 50}


@pytest.mark.parametrize(
    "scenario, action, reason",
    [
        (ROUND | {"discards_left": 0}, {"type": "discard", "cards": [0]}, "no discards are left"),
        (ROUND, {"type": "play", "cards": []}, "choose 1 to 5"),
        (ROUND, {"type": "play", "cards": [0, 1, 2, 3, 4, 5]}, "choose 1 to 5"),
        (ROUND, {"type": "play", "cards": [1, 1]}, "named twice"),
        (ROUND, {"type": "play", "cards": [8]}, "no card 8"),
        (ROUND, {"type": "play", "cards": [-1]}, "no card -1"),
        (ROUND, {"type": "play", "cards": [True]}, "no card true"),
        (ROUND, {"type": "play", "cards": [0.5]}, "no card 0.5"),
        (ROUND, {"type": "play", "cards": "0"}, "must be a list"),
        (ROUND | {"forced_card": 2}, {"type": "play", "cards": [0]}, "forces card 2"),
        (ROUND, {"type": "cash_out"}, "not allowed in the phase selecting_hand"),
        (ROUND, {"type": "shuffle"}, 'no action "shuffle"'),
        (ROUND, {}, "no action null"),
        (ROUND, {"type": "move", "area": "hand", "order": [1, 0]}, "every position once"),
        (ROUND, {"type": "move", "area": "shop", "order": [0]}, 'no area "shop"'),
        (ROUND | {"consumables": ["c_death"]}, {"type": "use", "index": 0, "cards": [0]}, "takes 2 to 2"),
        (
            ROUND | {"pack_cards": ["j_egg"], "phase": "pack"},
            {"type": "pick", "index": 0, "cards": [0]},
            "takes no cards",
        ),
        (ROUND | {"consumables": ["c_fool"]}, {"type": "use", "index": 0, "cards": []}, "cannot be used now"),
        (
            {"jokers": [{"key": "j_egg", "eternal": True}]},
            {"type": "sell", "area": "joker", "index": 0},
            "Eternal",
        ),
        ({"blind": "Boss"}, {"type": "skip_blind"}, "cannot be skipped"),
        ({"money": 50}, {"type": "reroll_boss"}, "Director's Cut"),
        (
            {"owned_vouchers": ["v_directors_cut"], "boss_rerolled": True},
            {"type": "reroll_boss"},
            "been rerolled",
        ),
        ({"owned_vouchers": ["v_retcon"], "money": 9}, {"type": "reroll_boss"}, "costs $10"),
        (SHOP | {"money": 3}, {"type": "buy", "area": "shop", "index": 0}, "costs $4"),
        (SHOP | {"money": 4}, {"type": "reroll"}, "costs $5"),
        (SHOP | {"jokers": FULL_ROW}, {"type": "buy", "area": "shop", "index": 0}, "no room for j_egg"),
        (SHOP, {"type": "buy", "area": "shop", "index": 0, "use": True}, "only a consumable"),
        (SHOP, {"type": "buy", "area": "shop", "index": 1, "use": True}, "takes 1 to 3"),
        ({"pack_cards": ["j_egg"], "jokers": FULL_ROW}, {"type": "pick", "index": 0}, "no room for j_egg"),
    ],
)
def test_an_illegal_action_never_reaches_the_game(playing, scenario, action, reason):
    game = playing(**scenario)
    reply = game.ask(op="step", session="s", at=0, action=action)
    assert reply["error"]["code"] == "illegal_action" and reason in reply["error"]["message"]
    assert game.dealer.performed == []


@pytest.mark.parametrize(
    "scenario",
    [
        {"shop": [{"key": "j_egg", "edition": "negative"}], "jokers": FULL_ROW, "money": 9},
        {"shop": ["j_egg"], "jokers": ["j_credit_card"], "money": -16},
        {"shop": [{"key": "j_egg", "free": True}], "money": -3},
    ],
)
def test_a_purchase_at_the_edge_of_the_rules_is_allowed(playing, scenario):
    assert playing(**scenario).step("buy", area="shop", index=0)["state"]["jokers"][-1]["key"] == "j_egg"


def test_a_consumable_that_takes_no_cards_ignores_them(playing):
    game = playing(**ROUND, consumables=["c_pluto"])
    assert game.step("use", index=0, cards=[0, 99])["state"]["hand_levels"]["High Card"] == 2


def test_retry_count_rises_with_each_refusal_but_not_with_a_resend(playing):
    game = playing(**ROUND)
    assert game.step("cash_out")["retry_count"] == 1
    request = game.send(op="step", session="s", at=0, action={"type": "cash_out"})
    assert game.reply()["retry_count"] == 2
    assert game.ask(**request)["retry_count"] == 2
    assert game.step("discard", cards=[0])["retry_count"] == 0


def test_a_step_is_performed_at_most_once(playing):
    game = playing(**ROUND)
    discard = {"op": "step", "session": "s", "at": 0, "action": {"type": "discard", "cards": [0]}}
    other = discard | {"action": {"type": "discard", "cards": [1]}}
    game.send(**discard)
    game.frames(5)
    assert game.ask(**other)["error"]["code"] == "stale"
    first = game.ask(**discard)

    assert game.ask(**discard) | {"id": 0} == first | {"id": 0}
    assert game.ask(**other)["error"]["code"] == "stale"
    assert game.ask(**discard | {"at": 2})["error"]["code"] == "stale"
    assert game.ask(**discard | {"session": "t"})["error"]["code"] == "unknown_session"
    assert game.dealer.performed == [discard["action"]]


def test_a_refused_create_does_not_lose_the_step_that_is_under_way(playing):
    game = playing(**ROUND)
    discard = {"op": "step", "session": "s", "at": 0, "action": {"type": "discard", "cards": [0]}}
    game.send(**discard)
    game.frames(5)
    assert game.ask(op="create", session="t", config={"seed": "?"})["error"]["code"] == "invalid_config"
    assert game.ask(**discard)["state"]["discards_left"] == 3
    assert game.dealer.performed == [discard["action"]]


def test_a_session_that_is_being_replaced_is_no_longer_answered_for(playing):
    game = playing(**ROUND)
    game.send(op="create", session="t", config={"seed": "B"})
    game.frames(1)
    assert game.ask(op="create", session="s", config={"seed": "A"})["ok"]
    assert game.step("discard", cards=[0])["state"]["discards_left"] == 3


def test_a_timeout_names_its_cause_and_the_step_is_not_repeated(playing):
    game = playing(**ROUND)
    game.dealer.faults[1] = ["lock"]
    error = game.step("discard", cards=[0])["error"]
    assert error == {"code": "timeout", "message": "after 30 s, still waiting for the lock 'stuck'"}

    game.lua.execute("G.CONTROLLER.locks.stuck = nil")
    game.frames(10)
    game.messages()
    assert game.step("discard", cards=[0])["state"]["discards_left"] == 3
    assert len(game.dealer.performed) == 1


@pytest.mark.parametrize(
    "scenario, busy, awaited",
    [
        (ROUND, "G.OVERLAY_MENU = {}", "a menu to be closed"),
        (ROUND, "G.SETTINGS.paused = true", "the game to be unpaused"),
        (ROUND, "G.screenwipe = {}", "the screen to finish changing"),
        (ROUND, "G.CONTROLLER.locked = true", "the controller to be unlocked"),
        (ROUND, "G.STATE = G.STATES.HAND_PLAYED", "the game to leave the state HAND_PLAYED"),
        (ROUND, "G.GAME.blind.block_play = true", "the Play button"),
        (SHOP, "G.shop_jokers.cards[2].children = {}", "the buy button of c_sun"),
        ({"pack_cards": ["j_egg"]}, "G.pack_cards.cards = {}", "the pack's cards"),
        (
            ROUND,
            "function G:update() G.GAME.chips = G.GAME.chips + 1 end",
            "the score and money to stop changing",
        ),
    ],
)
def test_nothing_is_done_while_the_game_is_busy(playing, scenario, busy, awaited):
    game = playing(**scenario, jokers=["j_joker"])
    game.lua.execute(busy)
    assert game.step("sell", area="joker", index=0)["error"]["message"].endswith(f"waiting for {awaited}")
    assert game.dealer.performed == []


@pytest.mark.parametrize("when", ["in a pack", "mid-action", "stuck", "paused", "after a loss"])
def test_restart_run_works_at_any_time(playing, when):
    game = playing(**{"pack_cards": ["j_egg"]} if when == "in a pack" else ROUND | {"hands_left": 1})
    if when in ("mid-action", "stuck"):
        game.dealer.faults[1] = ["lock" if when == "stuck" else None]
        game.send(op="step", session="s", at=0, action={"type": "discard", "cards": [0]})
        game.frames(5)
    elif when == "paused":
        game.lua.execute("G.OVERLAY_MENU, G.SETTINGS.paused = {}, true")
    elif when == "after a loss":
        assert game.step("play", cards=[7])["state"]["phase"] == "game_over"
    game.dealer.rules = EngineRules

    state = game.step("restart_run", seed="aaaaaaaa", deck="b_black", stake=5)["state"]

    assert (state["deck"], state["stake"], state["round"], state["boss"]) == ("b_black", 5, 0, "bl_manacle")


def test_a_run_is_not_started_while_another_is_starting(playing):
    game = playing(**ROUND)
    game.send(op="create", session="t", config={"seed": "B"})
    game.frames(3)
    assert game.lua.eval("G.screenwipe")
    assert game.create("u", seed="C")["ok"]
    assert game.lua.eval("G.GAME.pseudorandom.seed == 'C' and not G.screenwipe")


def test_a_bare_restart_run_is_a_loss(playing):
    game = playing(**ROUND)
    state = game.step("restart_run")["state"]
    assert (state["phase"], state["won"]) == ("game_over", False)
    assert game.step("discard", cards=[0])["error"]["message"] == "the run is over"


@pytest.mark.parametrize(
    "config, reason",
    [
        ({"seed": None}, "a seed is"),
        ({"seed": "TOOLONGSEED"}, "a seed is"),
        ({"deck": "j_joker"}, 'no deck "j_joker"'),
        ({"stake": 9}, "a stake is"),
        ({"ante_start": 2}, "starts at ante 1"),
    ],
)
def test_a_bad_config_is_refused(boot, config, reason):
    game = boot()
    assert reason in game.create(**config)["error"]["message"]
    assert game.dealer.runs == []


FINAL_BOSS = ROUND | {"ante": 8, "blind": "Boss", "boss": "bl_final_vessel", "hands_left": 1}


def test_a_lost_final_boss_is_a_loss(playing):
    game = playing(**FINAL_BOSS)
    state = game.step("play", cards=[0])["state"]
    assert game.lua.eval("G.GAME.won") is True
    assert (state["phase"], state["won"]) == ("game_over", False)


@pytest.mark.parametrize("endless, phase", [(False, "game_over"), (True, "round_eval")])
def test_a_beaten_final_boss_is_a_win(playing, endless, phase):
    game = playing({"endless": endless}, **FINAL_BOSS, hand_levels={"High Card": 1000})
    state = game.step("play", cards=[0])["state"]
    assert (state["phase"], state["won"]) == (phase, True)
    assert game.step("cash_out")["ok"] == endless


def test_a_session_ends_when_a_person_starts_another_run(playing):
    game = playing(**ROUND)
    game.lua.execute('G.FUNCS.start_run(nil, { seed = "MINE", stake = 1 })')
    game.frames(40)
    assert game.step("discard", cards=[0])["error"]["code"] == "unknown_session"


def test_without_settings_the_mod_changes_nothing(boot, tmp_path):
    game = boot(connect="", fast=1)
    game.frames(60)
    assert game.lua.eval("love.update == unpatched_update and G.SETTINGS.GAMESPEED == 1")
    assert game.printed == [] and list((tmp_path / "mail").iterdir()) == []


def test_steamodded_loading_the_mod_again_hooks_nothing_twice(boot, mods):
    manifest = json.loads((mods / "RLBridge/RLBridge.json").read_text())
    assert manifest.keys() >= {"id", "name", "author", "description", "prefix", "main_file"}
    game = boot(steamodded=True)
    game.lua.execute("hooked = love.update")
    game.lua.execute((mods / "RLBridge" / manifest["main_file"]).read_text())
    assert game.lua.eval("love.update == hooked and hooked ~= unpatched_update")


@pytest.mark.parametrize(
    "settings, named",
    [({"fast": "maybe"}, "RLBRIDGE_FAST"), ({"name": "../up"}, "RLBRIDGE_NAME")],
)
def test_a_bad_setting_is_named_and_the_game_goes_on(boot, settings, named):
    game = boot(**settings)
    game.frames(30)
    assert named in game.printed[0] and game.lua.eval("G.STATE == G.STATES.MENU")


@pytest.mark.parametrize("on", [0, 1])
def test_fast_and_no_draw_modes(boot, on):
    game = boot(fast=on, draw=1 - on)
    game.frames(1)
    assert game.lua.eval("G.SETTINGS.GAMESPEED") == (64 if on else 1)
    assert game.lua.eval("love.draw == unpatched_draw") != on


def test_a_fast_game_boots_with_steamodded_and_logs_no_slow_frames(boot):
    game = boot(steamodded=True, fast=1)
    assert game.create()["ok"]
    assert game.lua.eval("G.F_MUTE") and game.printed == []


def test_only_a_launched_game_quits_when_python_is_gone(boot, tmp_path):
    for throwaway in (0, 1):
        game = boot(throwaway=throwaway, orphan_seconds=5)
        game.frames(150)
        assert bool(game.lua.eval("love.has_quit")) == bool(throwaway)
        game.messages()
        assert len(game.hellos) == 1
