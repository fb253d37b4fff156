"""A state as a JSON-ready dict of what a player sees. docs/engine.md lists the fields."""

import math
from typing import Any, Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.catalogue import spell_settings
from balatro_engine.core.cards import (
    EDITION_KEYS,
    ENHANCEMENT_KEYS,
    NEGATIVE,
    SEAL_KEYS,
    STONE,
    Card,
    is_among,
    position_of,
)
from balatro_engine.core.items import NOT_PERISHABLE, CardOffer, Item, Joker
from balatro_engine.core.kinds import GROUPS, NO_BOSS, VOUCHER
from balatro_engine.core.poker import HAND_NAMES, HAND_TYPES, NO_HAND
from balatro_engine.core.state import (
    BLIND_NAMES,
    BOSS,
    GAME_OVER,
    IN_PACK,
    PHASE_NAMES,
    ROUND_EVAL,
    SELECTING_HAND,
    State,
)
from balatro_engine.rules.antes import blind_target, orbital_hand
from balatro_engine.rules.pools import PLANET_OF_HAND
from balatro_engine.rules.prices import price, sell_value

Json = dict[str, Any]
_ORBITAL_TAG: Final = "tag_orbital"


def number(value: float) -> object:
    """JSON has no infinity or NaN, so those are the texts `inf` and `nan`."""
    if not math.isfinite(value):
        return str(value)
    return int(value) if value == math.floor(value) else value


def card_view(state: State, card: Card, reveal: bool) -> Json:
    if card.face_down and not reveal:
        return {"face_down": True}
    view: Json = {"key": None if card.enhancement == STONE and not reveal else card.key()}
    if card.enhancement:
        view["enhancement"] = ENHANCEMENT_KEYS[card.enhancement]
    if card.edition:
        view["edition"] = EDITION_KEYS[card.edition]
    if card.seal:
        view["seal"] = SEAL_KEYS[card.seal]
    if card.bonus_chips:
        view["bonus_chips"] = card.bonus_chips
    if is_among(card.id, state.played_ids):
        view["played_this_ante"] = True
    if card.debuff:
        view["debuff"] = True
    if card.face_down:
        view["face_down"] = True
    return view


def sorted_by_appearance(state: State, cards: list[Card]) -> list[Card]:
    """An order that gives away nothing but what the cards look like."""
    keyed = [
        (card.appearance() * 2 + is_among(card.id, state.played_ids), place)
        for place, card in enumerate(cards)
    ]
    keyed.sort()
    return [cards[place] for _, place in keyed]


def unseen_cards(state: State) -> list[Card]:
    cards = list(state.pile[: state.pile_size])
    cards += [card.flagged(False, False) for card in state.hand if card.face_down]
    return sorted_by_appearance(state, cards)


def _spent_cards(state: State) -> list[Card]:
    if len(state.deck) == state.pile_size + len(state.hand):
        return []
    in_play = {card.id for card in state.pile[: state.pile_size]} | {card.id for card in state.hand}
    return sorted_by_appearance(state, [card for card in state.deck if card.id not in in_play])


def item_view(state: State, item: Item, reveal: bool) -> Json:
    if isinstance(item, CardOffer):
        return card_view(state, item.card, reveal)
    view: Json = {"key": item.kind.key}
    if item.edition:
        view["edition"] = EDITION_KEYS[item.edition]
    if isinstance(item, Joker):
        rules = item.rules
        if item.eternal:
            view["eternal"] = True
        if item.rounds_left != NOT_PERISHABLE:
            view["perishable"] = item.rounds_left
        if item.rental:
            view["rental"] = True
        if item.debuff:
            view["debuff"] = True
        if rules.stores or rules.counts:
            counters: Json = {rules.stores: number(item.value)} if rules.stores else {}
            if rules.counts:
                counters[rules.counts] = rules.counter(item, state)
            view["counters"] = counters
        if target := rules.target(item, state):
            view["target"] = target
    return view


def owned_view(state: State, item: Item) -> Json:
    view = item_view(state, item, True)
    view["sell"] = sell_value(state, item)
    if isinstance(item, Joker) and item.edition == NEGATIVE and not item.adds_slot:
        view["no_slot"] = True
    return view


def _joker_view(state: State, joker: Joker, reveal: bool) -> Json:
    view = owned_view(state, joker) if reveal or not joker.face_down else {}
    if joker.face_down:
        view["face_down"] = True
    return view


def _offer_views(state: State, items: vec[Item], reveal: bool) -> list[Json]:
    views = [item_view(state, item, reveal) for item in items]
    for position, item in enumerate(items):
        views[position]["cost"] = price(state, item)
        if item.free:
            views[position]["free"] = True
    return views


def _by_hand(counts: vec[i64]) -> Json:
    return {HAND_NAMES[hand]: counts[hand] for hand in range(HAND_TYPES)}


def _round_hands(state: State) -> list[str]:
    """The first one played, then the rest from worst to best."""
    hands = [hand for hand in range(HAND_TYPES) if state.round_hands >> hand & 1 and hand != state.first_hand]
    played = [] if state.first_hand == NO_HAND else [int(state.first_hand), *hands]
    return [HAND_NAMES[hand] for hand in played]


