"""The one search, and the agents that call it."""

import numpy as np
import pytest
import torch

from balatro_engine import Game
from balatro_engine.lookahead.learned.rows import POSITION
from balatro_envs.assisted import AssistedSettings
from balatro_envs.local import LocalBatch
from balatro_policies import load
from balatro_policies.afterstate_policy import AfterstatePolicy
from balatro_policies.calibration import Calibration, sigmoid
from balatro_policies.evaluator import Evaluator, build_value_network
from balatro_policies.features import Features
from balatro_policies.lessons import Teacher
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.saved import policy_bytes
from balatro_policies.search import Context, search, still_legal
from tests.support import ROOT

SHOP = {"shop": ["j_joker"], "money": 4}
HAND = ["S_A", "H_K", "D_K", "C_9", "S_7", "H_4", "D_3", "C_2"]


def untrained():
    torch.manual_seed(0)
    return Evaluator(build_value_network(NetworkSettings(kind="sets", width=16, row_width=8)))


class Scripted(Evaluator):
    """Its value of an afterstate is a function of the features."""

    def __init__(self, value, chance_gain=lambda found: 0):
        super().__init__(untrained().network)
        self.network.guidance.zero_()
        self._value, self._chance_gain = value, chance_gain

    def __call__(self, found):
        values = super().__call__(found)
        value, gain = (np.zeros_like(values.value) + each(found) for each in (self._value, self._chance_gain))
        return values._replace(value=value, chance_gain=gain, if_cleared=sigmoid(value))


def column(found, name):
    return found.rows["position"][:, POSITION.names.index(name)]


def likes_jokers_but_overrates_leaving():
    return Scripted(
        lambda found: -0.1 * column(found, "free_joker_slots"), lambda found: 0.06 * found.fact("ends_visit")
    )


def agent_of(evaluator, **budget):
    return AfterstatePolicy("test", evaluator, AssistedSettings(effort=1), **budget)


@pytest.mark.parametrize("make", [untrained, lambda: load("trained-v1").evaluator])
def test_it_sees_nothing_hidden_and_leaves_the_game_alone(make):
    game, (agent, twin) = Game("OOOO155", stake=6), (agent_of(make(), simulations=16) for _ in range(2))
    searched = 0
    for step in range(80):
        if game.over:
            break
        before, move = game.hash(), agent.act(game)
        assert (game.hash(), twin.act(game.redeal(step)), twin.notes()) == (before, move, agent.notes())
        searched += agent._latest is not None and bool(agent._latest.decisions[0].searched)
        game.step(move)
    assert searched


@pytest.mark.parametrize("make", [untrained, lambda: load("trained-v1").evaluator])
def test_games_in_a_batch_get_the_decisions_that_they_get_alone(make):
    evaluator = make()
    views = [
        {"shop": ["j_joker", "c_mars"], "money": 30, "stake": 8},
        {"hand": HAND},
        {"phase": "blind_select"},
    ]
    games = [Game.from_view(view) for view in views]

    def decisions(games):
        return search(evaluator, games, [Context(evaluator, 1, 0) for _ in games], 16).decisions

    for game, together in zip(games, decisions(games), strict=True):
        (alone,) = decisions([game])
        assert together.moves == alone.moves
        assert together.final_scores() == pytest.approx(alone.final_scores(), abs=1e-4)


@pytest.mark.parametrize(
    ("budget", "move"),
    [({"simulations": 72, "seconds": 0}, "next_round"), ({}, "next_round"), ({"simulations": 72}, "buy")],
)
def test_given_a_budget_it_overrules_a_slight_preference_for_a_worse_result(budget, move):
    assert agent_of(likes_jokers_but_overrates_leaving(), **budget).act(Game.from_view(SHOP)).type == move


def test_a_move_gets_no_more_simulations_than_its_budget():
    evaluator = Scripted(lambda found: 0)
    game = Game.from_view({"shop": ["j_joker", "j_sly"], "money": 9})
    context, dealt = Context(evaluator, 1, 0), []
    lookahead_of = context.lookahead_of
    context.lookahead_of = lambda future: dealt.append(future) or lookahead_of(future)
    (decision,) = search(evaluator, [game], [context], 17).decisions
    assert 8 <= len(dealt) * len(decision.searched) <= 17


def test_a_teacher_with_search_and_a_temperature_labels_by_what_the_search_found():
    env = LocalBatch("BalatroAssisted-v1", 1, allow_restart=False)
    env.reset(options={"game": [Game.from_view(SHOP)]})
    plain, searching = (
        Teacher(env, agent_of(likes_jokers_but_overrates_leaving(), simulations=budget), 1.0).targets()[0]
        for budget in (0, 72)
    )
    assert (plain.argmax(), searching.argmax()) == (1, 2)


