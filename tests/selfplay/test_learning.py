"""The targets, and the trainer that fits them."""

import numpy as np
import pytest
import torch

from balatro_engine import Game
from balatro_envs.assisted import AssistedSettings
from balatro_envs.seeds import TrainingSeeds
from balatro_policies import load
from balatro_policies.evaluator import Evaluator, build_value_network, tensors
from balatro_policies.features import FACT, Features
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.networks.value import MOST_ANTES, Prediction, payoffs_if_lost
from balatro_policies.selfplay.examples import CLEARED, CUT_SHORT, LOST, WON, Encoder
from balatro_policies.selfplay.games import Target
from balatro_policies.selfplay.loss import Loss, td_targets
from balatro_policies.selfplay.player import Player
from balatro_policies.selfplay.recording import Recording, _Waiting
from balatro_policies.selfplay.settings import SelfPlay
from balatro_policies.selfplay.trainer import Diverged, Trainer
from balatro_policies.selfplay.window import Window

SHOP_PAST_THE_WIN = {"shop": ["j_cavendish"], "money": 20, "won": True, "endless": True, "ante": 9}


def rows_of(*views):
    features, games = Features(), [Game.from_view(view) for view in views]
    found = features.afterstates(games, [features.lookahead(1, 0) for _ in games])
    return found, tensors(found.rows)


@pytest.mark.parametrize(
    ("td_lambda", "expected"),
    [(0, [0.1, 0.2, 0.4, 0.3, 1, 0.4, 0.8]), (0.5, [0.1, 0.2, 0.4, 0.4, 1, 0.4, 0.8])],
)
def test_the_targets_for_a_win_are_those_worked_out_by_hand(td_lambda, expected):
    """Every round is a toss-up, so it is worth half of what follows it."""
    endings = torch.tensor([CLEARED, CLEARED, LOST, CLEARED, WON, CLEARED, CUT_SHORT])
    payoffs = torch.tensor([0.1, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8]).logit()[:, None].repeat(1, 4)
    prediction = Prediction(torch.zeros(7), payoffs, torch.zeros(7), torch.zeros(7))
    targets = td_targets(prediction, torch.zeros(7, len(FACT)), endings, td_lambda)
    assert targets[:, 2].tolist() == pytest.approx(expected)
    assert targets[4, 3] == pytest.approx(0.6), "A game that stops at its win says nothing of later antes."


@pytest.mark.parametrize(("ante", "blind", "unbeaten"), [(1, "Small", 8), (7, "Boss", 2), (8, "Small", 1)])
def test_a_loss_is_paid_by_the_antes_left_unbeaten(ante, blind, unbeaten):
    facts = rows_of({"phase": "blind_select", "ante": ante, "blind": blind})[1]["facts"]
    expected = [0.75**unbeaten, 0.45**unbeaten, 0, ante / MOST_ANTES]
    assert payoffs_if_lost(facts)[0].tolist() == pytest.approx(expected)


def test_a_run_that_is_won_is_played_as_if_it_were_not():
    evaluator, strong = load("trained").evaluator, SHOP_PAST_THE_WIN | {"hand_levels": {"Pair": 80}}
    found, rows = rows_of(strong)
    values = evaluator(found)
    assert not rows["position"][:, Features().names()["position"].index("won")].any()
    assert values.if_lost.max() < 0.1 and values.value.max() < 12 < values.win.min()


def test_an_agent_that_plays_to_go_far_does_not_count_on_an_end_at_the_win():
    features, game = Features(), Game.from_view({"phase": "blind_select", "ante": 8, "blind": "Boss"})
    found = [features.afterstates([game], [features.lookahead(0, 0, endless)]) for endless in (False, True)]
    assert [each.fact("rounds_left")[0] for each in found] == [0, 9]
    assert Encoder(features, 0).key != Encoder(features, 0, True).key, "Their examples must not be mixed."


def test_to_an_agent_that_plays_to_go_far_an_ante_is_worth_a_few_logits():
    found, _ = rows_of(SHOP_PAST_THE_WIN | {"hand_levels": {"Pair": 80}})
    values = Evaluator(load("trained").network, endless=True)(found)
    assert 2.25 < np.ptp(values.value) / np.ptp(values.furthest_ante) < 3.6


