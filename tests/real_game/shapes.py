"""Turns a revealed view into the tables that the real game keeps, as Lua source."""

import json
import math
from collections import Counter
from functools import cache

from balatro_engine import HAND_NAMES
from tests.support import shared_game_folder

SETS = {"jokers": "Joker", "tarots": "Tarot", "planets": "Planet", "spectrals": "Spectral"}
SETS |= {"vouchers": "Voucher", "packs": "Booster", "decks": "Back", "editions": "Edition"}
PACK_STATES = {"Arcana": "TAROT_PACK", "Celestial": "PLANET_PACK", "Spectral": "SPECTRAL_PACK"}
PACK_STATES |= {"Buffoon": "BUFFOON_PACK", "Standard": "STANDARD_PACK"}
BLINDS = ("Small", "Big", "Boss")
RANKS, SUITS = "23456789TJQKA", "DCHS"
RANK_NAMES = dict(zip(RANKS, [*"23456789", "10", "Jack", "Queen", "King", "Ace"], strict=True))
SUIT_NAMES = {name[0]: name for name in ("Spades", "Hearts", "Clubs", "Diamonds")}
COUNTER_FIELDS = {"mult": "mult", "xmult": "x_mult", "hands": "extra"}
COUNTER_FIELDS |= {"rounds": "invis_rounds", "remaining": "yorick_discards"}
OWN_FIELDS = {"j_caino": {"caino_xmult": 1}, "j_yorick": {"yorick_discards": 23}}
OWN_FIELDS |= {"j_invisible": {"invis_rounds": 0}}
# What the game holds, and a view must not show: counts left from the last round, and a voucher not yet seen.
STALE, SECRET_VOUCHER = 3, "v_antimatter"


def lua(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"[{lua(key)}]={lua(item)}" for key, item in value.items()) + "}"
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


@cache
def blinds():
    return {blind["key"]: blind for blind in catalogue()["blinds"]}


def prototypes(locked=False):
    def prototype(item):
        known = not (locked and item.get("locked_on_new_profile"))
        facts = {"unlocked": known, "discovered": not locked, "rarity": item.get("rarity")}
        return {"key": item["key"], "set": item["set"], **facts}

    return {
        "P_CENTERS": {key: prototype(item) for key, item in centers().items()},
        "P_BLINDS": {key: {"mult": b["mult"], "boss": b.get("boss") and {}} for key, b in blinds().items()},
        "P_TAGS": {tag["key"]: {"requires": tag.get("requires")} for tag in catalogue()["tags"]},
    }


def joker_ability(shown, hands_played=0):
    """Every joker has `mult` and `x_mult`, whether or not it uses them; `extra` is as in the catalogue."""
    key = shown["key"]
    numbers = centers()[key].get("numbers", {})
    ability = {
        "mult": numbers.get("mult", 0),
        "x_mult": numbers.get("Xmult", 1),
        "extra": numbers.get("extra"),
    }
    ability |= {"hands_played_at_create": hands_played} | OWN_FIELDS.get(key, {})
    for name, value in shown.get("counters", {}).items():
        if key == "j_loyalty_card":
            ability["hands_played_at_create"] = hands_played - (5 - value) - 6
        elif name in ("chips", "dollars", "hand_size"):
            ability["extra"] = ability["extra"] | {name.replace("hand_size", "h_size"): value}
        else:
            ability["caino_xmult" if key == "j_caino" else COUNTER_FIELDS[name]] = value
    stickers = {name: shown.get(name) for name in ("eternal", "rental")}
    stickers |= {"perishable": "perishable" in shown, "perish_tally": shown.get("perishable")}
    return ability | stickers | {"to_do_poker_hand": shown.get("target") if key == "j_todo_list" else None}


