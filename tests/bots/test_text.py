"""Positions in words, moves to words and back, and what `replays show` tells."""

import random

import pytest

from balatro_engine import Game, IllegalAction, catalogue
from balatro_envs.replays.format import read_run
from balatro_envs.replays.record import record
from balatro_envs.replays.telling import position_after, tell
from balatro_envs.text import move_forms, move_from_words, move_in_words, position_in_words
from tests.support import ROOT

SELECT = {"type": "select_blind"}
TABLE = Game.from_view(
    {
        "hand": ["S_K", "H_T", "H_T", {"key": "C_4", "seal": "Red"}, {"key": "C_4", "edition": "foil"}],
        "jokers": ["j_mr_bones", {"key": "j_duo", "edition": "foil", "rental": True}, "j_joker"],
        "consumables": ["c_death", "c_fool"],
    }
).view()


def words_of(**view):
    return position_in_words(Game.from_view(view).view())


def test_a_round_tells_the_boss_the_stored_values_the_stickers_and_the_deck():
    lines = words_of(
        blind="Boss",
        boss="bl_goad",
        hand=["S_A", {"key": "H_2", "enhancement": "m_glass", "bonus_chips": 5}],
        unseen=["D_3", "D_9", {"key": None, "enhancement": "m_stone"}],
        jokers=[
            {"key": "j_hologram", "counters": {"xmult": 1.75}, "perishable": 2},
            {"key": "j_idol", "target": "H_T", "eternal": True},
            "j_stone",
        ],
        consumables=["c_mercury"],
        hand_levels={"Pair": 3},
        tags=["tag_investment"],
    ).splitlines()
    assert {
        "  Boss, The Goad: 600 to beat, pays $5. Debuffs Spades.",
        "Hand: A♠ [debuffed] #1, 2♥ (glass) [+5 Chips] #2",
        "  Pair: 40 × 4, level 3",
        "  9♦ 3♦",
        "  Investment Tag: The next boss pays $25 more.",
        "  Eternal: Cannot be sold or destroyed.",
    } <= set(lines)
    for start, end in (
        ("  Hologram (perishable) [rounds left: 2] #1, sells for $3", "Now ×1.75 Mult."),
        ("  The Idol (eternal) #2", "It names 10♥."),
        ("  Stone Joker #3", "Stone cards in the deck: 1."),
        ("  Mercury #1", "level 3, and a level is +15 Chips and +1 Mult."),
    ):
        assert any(line.startswith(start) and line.endswith(end) for line in lines), start


def test_every_item_is_told_with_its_rule_and_its_price():
    keys = [key for group in ("joker", "tarot", "planet", "spectral") for key in catalogue.keys(group)]
    offers = {"shop": keys, "vouchers": catalogue.keys("voucher"), "packs": catalogue.keys("pack")}
    view = Game.from_view({"phase": "shop", "tags": catalogue.keys("tag"), **offers}).view()
    text = position_in_words(view)
    assert all(catalogue.describe(key) in text for key in view["tags"])
    for row, area in ("shop", "shop"), ("vouchers", "voucher"), ("packs", "pack"):
        for index, card in enumerate(view[row]):
            name = catalogue.name_of(card["key"])
            assert f"{name} #{index + 1}, ${card['cost']}: {catalogue.describe(card['key'])}" in text
            assert move_from_words(f"buy {name}", view).to_dict() == {
                "type": "buy",
                "area": area,
                "index": index,
            }


def test_what_is_face_down_stays_unknown():
    def facing(key, unseen, jokers):
        jokers = [{"key": key, "face_down": True} for key in jokers]
        return words_of(hand=[{"key": key, "face_down": True}], draw_pile=unseen, jokers=jokers)

    text = facing("S_A", ["H_2", "C_3"], ["j_duo", "j_egg"])
    assert text == facing("H_2", ["C_3", "S_A"], ["j_egg", "j_duo"])
    assert "Hand: face-down card #1" in text and "The Duo" in text


@pytest.mark.parametrize("boss", ["bl_house", "bl_final_acorn", "bl_final_bell", "bl_pillar"])
def test_every_move_comes_back_from_its_words(boss):
    luck, kinds = random.Random(boss), set()
    start = {"phase": "shop", "money": 500, "blind": "Boss", "boss": boss, "stake": 8, "deck": "b_erratic"}
    start |= {"jokers": ["j_joker", "j_joker", "j_stuntman"], "consumables": ["c_tower", "c_death"]}
    game = Game.from_view(start | {"packs": ["p_arcana_mega", "p_standard_mega"], "shop": ["c_pluto"]}, "A")
    for _ in range(40):
        view, legal = game.view(), game.legal_actions()
        assert position_in_words(view) and move_forms(view)
        by_kind = {action.type: action for action in luck.sample(legal, len(legal))}
        for action in by_kind.values():
            assert move_from_words(move_in_words(action, view), view) == action
        kinds |= by_kind.keys()
        if game.over:
            break
        game.step(
            luck.choice([move for kind, move in by_kind.items() if kind not in ("restart_run", "sell")])
        )
    assert {"play", "use", "buy", "sell", "move"} <= kinds