def test_the_network_chooses_where_a_tarot_is_aimed():
    """In a pack and in a round alike."""
    pack = {"pack": "p_arcana_normal", "pack_cards": ["c_hanged_man"], "hand": HAND}
    for view in pack, {"consumables": ["c_hanged_man"], "hand": HAND}:
        for sign, victims in (1, {"D_3", "C_2"}), (-1, {"S_A", "H_K"}):
            change = Features().names()["move"].index("deck_change.scored_chips")
            evaluator = Scripted(lambda found: 0, lambda found: sign * found.rows["move"][:, change])  # noqa: B023
            game = Game.from_view(view)
            hand = [card["key"] for card in game.view()["hand"]]
            assert {hand[at] for at in agent_of(evaluator).act(game).cards} == victims


def test_any_policy_file_can_search_and_keeps_its_calibration(tmp_path):
    calibration, file = Calibration(slope=0.5, intercept=2), tmp_path / "best.safetensors"
    settings = AssistedSettings(effort=1)
    file.write_bytes(
        policy_bytes(untrained().network, settings, experiment="x", steps=0, calibration=calibration)
    )
    plain, searching = load(tmp_path), load(f"{tmp_path}+search")
    assert (searching.name, searching.simulations, plain.simulations) == (f"{tmp_path.name}+search", 72, 0)
    assert searching.evaluator.calibration == calibration
    uncorrected, corrected = (
        each.options(Game("A"))[0].win_chance for each in (agent_of(untrained()), plain)
    )
    assert corrected == pytest.approx(sigmoid(2 + 0.5 * np.log(uncorrected / (1 - uncorrected))), abs=1e-4)


@pytest.mark.parametrize("name", ["greedy", "trained-v0"])
def test_an_agent_without_afterstates_cannot_search(name):
    with pytest.raises(ValueError, match=f"{name} has no network that values afterstates"):
        load(f"{name}+search")


def test_an_agent_cannot_be_given_search_twice():
    with pytest.raises(ValueError, match="searches already"):
        load("trained-v1+search+search")


def test_exploration_sways_the_choice_but_not_what_the_search_teaches():
    """The purchase changes nothing that is valued, and only exploration brings it into the race."""
    evaluator = Scripted(lambda found: 0.5 * found.fact("ends_visit"))
    game, context = Game.from_view(SHOP), Context(evaluator, 1, 0)

    def bias(found):
        return 0.55 * (found.fact("gained_id") > 0)

    (decision,) = search(evaluator, [game], [context], 32, exploration=bias).decisions
    assert decision.choice == 1
    assert decision.searched[1] - decision.searched[0] == pytest.approx(0.5, abs=1e-4)


def test_a_calibration_recovers_the_true_line_from_many_games_and_stays_put_on_few():
    generator = np.random.default_rng(0)
    logits = generator.normal(-1, 1.5, 5000)
    won = (generator.random(5000) < sigmoid(0.8 * logits + 0.5)).tolist()
    many, few = (Calibration.fit([[each] * 3 for each in logits[:count]], won[:count]) for count in (5000, 2))
    assert (many.slope, many.intercept) == pytest.approx((0.8, 0.5), abs=0.06)
    assert (few.slope, few.intercept) == pytest.approx((1, 0), abs=0.5)


def test_the_sample_of_a_version_2_policy_judges_a_shop_as_it_did():
    """If this fails, the features `cards` have changed. Give the new ones a name of their own."""
    agent = load(ROOT / "tests/samples/policy-2.safetensors")
    best, *_ = agent.options(Game.from_view(SHOP | {"ante": 3, "jokers": ["j_greedy_joker"]}))
    assert (best.moves[0].type, best.win_chance) == ("buy", pytest.approx(0.35994, abs=1e-4))


def test_a_plan_that_luck_spoils_is_dropped():
    """The purchase can be paid for only if the sale of the Invisible Joker copies the Credit Card."""
    jokers = [{"key": "j_invisible", "counters": {"rounds": 2}}, "j_credit_card", "j_joker"]
    view = {"shop": [{"key": "j_cavendish", "edition": "polychrome"}], "jokers": jokers, "money": -25}
    evaluator, spoiled = Scripted(lambda found: 0.05 * (found.fact("gained_id") > 0)), 0
    for seed in "ABCDEFGH":
        game, context = Game.from_view(view, seed), Context(evaluator, 0, 0)
        (decision,) = search(evaluator, [game], [context], 32).decisions
        (plan,) = (each.moves for each in decision.candidates if len(each.moves) == 2)
        made = [game.step(move) for move in still_legal(game, plan)]
        spoiled += len(made) == 1
    assert 0 < spoiled < 8