def card(shown, steamodded, place, hands_played):
    key, edition = shown["key"] or "S_2", shown.get("edition")
    ability = {"couponed": shown.get("free"), "perma_bonus": shown.get("bonus_chips", 0)}
    made = {
        "facing": "back" if shown.get("face_down") else "front",
        "debuff": shown.get("debuff", False),
        "edition": edition and ({"key": f"e_{edition}"} if steamodded else {edition: True}),
        "seal": shown.get("seal"),
        "cost": shown.get("cost", 1),
        "sell_cost": shown.get("sell", 1),
        "ability": ability,
    }
    if key[0] in SUITS:
        rank, suit = RANKS.index(key[2]), SUITS.index(key[0])
        made["config"] = {"card_key": key, "center_key": shown.get("enhancement") or "c_base"}
        ability["set"] = "Enhanced" if shown.get("enhancement") else "Default"
        ability["played_this_ante"] = shown.get("played_this_ante")
        return made | {"by_rank": rank * 4 + suit - place / 1000, "by_suit": suit * 13 + rank - place / 1000}
    key += "_1" if key.startswith("p_") else ""
    made["config"], ability["set"] = {"center_key": key}, centers()[key]["set"]
    if key.startswith("c_"):
        ability["consumeable"] = centers()[key].get("numbers", {})
    if key.startswith("j_"):
        ability |= joker_ability(shown, hands_played)
    return made


def areas_of(view, steamodded):
    def area(name, limit=None, **more):
        played = sum(view["hand_plays"].values())
        cards = [card(shown | more, steamodded, place, played) for place, shown in enumerate(view[name])]
        return {"cards": cards, "limit": limit}

    areas = {
        "hand": area("hand", view["hand_size"]),
        "deck": area("draw_pile", face_down=True, debuff=view["blind"] == "Boss"),
        "discard": area("discard_pile", face_down=True),
        "jokers": area("jokers", view["joker_slots"]),
        "consumeables": area("consumables", view["consumable_slots"]),
    }
    if "shop" in (view["phase"], view.get("after_pack")):
        areas |= {
            "shop_jokers": area("shop"),
            "shop_vouchers": area("vouchers"),
            "shop_booster": area("packs"),
        }
    if view["phase"] == "pack":
        areas["pack_cards"] = area("pack_cards")
    if view.get("forced_card") is not None:
        areas["hand"]["cards"][view["forced_card"]]["ability"]["forced_selection"] = True
    return areas


def current_round(view, in_round, steamodded):
    shown = view["jokers"] + view["shop"] + view["pack_cards"]
    targets = {"j_idol": "S_A", "j_mail": "A", "j_ancient": "Spades", "j_castle": "Spades"}
    targets |= {item["key"]: item["target"] for item in shown if "target" in item}
    voucher = view.get("ante_voucher", SECRET_VOUCHER)
    return {name: view[name] for name in ("hands_left", "discards_left", "reroll_cost", "free_rerolls")} | {
        "hands_played": view["hands_used"] if in_round else STALE,
        "discards_used": view["discards_used"] if in_round else STALE,
        "dollars": view["payout"] if view["phase"] == "round_eval" else STALE,
        "reroll_cost_increase": view["rerolls_paid"],
        "most_played_poker_hand": view["ox_hand"],
        "voucher": {1: voucher or "v_blank", "spawn": {voucher or "v_blank": bool(voucher)}}
        if steamodded
        else voucher,
        "idol_card": {"suit": SUIT_NAMES[targets["j_idol"][0]], "rank": RANK_NAMES[targets["j_idol"][2]]},
        "mail_card": {"rank": RANK_NAMES[targets["j_mail"]]},
        "ancient_card": {"suit": targets["j_ancient"]},
        "castle_card": {"suit": targets["j_castle"]},
    }


