"""Writes a game as the plain game's `save.jkr`, and finds the real saves, which we do not ship."""

import zlib

from balatro_engine import HAND_NAMES
from balatro_engine.catalogue import keys
from balatro_engine.core.cards import EDITION_KEYS, ENHANCEMENT_KEYS, SEAL_KEYS, SUIT_NAMES
from balatro_engine.core.items import CardOffer, Joker
from balatro_engine.core.kinds import KINDS
from balatro_engine.core.rng import STREAMS
from balatro_engine.game import state_of
from tests.support import shared_game_folder

STATES = {"selecting_hand": 1, "game_over": 4, "shop": 5, "blind_select": 7, "round_eval": 8}
BLINDS = ["Small", "Big", "Boss"]
RANKS = dict(enumerate(["2", "3", "4", "5", "6", "7", "8", "9", "10", "Jack", "Queen", "King", "Ace"], 2))
SUIT_NOMINALS = {"Diamonds": 0.001, "Clubs": 0.002, "Hearts": 0.003, "Spades": 0.004}


def real_save(name):
    return (shared_game_folder() / "saves" / f"{name}.jkr").read_bytes()


def readable_real_saves():
    folder = shared_game_folder() / "saves"
    names = (path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.jkr"))
    return sorted(name for name in names if name != "corrupted")


def deflated(text):
    return zlib.compress(text.encode() if isinstance(text, str) else text, 1, -zlib.MAX_WBITS)


def lua(value):
    """Lists are written backwards, since the game writes them in any order."""
    if isinstance(value, list):
        value = dict(reversed(list(enumerate(value, 1))))
    if isinstance(value, dict):
        return "{" + "".join(f"[{lua(k)}]={lua(v)}," for k, v in value.items() if v is not None) + "}"
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return str(value).lower()


def packed(table):
    return deflated("return " + lua(table))


def save_of(game):
    return packed(table_of(game))


def table_of(game):
    """A cash-out is written as it stands once its screen has opened."""
    state, view = state_of(game), game.view(reveal=True)
    in_play = {card.id for card in [*state.hand, *state.pile[: state.pile_size]]}
    areas = {
        "deck": [_card(state, card) for card in state.pile[: state.pile_size]],
        "hand": [_card(state, card) for card in state.hand],
        "discard": [_card(state, card) for card in state.deck if card.id not in in_play],
        "jokers": [_item(state, item) for item in state.jokers],
        "consumeables": [_item(state, item) for item in state.consumables],
        "shop_jokers": [_item(state, item) for item in state.shop],
        "shop_vouchers": [_item(state, item) for item in state.vouchers],
        "shop_booster": [_item(state, item) for item in state.packs],
    }
    areas = {name: {"cards": cards} for name, cards in areas.items()}
    sort = "suit desc" if view["hand_sort"] == "suit" else "desc"
    areas["hand"]["config"] = {"card_limit": view["hand_size"], "sort": sort}
    areas["jokers"]["config"] = {"card_limit": view["joker_slots"]}
    areas["consumeables"]["config"] = {"card_limit": view["consumable_slots"]}
    playing = view["phase"] in ("selecting_hand", "game_over")
    key = view["boss"] if view["blind"] == "Boss" else f"bl_{view['blind'].lower()}"
    return {
        "VERSION": "1.0.1o-FULL",
        "STATE": STATES[view["phase"]],
        "BACK": {"key": view["deck"]},
        "BLIND": {
            "config_blind": key if playing else "",
            "chips": state.target,
            "disabled": view["boss_disabled"],
            "only_hand": view["round_hands"][0] if view["round_hands"] else False,
            "hands_sub": view["boss_took"],
            "discards_sub": view["boss_took"],
        },
        "tags": [{"key": key} for key in view["tags"]],
        "cardAreas": areas,
        "GAME": _run(state, view, manacle=playing and key == "bl_manacle" and not view["boss_disabled"]),
    }


def _card(state, card):
    return {
        "save_fields": {"center": ENHANCEMENT_KEYS[card.enhancement] or "c_base", "card": card.key()},
        "sort_id": 100 + 3 * card.id,
        "base": {"suit_nominal_original": SUIT_NOMINALS[SUIT_NAMES[card.first_suit]]},
        "edition": {"type": EDITION_KEYS[card.edition]} if card.edition else None,
        "seal": SEAL_KEYS[card.seal] or None,
        "debuff": card.debuff,
        "facing": "back" if card.face_down else "front",
        "ability": {
            "perma_bonus": card.bonus_chips,
            "played_this_ante": card.id in state.played_ids or None,
            "forced_selection": card.id == state.forced_id or None,
        },
    }


def _item(state, item):
    key = item.kind.key
    if isinstance(item, CardOffer):
        saved = _card(state, item.card)
    else:
        saved = {
            "save_fields": {"center": f"{key}_2" if key.startswith("p_") else key},
            "sort_id": 100 + 3 * item.id,
            "edition": {"type": EDITION_KEYS[item.edition]} if item.edition else None,
            "ability": {"extra_value": item.extra_sell},
        }
    saved["ability"]["couponed"] = item.free or None
    if isinstance(item, Joker):
        saved |= {"debuff": item.debuff, "facing": "back" if item.face_down else "front"}
        saved["ability"] |= {"eternal": item.eternal, "rental": item.rental, **_counters(item)}
        if item.rounds_left >= 0:
            saved["ability"] |= {"perishable": True, "perish_tally": item.rounds_left}
    return saved


def _counters(joker):
    value, count = joker.value, joker.count
    own = {
        "j_caino": {"caino_xmult": value, "x_mult": 1},
        "j_yorick": {"x_mult": value, "yorick_discards": count},
        "j_invisible": {"invis_rounds": count},
        "j_loyalty_card": {"hands_played_at_create": count % 6},
        "j_rocket": {"extra": {"dollars": value}},
        "j_selzer": {"extra": value},
        "j_turtle_bean": {"extra": {"h_size": value}},
        "j_todo_list": {"to_do_poker_hand": HAND_NAMES[count % len(HAND_NAMES)]},
    }
    usual = {"chips": {"extra": {"chips": value}}, "mult": {"mult": value}, "xmult": {"x_mult": value}}
    return own.get(joker.kind.key) or usual.get(joker.rules.stores, {})


def _streams(state):
    by_code = {stream.code: stream for stream in STREAMS}
    return {
        by_code[key >> 28].name(key >> 12 & 0xFFFF, key & 0xFFF): value
        for key, value in zip(state.streams.keys, state.streams.values, strict=True)
    }


def _run(state, view, manacle):
    orbital = list(state.orbital_hands)
    return {
        **{
            name: view[name]
            for name in ("stake", "round", "won", "skips", "unused_discards", "starting_deck_size")
        },
        "dollars": view["money"],
        "chips": state.chips,
        "win_ante": view["ante_end"],
        "hands_played": state.hands_played,
        "ecto_minus": view["ectoplasms_used"] + 1,
        "blind_on_deck": view["blind"],
        "round_resets": {
            "ante": view["ante"],
            "hands": view["hands_per_round"],
            "discards": view["discards_per_round"],
            "temp_handsize": view["round_hand_size"] + manacle or None,
            "temp_reroll_cost": 0 if view["rerolls_from_zero"] else None,
            "boss_rerolled": view["boss_rerolled"],
            "blind_choices": {"Boss": view["boss"]},
            "blind_tags": dict(zip(BLINDS, view["skip_tags"], strict=False)),
            "blind_states": {b: "Defeated" if n < state.blind else "Upcoming" for n, b in enumerate(BLINDS)},
        },
        "current_round": {
            **{name: view[name] for name in ("hands_left", "discards_left", "discards_used", "reroll_cost")},
            "hands_played": view["hands_used"],
            "dollars": view["payout"],
            "reroll_cost_increase": view["rerolls_paid"],
            "free_rerolls": view["free_rerolls"],
            "voucher": state.voucher and state.voucher.key,
            "most_played_poker_hand": view["ox_hand"],
            "idol_card": {"rank": RANKS[state.idol_rank], "suit": SUIT_NAMES[state.idol_suit]},
            "mail_card": {"rank": RANKS[state.mail_rank]},
            "ancient_card": {"suit": SUIT_NAMES[state.ancient_suit]},
            "castle_card": {"suit": SUIT_NAMES[state.castle_suit]},
        },
        "hands": {
            name: {
                "level": level,
                "played": view["hand_plays"][name],
                "played_this_round": int(name in view["round_hands"]),
            }
            for name, level in view["hand_levels"].items()
        },
        "last_hand_played": view.get("last_hand", {}).get("type"),
        "used_vouchers": dict.fromkeys(view["owned_vouchers"], True),
        "used_jokers": {kind.key: True for kind, flag in zip(KINDS, state.excluded, strict=False) if flag},
        "bosses_used": {key: view["bosses_drawn"].count(key) for key in keys("blind")[2:]},
        "pool_flags": {"gros_michel_extinct": view["gros_michel_extinct"] or None},
        "first_shop_buffoon": view["shop_seen"] or None,
        "orbital_choices": {
            orbital[at]: {"Small": HAND_NAMES[orbital[at + 1]], "Big": HAND_NAMES[orbital[at + 2]]}
            for at in range(0, len(orbital), 3)
        },
        "consumeable_usage": {key: {"set": "Planet"} for key in view["planets_used"]},
        "consumeable_usage_total": {"tarot": view["tarots_used"]},
        "last_tarot_planet": view["last_consumable"],
        "pseudorandom": {"seed": state.streams.seed, "hashed_seed": 0.5, **_streams(state)},
    }
