"""Spells a real save as a view, with the hidden cards revealed."""

from typing import Any

from balatro_engine.core.cards import CLUBS, DIAMONDS, ENHANCEMENT_KEYS, HEARTS, SPADES
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import BY_KEY, GROUPS, PLANET
from balatro_engine.core.poker import HAND_NAMES
from balatro_engine.errors import InvalidGame
from balatro_engine.storage.lua_table import value_at
from balatro_engine.storage.save_schema import Area, Save, SavedCard
from balatro_engine.storage.view_schema import Origin

Json = dict[str, Any]

_PHASES = {1: "selecting_hand", 4: "game_over", 5: "shop", 7: "blind_select", 8: "round_eval"}
# Where under `ability` the game keeps each of a view's counters, and the jokers that differ.
_COUNTER_PATHS = {
    "chips": "extra.chips",
    "mult": "mult",
    "xmult": "x_mult",
    "dollars": "extra.dollars",
    "hands": "extra",
    "hand_size": "extra.h_size",
    "rounds": "invis_rounds",
    "remaining": "yorick_discards",
}
_OWN_COUNTER_PATHS = {"j_caino": "caino_xmult"}
# By `suit_nominal_original`, which Steamodded makes ten times as large.
_FIRST_SUITS = {
    number / scale: suit
    for number, suit in enumerate((DIAMONDS, CLUBS, HEARTS, SPADES), 1)
    for scale in (1000, 100)
}


def view_of_save(save: Save) -> Json:
    if save.state not in _PHASES:
        raise InvalidGame(f"this save was made in the middle of a move (the game's state {save.state})")
    phase, run, resets, areas = _PHASES[save.state], save.run, save.run.round_resets, save.areas
    # The game raises its flag even when the last boss is lost.
    lost_last_boss = phase == "game_over" and resets.ante == run.win_ante and run.blind_on_deck == "Boss"
    won = run.won and not lost_last_boss
    view = {
        "phase": phase,
        "deck": save.deck,
        "stake": run.stake,
        "hand_sort": "suit" if areas.hand.sort.startswith("suit") else "rank",
        "ante_end": run.win_ante,
        "won": won,
        "endless": won,
        "money": run.dollars,
        "hands_per_round": resets.hands,
        "discards_per_round": resets.discards,
        "joker_slots": areas.jokers.limit,
        "consumable_slots": areas.consumeables.limit,
        "tags": [tag.key for tag in save.tags],
    }
    view |= _ante(save, phase) | _round(save, phase) | _cards(save)
    return view | _shop(save, phase) | _history(save)


def _ante(save: Save, phase: str) -> Json:
    run, resets = save.run, save.run.round_resets
    blind: str = run.blind_on_deck
    if phase in ("shop", "blind_select"):  # There it may still name the blind just beaten.
        behind = [name for name, state in resets.blind_states.items() if state in ("Defeated", "Skipped")]
        blind = next((name for name in ("Small", "Big") if name not in behind), "Boss")
    return {
        "ante": resets.ante,
        "round": run.round,
        "blind": blind,
        "boss": (blind == "Boss" and save.blind.config_blind) or resets.boss,
        "boss_rerolled": resets.boss_rerolled,
        "skip_tags": [resets.small_tag, resets.big_tag],
        "ante_voucher": run.current_round.voucher,
    }


def _round(save: Save, phase: str) -> Json:
    run, resets, current, blind = save.run, save.run.round_resets, save.run.current_round, save.blind
    view: Json = {
        "hands_left": current.hands_left,
        "discards_left": current.discards_left,
        "hand_size": save.areas.hand.limit,
    }
    if run.last_hand_played is not None:
        # The game keeps no hand's score, so only a round's first is known, until the round is won.
        score = run.chips if current.hands_played == 1 and phase != "round_eval" else 0
        view["last_hand"] = {"type": run.last_hand_played, "score": score}
    if phase in ("shop", "blind_select"):
        return view  # The game leaves the last round's counts in place.
    played = [name for name in HAND_NAMES if name in run.hands and run.hands[name].played_this_round]
    # Only The Mouth cares which came first, and only it notes that.
    first = blind.only_hand if blind.config_blind == "bl_mouth" else None
    played.sort(key=lambda name: (name != first, name == run.last_hand_played))
    taken = {
        "bl_needle": resets.hands - 1 if blind.hands_sub is None else blind.hands_sub,
        "bl_water": resets.discards if blind.discards_sub is None else blind.discards_sub,
    }
    manacle = blind.config_blind == "bl_manacle" and not blind.disabled
    return view | {
        "chips": run.chips,
        "target": blind.chips or None,
        "payout": current.dollars if phase == "round_eval" else 0,
        "hands_used": current.hands_played,
        "discards_used": current.discards_used,
        "round_hands": played,
        "round_hand_size": resets.temp_handsize - manacle,
        "boss_disabled": blind.disabled,
        "boss_took": max(0, taken.get(blind.config_blind, 0)),
    }