def _orbital_hands(state: State) -> list[str | None]:
    hands = [orbital_hand(state, blind) for blind in range(BOSS)]
    return [
        HAND_NAMES[hand] if hand != NO_HAND and state.skip_tags[blind].key == _ORBITAL_TAG else None
        for blind, hand in enumerate(hands)
    ]


def state_view(state: State, reveal: bool) -> Json:
    phase = state.phase
    in_round = phase == SELECTING_HAND or phase == ROUND_EVAL or (phase == GAME_OVER and state.target != 0.0)
    view: Json = {
        "phase": PHASE_NAMES[phase],
        "won": state.won,
        **spell_settings(state.settings),
        "hand_sort": "suit" if state.sorts_by_suit() else "rank",
        "ante": state.ante,
        "round": state.round,
        "money": state.money,
        "blind": BLIND_NAMES[state.blind],
        "boss": state.boss.key,
        "boss_disabled": phase == SELECTING_HAND and state.blind == BOSS and state.active_boss is NO_BOSS,
        "boss_rerolled": state.boss_rerolled,
        "boss_took": state.boss_took,
        "skip_tags": [tag.key for tag in state.skip_tags],
        "orbital_hands": _orbital_hands(state),
        "chips": number(state.chips),
        "target": number(state.target if in_round else blind_target(state, state.blind)),
        "payout": state.payout,
        "hands_left": state.hands_left,
        "discards_left": state.discards_left,
        "hands_used": state.hands_used,
        "discards_used": state.discards_used,
        "round_hands": _round_hands(state),
        "hands_per_round": state.base_hands + state.row.hands,
        "discards_per_round": state.base_discards + state.row.discards,
        "hand_size": state.base_hand_size + state.row.hand_size + state.round_hand_size,
        "round_hand_size": state.round_hand_size,
        "joker_slots": state.joker_slots,
        "consumable_slots": state.consumable_slots,
        "hand": [card_view(state, card, reveal) for card in state.hand],
        "jokers": [_joker_view(state, joker, reveal) for joker in state.jokers],
        "consumables": [owned_view(state, item) for item in state.consumables],
        "consumable_count": len(state.consumables),
        "draw_pile_count": state.pile_size,
        "discard_pile": [card_view(state, card, reveal) for card in _spent_cards(state)],
        "unseen": [card_view(state, card, False) for card in unseen_cards(state)],
        "tags": [tag.key for tag in state.tags],
        "owned_vouchers": sorted(
            [kind.key for kind in GROUPS[VOUCHER] if state.owned_vouchers >> kind.order & 1]
        ),
        "hand_levels": _by_hand(state.levels),
        "hand_plays": _by_hand(state.plays),
        "shop": _offer_views(state, state.shop, reveal),
        "vouchers": _offer_views(state, state.vouchers, reveal),
        "packs": _offer_views(state, state.packs, reveal),
        "pack_cards": [item_view(state, item, reveal) for item in state.pack_cards],
        "reroll_cost": state.reroll_cost,
        "rerolls_paid": state.rerolls_paid,
        "free_rerolls": state.free_rerolls,
        "rerolls_from_zero": state.rerolls_from_zero,
        "shop_seen": state.shop_seen,
        "ox_hand": HAND_NAMES[state.ox_hand],
        "skips": state.skips,
        "unused_discards": state.unused_discards,
        "tarots_used": state.tarots_used,
        "planets_used": sorted(
            [PLANET_OF_HAND[h].key for h in range(HAND_TYPES) if state.planets_used >> h & 1]
        ),
        "last_consumable": None if state.last_consumable is None else state.last_consumable.key,
        "ectoplasms_used": state.ectoplasms_used,
        "starting_deck_size": state.starting_deck_size,
        "gros_michel_extinct": state.gros_michel_extinct,
        "bosses_drawn": sorted([boss.key for boss in state.bosses_drawn]),
    }
    _add_occasional_fields(state, view)
    if reveal:
        view["draw_pile"] = [card_view(state, card, True) for card in state.pile[: state.pile_size]]
    return view


def _add_occasional_fields(state: State, view: Json) -> None:
    if state.last_hand != NO_HAND:
        view["last_hand"] = {"type": HAND_NAMES[state.last_hand], "score": number(state.last_score)}
    forced = position_of(state.hand, state.forced_id)
    if forced >= 0:
        view["forced_card"] = forced
    if state.voucher_seen:
        view["ante_voucher"] = None if state.voucher is None else state.voucher.key
    if state.phase == IN_PACK and state.pack is not None:
        view["pack"] = state.pack.key
        view["picks_left"] = state.picks_left
        view["after_pack"] = PHASE_NAMES[state.after_pack]
    flipped = [owned_view(state, joker) for joker in state.jokers if joker.face_down]
    if flipped:
        view["unseen_jokers"] = sorted(flipped, key=str)
