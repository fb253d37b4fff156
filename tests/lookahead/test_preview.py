"""Previews agree with real plays, and the quick one with the plain one."""

import pytest

from balatro_engine import Action
from balatro_engine.game import state_of
from balatro_engine.lookahead.facts.preview import Previewer, all_plays
from tests.lookahead.support import rich_game

CHANCY_JOKERS = {"j_misprint", "j_space", "j_bloodstone", "j_business", "j_reserved_parking"}


def dealt(number, **fields):
    game = rich_game(number, **fields)
    game.step({"type": "select_blind"})
    return game


@pytest.mark.parametrize("number", range(76))
def test_the_quick_score_is_the_plain_one_and_neither_changes_the_game(number):
    game = dealt(number)
    state, before = state_of(game), game.hash()
    previewer = Previewer(state)
    previewer.study(state.hand)
    for played in all_plays(len(state.hand))[:700]:
        assert previewer.quick_score(played) == pytest.approx(
            previewer.score(state.hand, played), rel=1e-12, abs=1
        )
    assert game.hash() == before


def test_without_luck_a_preview_is_the_real_score():
    compared = 0
    for number in range(76):
        game = dealt(number)
        view, state = game.view(reveal=True), state_of(game)
        if view["boss"] == "bl_hook" or CHANCY_JOKERS & {joker["key"] for joker in view["jokers"]}:
            continue
        lucky = {place for place, card in enumerate(view["hand"]) if card.get("enhancement") == "m_lucky"}
        plays = [a for a in game.legal_actions() if a.type == "play" and not lucky & set(a.cards)]
        for play in plays[::9]:
            real = game.clone()
            real.step(Action.from_dict(play.to_dict()))
            assert Previewer(state).score(state.hand, play.mask) == real.view()["last_hand"]["score"]
            compared += 1
    assert compared > 500