def _cards(save: Save) -> Json:
    areas = save.areas
    hand = areas.hand.cards
    return {
        "hand": _held(save, areas.hand),
        "forced_card": next(
            (at for at, card in enumerate(hand) if card.ability.get("forced_selection")), None
        ),
        "draw_pile": [_card(save, card) for card in areas.deck.cards],
        "discard_pile": [_card(save, card) for card in areas.discard.cards + areas.play.cards],
        "jokers": _held(save, areas.jokers),
        "consumables": [_card(save, card) for card in areas.consumeables.cards],
    }


def _shop(save: Save, phase: str) -> Json:
    run, current, areas = save.run, save.run.current_round, save.areas
    shelves = {"shop": areas.shop_jokers, "vouchers": areas.shop_vouchers, "packs": areas.shop_booster}
    view: Json = {
        field: [_card(save, card) | {"free": card.ability.get("couponed", False)} for card in area.cards]
        for field, area in shelves.items()
        if phase == "shop"
    }
    return view | {
        "reroll_cost": current.reroll_cost,
        "rerolls_paid": current.reroll_cost_increase,
        "free_rerolls": current.free_rerolls,
        "rerolls_from_zero": phase == "shop" and run.round_resets.temp_reroll_cost == 0,
        "shop_seen": run.first_shop_buffoon,
    }


def _history(save: Save) -> Json:
    run = save.run
    # Another mod's boss matters only once it is met.
    bosses = [key for key in run.bosses_used if key in BY_KEY]
    return {
        "hand_levels": {name: hand.level for name, hand in run.hands.items()},
        "hand_plays": {name: hand.played for name, hand in run.hands.items()},
        "owned_vouchers": [key for key, owned in run.used_vouchers.items() if owned],
        "bosses_drawn": [key for key in sorted(bosses) for _ in range(run.bosses_used[key])],
        "ox_hand": run.current_round.most_played_poker_hand,
        "skips": run.skips,
        "unused_discards": run.unused_discards,
        "tarots_used": run.tarots_used,
        "planets_used": [planet.key for planet in GROUPS[PLANET] if planet.key in run.consumeable_usage],
        "last_consumable": run.last_tarot_planet,
        "ectoplasms_used": run.ecto_minus - 1,
        "starting_deck_size": run.starting_deck_size,
        "gros_michel_extinct": run.gros_michel_extinct,
    }


def _held(save: Save, area: Area) -> list[Json]:
    return [
        _card(save, card) | {"debuff": card.debuff, "face_down": card.facing == "back"} for card in area.cards
    ]


def _card(save: Save, card: SavedCard) -> Json:
    ability, kind = card.ability, BY_KEY.get(card.center)
    origin = Origin(card.sort_id, _FIRST_SUITS.get(card.first_suit), card.extra_value)
    view: Json = {"key": card.face or card.center, "edition": card.edition, "origin": origin}
    if card.face is not None:
        view["enhancement"] = card.center if card.center in ENHANCEMENT_KEYS else None
        view["seal"] = card.seal
        view["bonus_chips"] = ability.get("perma_bonus", 0)
        view["played_this_ante"] = ability.get("played_this_ante", False)
    elif isinstance(kind, JokerKind):
        view["eternal"], view["rental"] = ability.get("eternal", False), ability.get("rental", False)
        view["perishable"] = ability.get("perish_tally") if ability.get("perishable") else None
        view["counters"] = {name: _counter(save, card, name) for name in (kind.stores, kind.counts) if name}
        view["target"] = ability.get("to_do_poker_hand") if kind.key == "j_todo_list" else None
    return view


def _counter(save: Save, joker: SavedCard, name: str) -> object:
    if joker.center == "j_loyalty_card":  # Its `loyalty_remaining` is brought up to date only during a hand.
        return 5 - (save.run.hands_played - joker.hands_played_at_create) % 6
    return value_at(joker.ability, _OWN_COUNTER_PATHS.get(joker.center, _COUNTER_PATHS[name]))
