import json
import subprocess
import sys
from dataclasses import replace

import pytest

from balatro_cluster.foresight import workers
from balatro_engine import Game, catalogue
from balatro_engine.foresight.hunt import seeds_offering
from balatro_engine.game import state_of
from balatro_envs.seed_files import read_seeds
from balatro_policies.foresight import finder
from balatro_policies.foresight.wishlist import read_wishes

RED = catalogue.make_settings("b_red")
NEBULA = catalogue.make_settings("b_nebula")


@pytest.fixture
def find(cli):
    def find(*wants, more=()):
        return cli("seeds", "find", *(f"--want={want}" for want in wants), "--workers", 1, *more)

    return find


def holds(key, edition=None):
    return lambda view: any(j["key"] == key and edition in (None, j.get("edition")) for j in view["jokers"])


@pytest.mark.parametrize(
    ("wants", "ante", "checks"),
    [
        (["Perkeo@1"], 1, [holds("j_perkeo")]),
        (["Negative Blueprint@2"], 2, [holds("j_blueprint", "negative")]),
        (["Cavendish@2"], 2, [holds("j_cavendish")]),
        (["Steel Joker@2", "Joker@2"], 2, [holds("j_steel_joker"), holds("j_joker")]),
        (["Observatory@2"], 2, [lambda view: "v_observatory" in view["owned_vouchers"]]),
        (["Investment Tag@1", "bl_hook@1"], 1, [lambda view: view["tags"] and view["boss"] == "bl_hook"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) and isinstance(value[0], str) else "",
)
def test_a_hits_moves_get_the_items_in_time(find, wants, ante, checks):
    hits = json.loads(find(*wants, more=["--count", 2, "--json"]).out)["seeds"]
    proved = [hit for hit in hits if hit["proved"]]
    assert len(hits) == 2 and proved
    for hit in proved:
        game = Game(hit["seed"])
        for move in hit["moves"]:
            game.step(move)
        view = game.view()
        assert view["ante"] <= ante and all(check(view) for check in checks)


def proofs(find, *wants, deck="red", stake="white"):
    """For each proved hit: the game at its end, and the items that its moves bought or picked."""
    options = ["--count", 2, "--json", "--deck", deck, "--stake", stake]
    found = []
    for hit in json.loads(find(*wants, more=options).out)["seeds"]:
        game, taken = Game(hit["seed"], deck, stake), []
        for move in hit["moves"]:
            if move["type"] == "pick" or (move["type"] == "buy" and move["area"] == "shop"):
                taken.append(game.view()["pack_cards" if move["type"] == "pick" else "shop"][move["index"]])
            game.step(move)
        found += [(game, taken)] * hit["proved"]
    assert found
    return found


@pytest.mark.parametrize("key", ["c_ectoplasm", "c_soul", "c_black_hole", "c_mars", "c_tower", "c_fool"])
def test_a_consumable_is_found_and_taken(find, key):
    for game, taken in proofs(find, f"{key}@1"):
        assert game.view()["ante"] == 1 and taken[-1]["key"] == key


@pytest.mark.parametrize("stickers", ["Eternal", "Rental Perishable"])
def test_a_joker_is_found_with_its_stickers(find, stickers):
    for game, _ in proofs(find, f"{stickers} Blueprint@2", stake="gold"):
        (blueprint,) = (joker for joker in game.view()["jokers"] if joker["key"] == "j_blueprint")
        assert game.view()["ante"] <= 2 and set(stickers.lower().split()) <= set(blueprint)


def test_an_erratic_deck_is_found_by_its_cards_and_shown(find, cli):
    for game, _ in proofs(find, "7 10s", "18 hearts", "2 Kings of Spades", "12 face cards", deck="erratic"):
        keys = [card["key"] for card in game.view()["unseen"]]
        suits, ranks = ([key[place] for key in keys] for place in (0, 2))
        assert ranks.count("T") >= 7 and suits.count("H") >= 18 and keys.count("S_K") >= 2
        assert sum(map(ranks.count, "JQK")) >= 12
    assert "Only offered" not in find("8 Aces", more=["--deck", "erratic"]).out
    # A player's write-up reports this deck.
    show = ("seeds", "show", "XEQH7CP9", "--deck=erratic", "--antes=1")
    assert json.loads(cli(*show, "--json").out)["starting_cards"] == ["S_T"] * 52
    assert "52 Spades     10 10 10" in cli(*show).out


def test_the_plain_output_is_a_list_of_seeds_with_moves_or_a_warning(find, tmp_path, monkeypatch):
    status, proved, err = find("Seed Money@1", more=["--count", 3])
    assert status == 0 and proved.count("#   buy Seed Money") == 3 and "Found 3 in" in err
    monkeypatch.setattr(finder, "_PROOF_ATTEMPTS", [])
    offered = find("Seed Money@1", more=["--count", 3]).out
    assert offered.count("# Only offered") == 3
    for text in proved, offered:
        (tmp_path / "seeds.txt").write_text(text)
        seeds = read_seeds(tmp_path / "seeds.txt")
        assert [state_of(Game(seed)).voucher.key for seed in seeds] == ["v_seed_money"] * 3


def test_a_search_that_finds_nothing_stops_in_its_time_and_says_so(find):
    status, out, err = find("Negative Perkeo@1", "Negative Chicot@1", more=["--seconds", 0.05])
    assert (status, out) == (1, "") and "Found 0" in err and "More --seconds" in err


@pytest.mark.parametrize(("stop", "status"), [(KeyboardInterrupt, 130), (ChildProcessError, 1)])
def test_ctrl_c_or_a_lost_worker_keeps_the_hits_so_far(find, monkeypatch, stop, status):
    def until_the_second(sweep):
        if sweep.share:
            raise stop
        return finder.run_sweep(replace(sweep, count=1))

    monkeypatch.setattr(workers, "run_sweep", until_the_second)
    outcome = find("Charm Tag@1", more=["--json"])
    assert (outcome.status, len(json.loads(outcome.out)["seeds"])) == (status, 1)


@pytest.mark.parametrize("command", ["seeds find --want Telescope@1", "solve A --goal first_blind"])
def test_a_closed_pipe_is_no_error(command, tmp_path):
    arguments = [sys.executable, "-m", "balatro_rl", *command.split(), "--workers=1"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("deck", ["b_red", "b_nebula", "b_zodiac"])
@pytest.mark.parametrize("key", ["tag_charm", "v_grabber", "bl_club"])
def test_the_quick_first_ante_search_finds_exactly_what_whole_games_show(deck, key):
    def opening(seed):
        state = state_of(Game(seed, deck))
        return {kind.key for kind in (state.boss, state.voucher, *state.skip_tags)}

    endings, settings = [str(number) for number in range(300)], catalogue.make_settings(deck, endless=True)
    expected = [f"AB{ending}" for ending in endings if key in opening(f"AB{ending}")]
    assert seeds_offering(settings, *read_wishes([f"{key}@1"], settings), "AB", endings) == expected != []


@pytest.mark.parametrize(
    ("want", "key", "edition", "ante"),
    [
        ("seance", "j_seance", 0, 8),
        ("Negative Tag @ 3", "tag_negative", 0, 3),
        ("holo hologram@2", "j_hologram", 2, 2),
        ("wall", "bl_wall", 0, 8),
        ("8 ball@2", "j_8_ball", 0, 2),
        ("wheel of fortune", "c_wheel_of_fortune", 0, 8),
        ("Oops! All 6s", "j_oops", 0, 8),
    ],
)
def test_wishes_are_read_as_people_type_them(want, key, edition, ante):
    (wish,), _ = read_wishes([want], RED)
    assert (wish.kind.key, wish.edition, wish.ante) == (key, edition, ante)


def test_every_item_that_can_be_wished_for_can_be_named_either_way():
    keys = [
        key for group in ("joker", "tarot", "spectral", "voucher", "tag") for key in catalogue.keys(group)
    ]
    for key in keys + catalogue.keys("planet")[:9] + catalogue.keys("blind")[2:]:
        assert [wish.kind.key for wish in read_wishes([key, catalogue.name_of(key)], RED)[0]] == [key, key]


@pytest.mark.parametrize(
    ("wants", "message"),
    [
        (["Perkoe@1"], "did you mean Perkeo?"),
        (["Negative Bluprint"], "did you mean Blueprint?"),
        (["Perkeo@0"], "an ante from 1 to 38"),
        (["Negative Tag@1"], "no earlier than ante 2"),
        (["Violet Vessel@7"], "no earlier than ante 8"),
        (["Observatory@1"], "after Telescope is bought"),
        (["Foil Telescope"], "only a joker has an edition"),
        (["Arcana Pack"], "Arcana Pack is a pack"),
        (["Ceres"], "once Flush House has been played"),
        (["Eternal Blueprint@2"], "begin at --stake black"),
        (["Eternal Rental Blueprint"], "begin at --stake gold"),
        (["Eternal Popcorn"], "Popcorn is never Eternal"),
        (["Eternal Perishable Joker"], "both Eternal and Perishable"),
        (["Rental Perkeo"], "no sticker"),
        (["Eternal Mars"], "only a joker has"),
        (["10 Aces"], "add --deck erratic"),
        (["10 Acres"], "write them as in"),
        (["The Hook@1", "The Club@1"], "each ante has one boss"),
        (["Violet Vessel", "Amber Acorn"], "final boss in every eighth"),
        (["Observatory@2", "Grabber@2"], "Observatory, Telescope, Grabber"),
        (["Charm Tag@1", "Boss Tag@1", "D6 Tag@1"], "each ante has two tags"),
    ],
)
def test_an_impossible_wish_is_refused_with_the_reason(find, wants, message):
    status, out, err = find(*wants)
    assert (status, out) == (2, "") and message in err


def test_what_is_possible_depends_on_the_deck():
    assert read_wishes(["Observatory@1"], NEBULA)
    with pytest.raises(ValueError, match="the Nebula Deck starts with it"):
        read_wishes(["Telescope"], NEBULA)
    erratic = catalogue.make_settings("b_erratic")
    assert read_wishes(["30 Aces", "30 Hearts"], erratic)
    with pytest.raises(ValueError, match="that takes 60 cards"):
        read_wishes(["30 Hearts", "30 Kings of Spades"], erratic)


def test_show_lists_what_a_player_then_meets(cli):
    ante_1, _ = json.loads(cli("seeds", "show", "oooo155", "--antes", 2, "--json").out)["antes"]
    game = Game("OOOO155")
    for move in {"type": "select_blind"}, {"type": "play", "cards": [0, 1, 2, 3]}, {"type": "cash_out"}:
        game.step(move)
    shop = game.view()
    game.step({"type": "buy", "area": "pack", "index": 0})

    def keys(items):
        return [item["key"] for item in items]

    assert (ante_1["boss"], [ante_1["voucher"]]) == (shop["boss"], keys(shop["vouchers"]))
    assert keys(ante_1["tags"]) == [kind.key for kind in state_of(game).skip_tags]
    assert keys(ante_1["shop_queue"][:2]) == keys(shop["shop"]) and len(ante_1["shop_queue"]) == 12
    assert keys(ante_1["packs"][:2]) == keys(shop["packs"])
    assert keys(ante_1["packs"][0]["cards"]) == keys(game.view()["pack_cards"])
    out = cli("seeds", "show", "OOOO155", "--antes", 38).out
    assert catalogue.name_of(shop["boss"]) in out and "Ante 38" in out and "These choices change it" in out


def first_celestial_pack(seed):
    """As a player of the Nebula Deck opens it, having beaten the first blind with a High Card."""
    game = Game(seed, "nebula")
    game.step({"type": "select_blind"})
    state_of(game).chips, state_of(game).money = 1e9, 50
    for move in {"type": "play", "cards": [0]}, {"type": "cash_out"}:
        game.step(move)
    if "celestial" in game.view()["packs"][1]["key"]:
        game.step({"type": "buy", "area": "pack", "index": 1})
    return [card["key"] for card in game.view()["pack_cards"]]


def test_show_gives_the_celestial_packs_of_a_deck_that_starts_with_telescope(cli):
    def listed(seed, *options):
        shown = json.loads(cli("seeds", "show", seed, "--deck=nebula", "--antes=1", "--json", *options).out)
        return [card["key"] for card in shown["antes"][0]["packs"][1]["cards"]]

    packs = {seed: cards for seed in "ABCDEFGHIJKLMNOPQRSTUVWXYZ" if (cards := first_celestial_pack(seed))}
    displaced = [seed for seed in packs if "c_pluto" in listed(seed)]
    assert 0 < len(displaced) < len(packs)
    for seed, cards in packs.items():
        assert listed(seed, "--most-played", "high card") == cards
        assert seed in displaced or listed(seed) == [None, *cards[1:]]
    assert ": your most played hand's Planet, " in cli("seeds", "show", seed, "--deck=nebula").out


def test_a_typed_zero_is_the_letter_o_as_in_the_games_seed_box(cli, tmp_path):
    _, out, err = cli("seeds", "show", "ab0d", "--antes=1")
    assert out == cli("seeds", "show", "ABOD", "--antes=1").out and "AB0D is read as ABOD" in err
    solved = cli("solve", "AB0D", "ABOD", "--goal=first_blind", "--workers=1", "--json", "--out", tmp_path)
    assert list(json.loads(solved.out)["results"]) == ["ABOD"]
    assert Game("AB0D").config()["seed"] == "AB0D"
