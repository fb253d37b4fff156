"""Turns a revealed view into the tables that the real game keeps, as Lua source."""

import json
import math
from functools import cache

from tests.support import shared_game_folder

SETS = {"jokers": "Joker", "tarots": "Tarot", "planets": "Planet", "spectrals": "Spectral"}
SETS |= {"vouchers": "Voucher", "packs": "Booster", "decks": "Back", "editions": "Edition"}
PACK_STATES = {"Tarot": "TAROT_PACK", "Planet": "PLANET_PACK", "Spectral": "SPECTRAL_PACK"}
PACK_STATES |= {"Joker": "BUFFOON_PACK", "Default": "STANDARD_PACK", "Enhanced": "STANDARD_PACK"}
RANKS, SUITS = "23456789TJQKA", "DCHS"


def lua(value):
    if isinstance(value, dict):
        return "{" + ",".join(f'["{key}"]={lua(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "{" + ",".join(map(lua, value)) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return "(0/0)" if math.isnan(value) else "math.huge"
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)


@cache
def catalogue():
    return json.loads((shared_game_folder() / "catalogue.json").read_text())


@cache
def centers():
    return {item["key"]: item | {"set": name} for group, name in SETS.items() for item in catalogue()[group]}


def prototypes(locked=False):
    def prototype(item):
        known = not (locked and item.get("locked_on_new_profile"))
        facts = {"unlocked": known, "discovered": not locked, "rarity": item.get("rarity")}
        return {"key": item["key"], "set": item["set"], **facts}

    blinds = {blind["key"]: {"mult": blind["mult"]} for blind in catalogue()["blinds"]}
    return {"P_CENTERS": {key: prototype(item) for key, item in centers().items()}, "P_BLINDS": blinds}


def card(shown, steamodded, place=0):
    key, edition = shown["key"] or "S_2", shown.get("edition")
    made = {
        "facing": "back" if shown.get("face_down") else "front",
        "debuff": shown.get("debuff", False),
        "edition": edition and ({"key": f"e_{edition}"} if steamodded else {edition: True}),
        "seal": shown.get("seal"),
        "cost": shown.get("cost", 1),
        "sell_cost": shown.get("sell", 1),
    }
    if key[0] in SUITS:
        rank, suit = RANKS.index(key[2]), SUITS.index(key[0])
        made["config"] = {"card_key": key, "center_key": shown.get("enhancement") or "c_base"}
        made["ability"] = {"set": "Enhanced" if shown.get("enhancement") else "Default"}
        return made | {"by_rank": rank * 4 + suit - place / 1000, "by_suit": suit * 13 + rank - place / 1000}
    key += "_1" if key.startswith("p_") else ""
    center = centers()[key]
    made["config"], made["ability"] = {"center_key": key}, {"set": center["set"]}
    if key.startswith("c_"):
        made["ability"]["consumeable"] = center.get("numbers", {})
    return made


def table(view, steamodded):
    def area(name, limit=None):
        cards = [card(shown, steamodded, place) for place, shown in enumerate(view.get(name, []))]
        return {"cards": cards, "limit": limit}

    areas = {
        "hand": area("hand", 8),
        "deck": area("draw_pile"),
        "discard": area("discard_pile"),
        "jokers": area("jokers", view["joker_slots"]),
        "consumeables": area("consumables", view["consumable_slots"]),
    }
    state = view["phase"].upper()
    if state == "SHOP":
        areas |= {
            "shop_jokers": area("shop"),
            "shop_vouchers": area("vouchers"),
            "shop_booster": area("packs"),
        }
    if state == "PACK":
        areas["pack_cards"] = area("pack_cards")
        state = PACK_STATES[areas["pack_cards"]["cards"][0]["ability"]["set"]]
    if view.get("forced_card") is not None:
        areas["hand"]["cards"][view["forced_card"]]["ability"]["forced_selection"] = True
    credit = sum(joker["key"] == "j_credit_card" and not joker.get("debuff") for joker in view["jokers"])
    game = {
        "dollars": view["money"],
        "bankrupt_at": -20 * credit,
        "chips": view["chips"],
        "round": view["round"],
        "skips": 0,
        "win_ante": 8,
        "won": view["won"],
        "blind_on_deck": view["blind_on_deck"],
        "blind": {"chips": view["target"]},
        "last_hand_played": (view.get("last_hand") or {}).get("type"),
        "current_round": {name: view[name] for name in ("hands_left", "discards_left", "reroll_cost")},
        "round_resets": {
            "ante": view["ante"],
            "blind_choices": {"Boss": view["boss"]},
            "blind_tags": dict(zip(("Small", "Big"), view["skip_tags"], strict=True)),
        },
        "tags": [{"key": key} for key in view["tags"]],
        "used_vouchers": dict.fromkeys(view["owned_vouchers"], True),
        "hands": {
            name: {"level": level, "played": view["hand_plays"][name]}
            for name, level in view["hand_levels"].items()
        },
    }
    return {"state": state, "GAME": game, "areas": areas}
