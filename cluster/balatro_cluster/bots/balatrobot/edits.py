"""`set` and `add`: changes to a game that no move makes. They leave its luck to come as it was."""

import re
from collections.abc import Sequence

from balatro_cluster.bots.balatrobot.gamestate import PACK_SLOTS, api_name
from balatro_cluster.bots.balatrobot.notes import Notes
from balatro_cluster.bots.balatrobot.rpc import Refusal, require, require_allowed, require_state
from balatro_cluster.sessions.protocol import Json
from balatro_engine.catalogue import MAX_ANTE, make_settings, spell_settings
from balatro_engine.core import cards
from balatro_engine.core.items import Item, items_with
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import BY_KEY, ConsumableKind, PackKind, VoucherKind
from balatro_engine.core.state import BLIND_SELECT, IN_PACK, SELECTING_HAND, SHOP, State
from balatro_engine.rules.antes import draw_orbital_hands
from balatro_engine.rules.inventory import gain_consumable, gain_joker
from balatro_engine.rules.pools import new_consumable, new_joker, release
from balatro_engine.rules.shop import open_shop
from balatro_engine.rules.table import add_to_hand

MAX_NUMBER = 10**15
MAX_ROW, MAX_DECK = 100, 1_000
_FIELDS = {"hands": "hands_left", "discards": "discards_left"}
_PREFIXES = {"j_": "jokers", "c_": "consumables", "v_": "vouchers", "p_": "packs"}
_SUITS_ONLY = {"seal": "playing cards", "enhancement": "playing cards"} | dict.fromkeys(
    ("eternal", "perishable", "rental"), "jokers"
)
_CHOICES = {
    "seal": (cards.SEAL_KEYS, "RED, BLUE, GOLD, or PURPLE"),
    "edition": (cards.EDITION_KEYS, "HOLO, FOIL, POLYCHROME, or NEGATIVE"),
    "enhancement": (cards.ENHANCEMENT_KEYS, "BONUS, MULT, WILD, GLASS, STEEL, STONE, GOLD, or LUCKY"),
}


def make_endless(state: State) -> None:
    settings: Json = {**spell_settings(state.settings), "endless": True}
    state.settings = make_settings(**settings)


def set_numbers(state: State, numbers: dict[str, int]) -> None:
    for name, value in numbers.items():
        most = MAX_ANTE if name == "ante" else MAX_NUMBER
        require(0 <= value <= most, f"{name.capitalize()} must be a positive integer, of at most {most:,}")
        setattr(state, _FIELDS.get(name, name), float(value) if name == "chips" else value)
    if "ante" in numbers and (state.after_pack if state.phase == IN_PACK else state.phase) == BLIND_SELECT:
        draw_orbital_hands(state)  # Otherwise an Orbital Tag on offer would name no hand.


def restock(state: State) -> None:
    require_allowed(state.phase == SHOP, "Can re-stock shop only in SHOP state")
    for item in state.shop:
        release(state, item)
    state.shop = state.vouchers = state.shop[:0]
    open_shop(state)


def add_card(state: State, notes: Notes, key: str, traits: Json) -> None:
    """`traits` has those of the card's modifiers that were given."""
    group = "playing cards" if re.fullmatch("[SHCD]_[2-9TJQKA]", key) else _PREFIXES.get(key[:2])
    if group is None:
        raise Refusal(
            "Invalid card key format. Expected: joker (j_*), consumable (c_*), voucher (v_*), "
            "or playing card (SUIT_RANK), or pack (p_*)"
        )
    if group == "playing cards":
        only = "Playing cards can only be added in SELECTING_HAND state"
        require_state(state.phase == SELECTING_HAND, only)
    elif group in ("vouchers", "packs"):
        require_state(state.phase == SHOP, f"{group.capitalize()} can only be added in SHOP state")
    _check_traits(group, traits)
    seal, edition, enhancement = (_choice(name, traits, *choices) for name, choices in _CHOICES.items())
    if group == "playing cards":
        room = len(state.hand) < cards.MAX_HAND and len(state.deck) < MAX_DECK
        require_allowed(room, f"A hand holds at most {cards.MAX_HAND} cards, and a deck {MAX_DECK:,}")
        rank, suit = cards.parse_face(key)
        add_to_hand(state, cards.Card(state.new_id(), rank, suit, suit, enhancement, edition, seal))
        return
    require_allowed(len(getattr(state, group)) < MAX_ROW, f"There can be at most {MAX_ROW} {group}")
    pack = re.fullmatch("(p_.*)_([1-4])", key)
    match kind := BY_KEY.get(pack[1] if pack else key):
        case JokerKind():
            joker = new_joker(state, kind)
            joker.edition, joker.rounds_left = edition, traits.get("perishable", joker.rounds_left)
            joker.eternal, joker.rental = "eternal" in traits, "rental" in traits
            gain_joker(state, joker)
        case ConsumableKind():
            item = new_consumable(state, kind)
            item.edition = edition
            gain_consumable(state, item)
        case VoucherKind():
            state.vouchers = items_with(state.vouchers, Item(kind, state.new_id()))
        case PackKind():
            require_allowed(len(state.packs) < PACK_SLOTS, "Cannot add pack, shop booster slots are full")
            item = Item(kind, state.new_id())
            state.packs = items_with(state.packs, item)
            notes.artwork[item.id] = pack[2] if pack else "1"
        case _:
            raise Refusal(f"{'Pack key not found' if group == 'packs' else 'Failed to add card'}: {key:.60}")


def _check_traits(group: str, traits: Json) -> None:
    for name, suited in _SUITS_ONLY.items():
        require(name not in traits or group == suited, f"{name.capitalize()} can only be applied to {suited}")
    if "edition" in traits:
        require(group not in ("vouchers", "packs"), f"Edition cannot be applied to {group}")
        allowed = group != "consumables" or traits["edition"] == "NEGATIVE"
        require(allowed, "Consumables can only have NEGATIVE edition")
    rounds = traits.get("perishable", 1)
    require(
        1 <= rounds <= MAX_NUMBER, f"Perishable must be a positive integer (>= 1), of at most {MAX_NUMBER:,}"
    )


def _choice(name: str, traits: Json, keys: Sequence[str], expected: str) -> int:
    """The engine's number for it, which is 0 for none."""
    names = [api_name(key) for key in keys]
    require(traits.get(name, "") in names, f"Invalid {name} value. Expected: {expected}")
    return names.index(traits.get(name, ""))