def round_resets(view, fighting):
    past = BLINDS.index(view["blind"]) + (view["phase"] == "round_eval")
    manacled = (
        fighting and (view["blind"], view["boss"]) == ("Boss", "bl_manacle") and not view["boss_disabled"]
    )
    return {
        "ante": view["ante"],
        "hands": view["hands_per_round"],
        "discards": view["discards_per_round"],
        "temp_handsize": view["round_hand_size"] + manacled or None,
        "temp_reroll_cost": 0 if view["rerolls_from_zero"] else None,
        "boss_rerolled": view["boss_rerolled"] or None,
        "blind_choices": {"Small": "bl_small", "Big": "bl_big", "Boss": view["boss"]},
        "blind_tags": dict(zip(BLINDS, view["skip_tags"], strict=False)),
        "blind_states": {
            name: "Defeated" if place < past else "Upcoming" for place, name in enumerate(BLINDS)
        },
    }


def table(view, steamodded):
    phase = view["phase"]
    fighting = phase in ("selecting_hand", "game_over")
    in_round = fighting or phase == "round_eval"
    resets, areas = round_resets(view, fighting), areas_of(view, steamodded)
    credit = sum(joker["key"] == "j_credit_card" and not joker.get("debuff") for joker in view["jokers"])
    bosses = Counter(view["bosses_drawn"])
    took = {"discards_sub" if view["boss"] == "bl_water" else "hands_sub": view["boss_took"] or None}
    game = {name: view[name] for name in ("round", "skips", "unused_discards", "starting_deck_size")} | {
        "dollars": view["money"],
        "bankrupt_at": -20 * credit,
        "chips": float(view["chips"]),
        "won": view["won"] or (phase, view["ante"], view["blind"]) == ("game_over", 8, "Boss"),
        "blind_on_deck": BLINDS[BLINDS.index(view["blind"]) - ("shop_jokers" in areas)],
        "blind": {
            "chips": float(view["target"]) if fighting else 0,
            "disabled": view["boss_disabled"],
            **took,
        },
        "last_hand_played": view.get("last_hand", {}).get("type"),
        "current_round": current_round(view, in_round, steamodded),
        "round_resets": resets,
        "orbital_choices": {
            view["ante"]: {b: hand or "Pair" for b, hand in zip(BLINDS, view["orbital_hands"], strict=False)}
            if any(view["orbital_hands"])
            else {}
        },
        "starting_params": {"ante_scaling": 2},
        "tags": [{"key": key} for key in view["tags"]],
        "used_vouchers": dict.fromkeys(view["owned_vouchers"], True),
        "bosses_used": {"boss": bosses, "small": {"bl_small": 3}} if steamodded else {"bl_ox": 0} | bosses,
        "hands_played": sum(view["hand_plays"].values()),
        "consumeable_usage": {key: {"set": "Planet"} for key in view["planets_used"]}
        | {"c_fool": {"set": "Tarot"}},
        "consumeable_usage_total": {"tarot": view["tarots_used"]} if view["tarots_used"] else None,
        "last_tarot_planet": view["last_consumable"],
        "ecto_minus": view["ectoplasms_used"] + 1 if view["ectoplasms_used"] else None,
        "pool_flags": {"gros_michel_extinct": view["gros_michel_extinct"] or None},
        "first_shop_buffoon": view["shop_seen"] or None,
        "hands": {
            name: {
                "level": view["hand_levels"][name],
                "played": view["hand_plays"][name],
                "played_this_round": view["round_hands"].count(name) if in_round else STALE,
            }
            for name in HAND_NAMES[::-1]
        },
    }
    size = blinds()[resets["blind_choices"][view["blind"]]]["mult"]
    dealt = {
        "state": phase.upper(),
        "GAME": game,
        "areas": areas,
        "base_target": float(view["target"]) / size / 2,
    }
    if phase == "pack":
        pack = centers()[view["pack"] + "_1"]
        game |= {"pack_size": pack["numbers"]["extra"], "pack_choices": view["picks_left"]}
        dealt |= {"state": PACK_STATES[pack["kind"]], "opened_pack": {"config": {"center_key": pack["key"]}}}
    return dealt