@pytest.mark.parametrize(
    ("words", "move"),
    [
        ("**Play KS, th and 10♥️.**", {"type": "play", "cards": [0, 1, 2]}),
        ("discard 10h 10h #2", {"type": "discard", "cards": [1, 2]}),
        ("play #1 #5", {"type": "play", "cards": [0, 4]}),
        ("play 4♣ (foil) [debuffed] #5", {"type": "play", "cards": [4]}),
        ("use death on 4C(red seal) KS", {"type": "use", "index": 0, "cards": [0, 3]}),
        ("use fool", {"type": "use", "index": 1, "cards": []}),
        ("sell Duo", {"type": "sell", "area": "joker", "index": 1}),
        ("sell consumable #2", {"type": "sell", "area": "consumable", "index": 1}),
        ("reorder jokers: #3 #1 #2", {"type": "move", "area": "joker", "order": [2, 0, 1]}),
        ("next_round", {"type": "next_round"}),
    ],
)
def test_looser_words_are_read_too(words, move):
    assert move_from_words(words, TABLE).to_dict() == move


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("", "is not a move. Moves: play CARDS"),
        ("play 1 2", "'1' is not a card"),
        ("play AS", "there is no 'as' to choose; there is K♠ #1"),
        ("play KS KS", "there is no 'ks'"),
        ("play KS #2", "there is no 'ks #2'"),
        ("play 4C", r"could be any of 4♣ \(red seal\) #4, 4♣ \(foil\) #5"),
        ("sell #1", "could be any of Mr. Bones #1, Death #1"),
        ("buy Joker", "there is nothing"),
        pytest.param("play " + "#1 " * 2000, "at most 4,000", id="long"),
    ],
)
def test_words_that_name_no_one_move_are_refused_with_the_reason(words, reason):
    with pytest.raises(IllegalAction, match=reason):
        move_from_words(words, TABLE)


def test_a_story_tells_tags_stickers_and_what_is_created():
    start = {
        "phase": "blind_select",
        "skip_tags": ["tag_top_up", "tag_investment"],
        "consumables": ["c_cryptid"],
    }
    game = Game.from_view(start | {"jokers": [{"key": "j_egg", "rental": True}]}, "A")
    run = record(Game("A").config(), [], goal="run", agent="me")
    run.steps[0].after = game.view(reveal=True)
    sell = {"type": "sell", "area": "joker", "index": 0}
    for move in *[{"type": "skip_blind"}] * 2, SELECT, {"type": "use", "index": 0, "cards": [0]}, sell:
        game.step(move)
        run.steps.append(run.steps[0].model_copy(update={"action": move, "after": game.view(reveal=True)}))
    created = ", ".join(catalogue.name_of(joker["key"]) for joker in game.view()["jokers"])
    ante, first, second, _, copied, sold = list(tell(run))[-6:]
    assert ante == "Ante 1, with Egg (rental), Cryptid"
    assert first == f"   1. skip the blind  -> gain {created}, Top-up Tag"
    assert second == "   2. skip the blind  -> gain Investment Tag"
    card = copied.split()[4]
    assert copied == f"   4. use Cryptid on {card}  -> gain {card}, {card}"
    assert sold == "   5. sell Egg (rental)  -> $5"


def test_the_position_after_any_move_of_a_replay_or_a_recording_is_told(shared_game):
    for path in ROOT / "tests/samples/replay-1.jsonl.gz", min((shared_game / "runs").glob("angel-*")):
        run = read_run(path)
        assert "Playing: Small Blind, 0 of 300" in position_after(run, 1)
        with pytest.raises(ValueError, match="there is no move 9999"):
            position_after(run, 9999)


def test_a_header_that_claims_a_win_is_told_as_its_moves_ended():
    run = record(Game("A").config(), [SELECT, {"type": "restart_run"}], goal="run", agent="me")
    run.header = run.header.model_copy(update={"result": run.header.result.model_copy(update={"won": True})})
    assert "played by me: not won" in list(tell(run))[1]
