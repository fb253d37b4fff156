"""What holds at every step of seeded random games, on every deck and stake, fresh and late in a run."""

import json
import math
import os
import random
import subprocess
import sys
from collections import Counter

import pytest

from balatro_engine import COMPILED, Action, Game, IllegalAction
from balatro_engine.actions import ACTION_NAMES
from balatro_engine.game import state_of
from tests.engine.playouts import DECKS_AND_STAKES, digest, fresh_game, rich_game, walk
from tests.engine.table import against, deal
from tests.support import ROOT, unavailable

GAMES = range(len(DECKS_AND_STAKES))
CHANGE_THE_DECK = {
    *("j_marble", "j_certificate", "j_dna", "j_sixth_sense", "j_trading", "c_hanged_man", "c_familiar"),
    *("c_grim", "c_incantation", "c_immolate", "c_cryptid"),
}
MALFORMED = [
    *(None, "play", 3, [], {}, {"type": None}, {"type": ["play"]}, {"type": "Play"}),
    {"type": "select_blind", "cards": [0]},
    *({"type": "play", "cards": cards} for cards in ([], [0, 0], [-1], [True], [0.0], ["0"], "01", None, 0)),
    *({"type": "discard", "cards": cards} for cards in ([61], [62], [64], [10**30], [[0]], {0: 1})),
    *({"type": "sell", "area": "joker", "index": index} for index in (-1, False, None, "0", 0.0, 2**64)),
    *({"type": "sell", "area": area, "index": 0} for area in ("hand", "shop", "", None, ["joker"])),
    *(
        {"type": "move", "area": "joker", "order": order}
        for order in ([], [0, 0], [-1, 0], [True, False], None)
    ),
    {"type": "buy", "area": "shop", "index": 0, "use": 1},
    {"type": "use", "cards": []},
    {"type": "pick", "index": -1},
]


@pytest.fixture(scope="module")
def positions():
    """Pairs of a game, not to be changed, and the move that was made in it."""
    games = [(fresh_game(number), number, 12) for number in GAMES]
    games += [(rich_game(number), number, 30) for number in GAMES]
    return [(game.clone(), action) for game, number, steps in games for action in walk(game, number, steps)]


def after(game, action, log=None):
    game = game.clone()
    game.step(action, log)
    return game


def well_formed_moves(chooser):
    def selections():
        return [[], *(chooser.sample(range(10), size) for size in (1, 1, 2, 3, 5, 6))]

    yield from ({"type": name} for name in ACTION_NAMES if name not in ("buy", "sell", "use", "pick", "move"))
    yield from ({"type": name, "cards": cards} for name in ("play", "discard") for cards in selections())
    for index in (0, 1, chooser.randrange(2, 10)):
        yield from ({"type": "sell", "area": area, "index": index} for area in ("joker", "consumable"))
        yield from (
            {"type": name, "index": index, "cards": c} for name in ("use", "pick") for c in selections()
        )
        for area in ("shop", "voucher", "pack"):
            yield from ({"type": "buy", "area": area, "index": index, "use": use} for use in (False, True))


def test_the_games_reach_every_move_and_phase(positions):
    assert {action.type for _, action in positions} >= set(ACTION_NAMES) - {"restart_run"}
    assert min(Counter(game.phase for game, _ in positions).values()) > 100


def test_every_listed_move_is_accepted_and_listed_once(positions):
    for game, _ in positions[::12]:
        legal = game.legal_actions()
        assert len(set(legal)) == len(legal)
        for action in legal:
            assert Action.from_dict(action.to_dict()) == action
            after(game, action)


def is_listed(move, legal):
    """A consumable that takes no cards ignores the selection, and is listed once, without one."""
    forms = [move, move | {"cards": []}] if move["type"] in ("use", "pick") else [move]
    return any(Action.from_dict(form) in legal for form in forms)


def test_any_other_move_is_refused_and_changes_nothing(positions):
    chooser = random.Random(0)
    for game, _ in positions[::5]:
        legal, before = set(game.legal_actions()), game.to_bytes()
        for move in MALFORMED + [m for m in well_formed_moves(chooser) if not is_listed(m, legal)]:
            try:
                game.step(move)
            except IllegalAction:
                continue
            pytest.fail(f"{move} was accepted in the phase {game.phase}")
        assert game.to_bytes() == before


def test_a_finished_game_has_no_moves():
    game = after(Game("A"), {"type": "restart_run"})
    assert (game.over, game.won, game.legal_actions()) == (True, False, [])
    with pytest.raises(IllegalAction, match="over"):
        game.step({"type": "restart_run"})


