"""What `Balatro-v0` shows and lets an agent do."""

import random
from collections import Counter

import numpy as np
import pytest

from balatro_engine import HAND_NAMES, Game
from balatro_engine.core.kinds import BLIND, DECK, GROUPS, JOKER, SPECTRAL, TAG, TAROT, VOUCHER
from balatro_engine.encodings.slots_v0 import layout
from balatro_envs import Decider, EnvSettings
from balatro_envs.seeds import seed_list
from balatro_envs.slots import ACTION_NAMES, DESIGN, ENCODING, FEATURE_NAMES
from tests.envs.support import ACTION, feature, in_round, legal, press, same, started

HIDING_BOSSES = ["bl_house", "bl_wheel", "bl_fish", "bl_mark", "bl_final_acorn"]


def keys(group):
    return [kind.key for kind in GROUPS[group]]


def rich_game(generator, boss=None):
    """Facing a boss with money, jokers and consumables, so that random play meets every phase."""
    view = {
        "deck": generator.choice(keys(DECK)),
        "stake": generator.randint(1, 8),
        "money": 200,
        "blind": "Boss",
        "boss": boss or generator.choice(keys(BLIND)[2:]),
        "jokers": [{"key": key} for key in generator.sample(keys(JOKER), 4)],
        "consumables": [{"key": key} for key in generator.sample(keys(TAROT) + keys(SPECTRAL), 2)],
        "owned_vouchers": ["v_directors_cut"] if boss is None else [],
        "hand_levels": dict.fromkeys(HAND_NAMES, 6),
    }
    return Game.from_view(view, seed=f"R{generator.randrange(10**6)}")


def positions(games, moves, boss=None):
    generator = random.Random(boss)
    for _ in range(games):
        game = rich_game(generator, boss)
        for _ in range(moves):
            if game.over:
                break
            yield game
            kinds = {}
            for action in game.legal_actions():
                kinds.setdefault(action.type, []).append(action)
            weights = [{"restart_run": 0, "sell": 0.1, "move": 0.3, "buy": 4}.get(kind, 1) for kind in kinds]
            game.step(generator.choice(generator.choices(list(kinds.values()), weights)[0]))


def reachable_moves(game):
    """Every move that some run of unmasked actions commits."""
    (controls,), views = DESIGN.attach(EnvSettings(), 1)
    controls.look(game)
    start = tuple(controls.saved())
    seen, waiting, moves = {start}, [start], set()
    while waiting:
        node = list(waiting.pop())
        controls.resume(game, node)
        actions = np.flatnonzero(views["action_mask"][0]).tolist()
        assert set(actions) - {ACTION["restart_run"]}, "a dead end"
        for action in actions:
            # Lifting or clearing with cards selected only leads back to choices that are tried anyway.
            if node != list(start) and not node[2] and ACTION_NAMES[action].startswith(("move", "clear")):
                continue
            controls.resume(game, node)
            move = controls.press(action)
            if move is not None:
                moves.add(move)
            elif (after := tuple(controls.saved())) not in seen:
                seen.add(after)
                waiting.append(after)
    return moves


def test_the_unmasked_actions_reach_exactly_the_legal_moves():
    kinds = Counter()
    for game in positions(games=20, moves=30):
        moves = reachable_moves(game)
        assert moves == set(game.legal_actions())
        kinds.update({(move.type, move.area, move.use) for move in moves})
    assert len(kinds) == 21  # Each type, in each of its areas, and buy-and-use.


def test_the_last_slots_are_within_reach():
    jokers = [{"key": "j_joker"}] * 15 + [{"key": "j_duo"}]
    env, _ = started(in_round("S_2 " * 23 + "H_A", jokers=jokers, joker_slots=16, hand_size=24, target=10**6))
    press(env, "move jokers[15]", "move jokers[0]", "sell jokers[15]", "select hand[23]", "play")
    view = env.game.view()
    assert [joker["key"] for joker in view["jokers"]] == ["j_duo"] + ["j_joker"] * 14
    assert view["last_hand"] == {"type": "High Card", "score": 16 * 57}


def observations(game, pressed=3):
    """The position's observation, and those while up to `pressed` cards are selected."""
    (controls,), views = DESIGN.attach(EnvSettings(), 1)
    controls.look(game)
    yield DESIGN.copied(views, 0)
    for position in range(pressed):
        if controls.allows(action := ACTION[f"select hand[{2 * position}]"]):
            controls.press(action)
            yield DESIGN.copied(views, 0)


@pytest.mark.parametrize("boss", [None, *HIDING_BOSSES])
def test_nothing_hidden_reaches_the_observation(boss):
    hidden = 0
    for game in positions(games=25, moves=25 if boss is None else 8, boss=boss):
        state = game.hash()
        for mine, redealt in zip(observations(game), observations(game.redeal(1)), strict=True):
            assert same(mine, redealt) and mine in ENCODING.observation_space
        assert game.hash() == state
        hidden += feature(mine, "hand", "face_down").any() or feature(mine, "items", "face_down").any()
    assert boss is None or hidden >= 10


