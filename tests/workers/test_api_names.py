import itertools

import pytest

from balatro_cluster.sessions.api_names import Position, to_api, to_engine
from balatro_cluster.sessions.service import SessionService
from balatro_engine import Action, Game, IllegalAction
from tests.workers.support import SEED, ask

JOKERS = ["j_joker", "j_duo", "j_trio", "j_ring_master"]
SHOP = {
    "phase": "shop",
    "money": 50,
    "jokers": JOKERS,
    "consumables": ["c_pluto"],
    "shop": ["c_mars", "j_egg", "j_egg"],
    "vouchers": ["v_blank"],
    "packs": ["p_arcana_normal"],
}
POSITION = Position.of(Game.from_view(SHOP).view())


@pytest.mark.parametrize(
    "api, engine",
    [
        ({"type": "SelectBlind", "blind": POSITION.blind}, {"type": "select_blind"}),
        ({"type": "SkipBlind", "blind": POSITION.blind}, {"type": "skip_blind"}),
        ({"type": "PlayHand", "cards": [0, 2]}, {"type": "play", "cards": [0, 2]}),
        ({"type": "Discard", "cards": [1]}, {"type": "discard", "cards": [1]}),
        ({"type": "BuyJoker", "joker_id": "j_egg"}, {"type": "buy", "area": "shop", "index": 1}),
        ({"type": "SellJoker", "slot": 2}, {"type": "sell", "area": "joker", "index": 2}),
        ({"type": "MoveJoker", "from": 0, "to": 2}, {"type": "move", "area": "joker", "order": [1, 2, 0, 3]}),
        ({"type": "MoveJoker", "from": 3, "to": 1}, {"type": "move", "area": "joker", "order": [0, 3, 1, 2]}),
        ({"type": "BuyPack", "index": 0}, {"type": "buy", "area": "pack", "index": 0}),
        ({"type": "UseConsumable", "index": 0, "cards": [3]}, {"type": "use", "index": 0, "cards": [3]}),
        ({"type": "Reroll"}, {"type": "reroll"}),
        ({"type": "EndRound"}, {"type": "cash_out"}),
        ({"type": "NextRound"}, {"type": "next_round"}),
    ],
)
def test_each_api_name_translates_both_ways(api, engine):
    move = Action.from_dict(engine)
    assert to_engine(api, POSITION) == to_engine(engine, POSITION) == [move]
    assert to_api(move, POSITION) == api


def test_every_move_survives_the_round_trip_and_some_keep_their_own_name():
    orders = [{"type": "move", "area": "joker", "order": order} for order in itertools.permutations(range(4))]
    moves = [*Game.from_view(SHOP).legal_actions(), *map(Action.from_dict, orders)]
    spelled = [to_api(move, POSITION) for move in moves]
    assert [to_engine(action, POSITION) for action in spelled] == [[move] for move in moves]
    assert {"type": "buy", "area": "shop", "index": 2} in spelled
    assert {"type": "move", "area": "joker", "order": [3, 2, 1, 0]} in spelled


@pytest.mark.parametrize("slot", range(5))
def test_a_bought_joker_takes_its_slot(slot):
    game = Game.from_view(SHOP)
    for move in to_engine({"type": "BuyJoker", "joker_id": "j_egg", "slot": slot}, POSITION):
        game.step(move)
    assert [joker["key"] for joker in game.view()["jokers"]] == [*JOKERS[:slot], "j_egg", *JOKERS[slot:]]


@pytest.mark.parametrize(
    "action, culprit",
    [
        ({"type": "SelectBlind", "blind": "Boss"}, "on deck"),
        ({"type": "BuyJoker", "joker_id": "c_mars"}, "joker_id"),
        ({"type": "BuyJoker", "joker_id": ["j_egg"]}, "joker_id"),
        ({"type": "BuyJoker", "joker_id": "j_egg", "slot": 5}, "slot"),
        ({"type": "SellJoker", "slot": -1}, "slot"),
        ({"type": "SellJoker", "slot": True}, "slot"),
        ({"type": "MoveJoker", "from": 0}, "`to`"),
        ({"type": "BuyPack", "index": 0, "area": "shop"}, "area"),
        ({"type": "PlayHand", "cards": [0, 0]}, "twice"),
        ({"type": ["PlayHand"]}, "unknown action type"),
    ],
)
def test_a_malformed_action_names_its_culprit(action, culprit):
    with pytest.raises(IllegalAction, match=culprit):
        to_engine(action, POSITION)


def test_replies_use_the_names_asked_for():
    service = SessionService()
    ask(service, "create", config={"seed": SEED})
    assert {"type": "SkipBlind", "blind": "Small"} in ask(service, "legal_actions", names="api")["actions"]
    reply = ask(service, "step", at=0, action={"type": "skip_blind"}, names="api")
    assert reply["moves"] == [{"type": "SkipBlind", "blind": "Small"}]
    assert ask(service, "step", at=0, action={"type": "skip_blind"}, names="api") == reply
    reply = ask(service, "step", at=1, action={"type": "SkipBlind"}, names="engine")
    assert reply["ok"] is (reply.get("moves") == [{"type": "skip_blind"}]) is True
