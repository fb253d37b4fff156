"""A view shows nothing that a player cannot see, and `redeal` draws all of that afresh."""

import json
import random

import pytest
from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine import Game
from balatro_engine.core.cards import STONE, Card
from balatro_engine.core.items import Joker
from balatro_engine.core.kinds import BY_KEY
from balatro_engine.core.rng import fresh_streams
from balatro_engine.core.row import Row
from balatro_engine.game import game_of, state_of
from tests.engine.playouts import rich_game, walk
from tests.engine.table import Table, cards, choosing, deal, facing, shopping

TARGETS = {"j_idol": "idol_suit", "j_castle": "castle_suit", "j_ancient": "ancient_suit"}


def scrambled(game, chooser):
    """The same game with everything hidden changed in the state itself, without help from any view."""
    state = state_of(game).clone_with(fresh_streams("OTHER"))
    ids = [card.id for card in state.deck]
    new_id = dict(zip(ids, chooser.sample(ids, len(ids)), strict=True))

    def disguised(card):
        card = card.copied(new_id[card.id], chooser.randrange(4), card.debuff, card.face_down)
        return card.changed(rank=2 + card.id % 13, suit=card.id % 4) if card.enhancement == STONE else card

    unseen = [card.flagged(False, False) for card in state.hand if card.face_down]
    unseen += state.pile[: state.pile_size]
    chooser.shuffle(unseen)
    hand = [unseen.pop().flagged(chooser.random() < 0.5, True) if c.face_down else c for c in state.hand]
    if state.forced_id in ids:
        state.forced_id = new_id[state.forced_id]
    state.played_ids = vec[i64]([new_id[id] for id in state.played_ids if id in new_id])
    state.hand = vec[Card](map(disguised, hand))
    state.set_pile(vec[Card](map(disguised, unseen)))
    state.set_deck(vec[Card](sorted(map(disguised, state.deck), key=lambda card: card.id)))

    flipped = [joker for joker in state.jokers if joker.face_down]
    chooser.shuffle(flipped)
    state.jokers = vec[Joker]([flipped.pop() if joker.face_down else joker for joker in state.jokers])
    state.row = Row(state.jokers)
    shown = {item.kind.key for item in (*state.jokers, *state.shop, *state.pack_cards)}
    for key in TARGETS.keys() - shown:
        setattr(state, TARGETS[key], chooser.randrange(4))
    if not state.voucher_seen:
        state.voucher = BY_KEY["v_palette"]
    if not any(tag.key == "tag_orbital" for tag in state.skip_tags):
        state.orbital_hands = vec[i64]([state.ante, 7, 8])
    return game_of(state)


def test_changing_what_is_hidden_changes_neither_the_view_nor_a_redeal():
    chooser, hidden_cards, hidden_jokers = random.Random(0), 0, 0
    for number in range(84):
        game = rich_game(number)
        for step, _ in enumerate(walk(game, number, 15)):
            view, other = game.view(), scrambled(game, chooser)
            assert other.view() == view
            assert f"R{number}" not in json.dumps(view)
            if step == 3:
                assert other.redeal(1).hash() == game.redeal(1).hash()
            hidden_cards += {"face_down": True} in view["hand"]
            hidden_jokers += {"face_down": True} in view["jokers"]
    assert min(hidden_cards, hidden_jokers) > 5


def test_a_redeal_is_the_game_that_its_view_is_built_into():
    for number in range(84):
        game = rich_game(number)
        for step, _ in enumerate(walk(game, number, 20)):
            if step % 4 == 3:
                twin = game.redeal(step)
                assert twin.hash() == Game.from_view(game.view(), twin.config()["seed"]).hash()


def test_the_log_does_not_show_a_stones_face():
    assert deal("SK:stone").played().log == deal("H2:stone").played().log


def next_shop(table):
    return table.select().played(0).do("cash_out")


STRONG = {"hand_levels": {"High Card": 999}}
SECRETS = {
    "the draw pile": (lambda: choosing().select(), lambda table: table.draw_pile),
    "the next deal": (choosing, lambda table: table.select().hand),
    "face-down cards": (lambda: facing("bl_house"), lambda table: table.hand),
    "face-down jokers": (
        lambda: facing("bl_final_acorn", "j_egg", "j_duo", "j_sly"),
        lambda table: table.jokers,
    ),
    "a Stone's face": (lambda: deal("SK:stone"), lambda table: table.hand),
    "the age of cards": (lambda: deal("S2 S3 S4"), Table.by_age),
    "a chance": (lambda: deal("S2", "j_misprint"), lambda table: table.play(0)),
    "a reroll": (lambda: shopping(money=5), lambda table: table.do("reroll").shop),
    "a pack": (
        lambda: shopping(packs=["p_arcana_mega"], money=8),
        lambda table: table.buy("pack").pack_cards,
    ),
    "the voucher": (lambda: choosing(**STRONG), lambda table: next_shop(table).vouchers),
    "the next boss": (lambda: choosing(blind="Boss", boss="bl_wall", **STRONG), lambda t: next_shop(t).boss),
    "the next tags": (
        lambda: choosing(blind="Boss", boss="bl_wall", **STRONG),
        lambda t: next_shop(t).skip_tags,
    ),
    "round targets": (choosing, lambda table: state_of(table.game).idol_rank),
}


@pytest.mark.parametrize("secret", SECRETS)
def test_redeal_varies(secret):
    scene, reveal = SECRETS[secret]
    game = scene().game
    assert len({repr(reveal(Table(game.redeal(luck)))) for luck in range(12)}) >= 3


def test_redeal_keeps_what_a_player_can_deduce_and_is_no_standard_start():
    game = facing("bl_mark", unseen=cards("SK HQ S2 S3 S4 S5 S6 S7") * 3).game
    for luck in range(10):
        hidden = [card for card in game.redeal(luck).view(True)["hand"] if card.get("face_down")]
        assert hidden
        assert {card["key"] for card in hidden} <= {"S_K", "H_Q"}
    assert not Game("A").redeal(0).standard_start