def test_cards_are_conserved(positions):
    def looks(card):
        return (card.key(), card.enhancement, card.edition, card.seal, card.bonus_chips)

    for game, action in positions:
        state = state_of(later := after(game, action))
        deck = {card.id: looks(card) for card in state.deck}
        in_play = [*state.hand, *state.pile[: state.pile_size]]
        assert [card.id for card in state.deck] == sorted(deck)
        assert len({card.id for card in in_play}) == len(in_play)
        assert all(deck[card.id] == looks(card) for card in in_play)
        assert len(in_play) == len(deck) or later.phase in ("selecting_hand", "game_over")
        if list(deck) != [card.id for card in state_of(game).deck] and action.type not in ("buy", "pick"):
            view = game.view(reveal=True)
            causes = {thing["key"] for thing in view["jokers"] + view["consumables"]} & CHANGE_THE_DECK
            assert causes or any(view["hand"][n].get("enhancement") == "m_glass" for n in action.cards)


def test_a_copy_by_clone_or_bytes_has_the_same_future(positions):
    for game, action in positions[::2]:
        saved = game.to_bytes()
        loaded = Game.from_bytes(saved)
        assert loaded.to_bytes() == saved
        loaded.step(action)
        assert loaded.to_bytes() == after(game, action).to_bytes()
        assert game.to_bytes() == saved


def test_a_view_survives_json_from_view_and_redeal(positions):
    for number, (game, action) in enumerate(positions[::4]):
        later = after(game, action)
        view, revealed = (json.loads(json.dumps(later.view(flag), allow_nan=False)) for flag in (False, True))
        assert later.redeal(number).view() == view
        rebuilt = Game.from_view(revealed)
        assert rebuilt.view() == view
        assert (rebuilt.view(True)["draw_pile"], rebuilt.legal_actions()) == (
            revealed["draw_pile"],
            later.legal_actions(),
        )


def test_the_log_changes_nothing_and_ends_at_the_score(positions):
    plays = [(game, action) for game, action in positions if action.type == "play"]
    stages = set()
    for game, action in plays:
        log = []
        later = after(game, action, log)
        assert later.to_bytes() == after(game, action).to_bytes()
        assert later.view()["last_hand"] == {
            "type": log[0]["source"],
            "score": math.floor(float(log[-1]["chips"]) * float(log[-1]["mult"])),
        }
        assert all(event["card"] in action.cards for event in log if event["stage"] == "scored")
        stages |= {event["stage"] for event in log}
    assert stages >= {"hand", "boss", "scored", "held", "joker", "deck"}


def test_the_log_tells_each_change_in_order():
    table = deal("S9 H2:Gold S2 | SK:steel", "j_lusty_joker", "j_duo").played()
    assert table.log == [
        {"stage": "hand", "source": "Pair", "chips": 10, "mult": 2, "earned": 0},
        {"stage": "scored", "source": "H_2", "card": 1, "chips": 12, "mult": 2, "earned": 3},
        {
            "stage": "scored",
            "source": "j_lusty_joker",
            "card": 1,
            "joker": 0,
            "chips": 12,
            "mult": 5,
            "earned": 3,
        },
        {"stage": "scored", "source": "S_2", "card": 2, "chips": 14, "mult": 5, "earned": 3},
        {"stage": "held", "source": "S_K", "card": 3, "chips": 14, "mult": 7.5, "earned": 3, "xmult": 1.5},
        {"stage": "joker", "source": "j_duo", "joker": 1, "chips": 14, "mult": 15, "earned": 3, "xmult": 2},
    ]


def test_the_log_counts_cards_as_before_the_hook_and_new_ones_last():
    log = against("bl_hook", "S3 S4 SK:steel", "j_dna").played(2).log
    assert [(event["stage"], event["card"]) for event in log[1:]] == [("scored", 2), ("held", 3)]


def test_compiled_and_interpreted_agree():
    if not COMPILED:
        unavailable("the engine is not compiled")
    games = [[action.to_dict() for action in walk(rich_game(number), number, 25)] for number in range(75)]
    interpreted = subprocess.run(
        [sys.executable, "-m", "tests.engine.playouts"],
        input=json.dumps(games),
        env=os.environ | {"BALATRO_RL_INTERPRETED": "1"},
        cwd=ROOT,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    assert json.loads(interpreted.stdout) == [False, [digest(n, moves) for n, moves in enumerate(games)]]