def test_a_purchase_has_the_features_of_the_position_that_it_leads_to():
    before = {"shop": ["j_cavendish"], "jokers": ["j_scary_face"], "money": 20}
    before["hand_levels"] = {"Flush": 9}  # Only the leading hand types are forecast for a purchase.
    bought = Game.from_view(before)
    bought.step({"type": "buy", "area": "shop", "index": 0})
    found, rows = rows_of(before, bought.view())
    for key in "position", "holdings", "jokers", "joker_ids":
        assert torch.allclose(rows[key][1], rows[key][found.starts[1]]), key
        assert not torch.equal(rows[key][0], rows[key][1]), key


def test_the_deck_is_read_with_the_jokers():
    """A quarter of the cards are Diamonds, each worth 3 mult to a Greedy Joker."""
    at = Features().names()["position"].index("deck.scored_mult")
    found, rows = rows_of(
        *({"phase": "blind_select", "jokers": [key]} for key in ("j_joker", "j_greedy_joker"))
    )
    plain, greedy = rows["position"][found.starts[:2], at]
    assert plain == 0 < greedy


def test_a_pack_is_worth_what_was_picked_and_a_reroll_the_best_that_it_showed():
    recording, pack, reroll = Recording(), Target(0, 1, 0.1), Target(3, 1, 0.4)
    recording.keep(pack, -1.0, _Waiting(pack, left_in_tray=0.05, in_pack=False, rerolls=False))
    recording.arrive(moving_on=0.2, in_tray=0.0, best=0.9, in_pack=True)
    assert pack.outcome is None
    recording.arrive(moving_on=0.6, in_tray=0.25, best=0.9, in_pack=False)
    recording.keep(reroll, -0.7, _Waiting(reroll, left_in_tray=0.0, in_pack=False, rerolls=True))
    recording.arrive(moving_on=0.4, in_tray=0.0, best=1.2, in_pack=False)
    recording.start_round(-0.5)
    assert (pack.outcome, reroll.outcome) == pytest.approx((0.6 + 0.25 - 0.05, 1.2))
    assert (pack.visit_gain, reroll.visit_gain) == pytest.approx((0.5, 0.2))


@pytest.fixture(scope="module")
def taught():
    env, encoder = AssistedSettings(stake=8), Encoder(Features(), 0)
    seeds = iter([next(stream) for stream in [TrainingSeeds(2)] for _ in range(3)])
    player = Player(
        load("trained-v1").evaluator, env, seeds, 6, SelfPlay(search_share=0), student=encoder, seed=0
    )
    window = Window(encoder, 1000, 0)
    window.add(each.game.examples for each in player.play(np.inf))
    return window


def trainer(**settings):
    torch.manual_seed(0)
    return Trainer(
        build_value_network(NetworkSettings(kind="sets", width=16, row_width=8)), SelfPlay(**settings)
    )


def test_it_learns_a_teachers_values_and_the_average_follows(taught):
    learner = trainer(search_weight=30, averaging=0.8)
    batch = taught.draw(500)
    before = learner.loss(learner.average, batch)
    learner.learn(taught, 60, 64, 1e-2)
    after = learner.loss(learner.average, batch)
    assert after["search"] < 0.6 * before["search"] and after["clear"] < before["clear"]


@pytest.mark.parametrize("endless", [0, 1])
def test_only_endless_games_teach_how_far_a_run_goes(taught, endless):
    learner, batch = trainer(), taught.draw(100)
    assert not batch.rounds["labels"][:, 1].any()
    batch.rounds["labels"][:, 1] = endless
    learner.loss(learner.network, batch)["payoffs"].backward()
    assert learner.network.value_head.payoffs.weight.grad[-1].any() == endless


@pytest.mark.parametrize("endless", [False, True])
def test_only_an_agent_that_plays_to_win_prices_luck_by_how_the_run_stands(taught, endless):
    network, batch, losses = trainer().network, taught.draw(100), []
    for value in -3.0, 3.0:
        batch.moves["labels"][:, 0], batch.moves["labels"][:, 1] = value, value + 1
        losses.append(Loss(SelfPlay(), endless)(network, batch)["chance_gain"].item())
    assert (losses[0] == pytest.approx(losses[1])) == endless


def test_the_first_row_of_each_game_is_no_sibling_of_the_game_before(taught):
    follows = taught.draw(500).options["labels"][:, 1]
    assert follows[::24].sum() == 0 < follows.sum()


def test_a_divergence_leaves_the_playing_weights_alone(taught):
    learner = trainer()
    with torch.no_grad():
        learner.network.join.weight.fill_(torch.nan)
    with pytest.raises(Diverged):
        learner.learn(taught, 1, 64, 1e-3)
    assert learner.average.join.weight.isfinite().all()