def test_nothing_lingers_from_earlier_positions():
    (controls,), views = DESIGN.attach(EnvSettings(), 1)
    for game in positions(games=10, moves=40):
        controls.reset()
        controls.look(game)
        assert same(DESIGN.copied(views, 0), next(observations(game)))
        for name in ("select hand[1]", "move jokers[1]", "move hand[2]"):
            if controls.allows(ACTION[name]):
                controls.press(ACTION[name])


def test_a_tag_gained_in_a_round_shows_at_once():
    env, _ = started(in_round("S_A", jokers=[{"key": "j_diet_cola"}]))
    observation, *_ = press(env, "sell jokers[0]")
    assert feature(observation, "context", f"tags[{keys(TAG).index('tag_double')}]") > 0


def score_after(game, cards):
    game = game.clone()
    game.step({"type": "play", "cards": cards})
    return game.view()["last_hand"]["score"]


@pytest.mark.parametrize("deck", ["red", "checkered", "erratic", "abandoned"])
def test_the_marked_play_is_the_best_of_all_for_plain_cards(deck):
    for seed in seed_list("tuning", 40):
        game = Game(seed, deck=deck)
        game.step({"type": "select_blind"})
        best = np.flatnonzero(feature(next(observations(game)), "hand", "in_best_play")).tolist()
        plays = [action.cards for action in game.legal_actions() if action.type == "play"]
        assert score_after(game, best) == max(score_after(game, cards) for cards in plays if len(cards) == 5)


@pytest.mark.parametrize(
    ("hand", "view", "best"),
    [
        ("S_A H_K D_6 C_5 S_4 H_3 D_2", {}, [0, 3, 4, 5, 6]),
        ("S_K H_K D_K S_7 H_7 D_7 S_3", {}, [0, 1, 2, 3, 4]),
        ("H_A H_9 H_8 H_7 H_6 H_5", {}, [1, 2, 3, 4, 5]),
        ("S_K H_K D_7 C_7", {"hand_levels": {"Pair": 9}}, [0, 1]),
        ("S_K H_9 H_7 H_4 H_2", {"jokers": [{"key": "j_four_fingers"}]}, [1, 2, 3, 4]),
        ("S_K H_K D_9 C_7 S_4 H_2", {"blind": "Boss", "boss": "bl_psychic"}, [0, 1, 2, 3, 4]),
    ],
)
def test_the_marked_play_follows_levels_jokers_and_the_boss(hand, view, best):
    observation = next(observations(in_round(hand, **view)))
    assert np.flatnonzero(feature(observation, "hand", "in_best_play")).tolist() == best


def test_the_selection_shows_its_type_and_score():
    env, _ = started(in_round("S_K H_K H_9 H_2", jokers=[{"key": "j_joker"}], chips=60))
    observation, *_ = press(env, "select hand[0]", "select hand[1]", "select hand[3]")
    assert feature(observation, "state", "selection_of_needed") == (10 + 20) * (2 + 4) / 240
    assert feature(observation, "context", f"selection_hand_type[{HAND_NAMES.index('Pair')}]") == 255
    assert feature(observation, "hand", "scores_in_selection")[:5].tolist() == [255, 255, 0, 0, 0]
    assert feature(observation, "hand", "others_of_rank")[:4].tolist() == [85, 85, 0, 0]
    assert feature(observation, "hand", "others_of_suit")[:4].tolist() == [0, 128, 128, 128]
    assert {name for name in legal(observation) if name.startswith("select")} == {"select hand[2]"}


def test_every_joker_has_its_own_id():
    seen = [next(observations(in_round("S_A", jokers=[{"key": key}]))) for key in keys(JOKER)]
    assert len({observation["item_ids"][0] for observation in seen} - {0}) == 150


@pytest.mark.parametrize(
    ("name", "group"), [("boss", BLIND), ("tags", TAG), ("owned_voucher", VOUCHER), ("deck", DECK)]
)
def test_each_item_of_a_group_has_a_column(name, group):
    columns = [column for column in FEATURE_NAMES["context"] if column.startswith(f"{name}[")]
    assert columns == [f"{name}[{kind.order - 1}]" for kind in GROUPS[group]]


def test_action_numbers_keep_their_meaning():
    assert len(ACTION_NAMES) == layout.ACTIONS == 236
    pinned = {
        3: "play",
        10: "clear_selection",
        57: "select hand[23]",
        60: "sell jokers[0]",
        233: "pick pack_cards[4]",
    }
    assert {number: ACTION_NAMES[number] for number in pinned} == pinned


def test_a_decider_shows_a_policy_what_the_env_did():
    settings = {"max_free_moves": 3, "allow_restart": False}
    generator = np.random.default_rng(2)
    for seed in range(10):
        game = rich_game(random.Random(seed))
        env, shown = started(game, **settings)
        decider = Decider("Balatro-v0", EnvSettings(**settings))
        latest = [shown]

        def choose(observation, env=env, latest=latest):
            assert same({key: values[0] for key, values in observation.items()}, latest[-1])
            action = generator.choice(np.flatnonzero(observation["action_mask"]))
            latest.append(env.step(action)[0])
            return action

        while not game.over and len(latest) < 100:
            game.step(decider.decide(game, choose))
        assert game.hash() == env.game.hash()
