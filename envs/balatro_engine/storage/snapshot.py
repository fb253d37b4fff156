"""A state as bytes: a header with the format version, a checksum, then JSON and the random streams."""

import json
import struct
import zlib
from collections.abc import Callable
from itertools import compress
from operator import attrgetter
from typing import Any

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.catalogue import make_settings, normal_seed, spell_settings
from balatro_engine.core.cards import Card
from balatro_engine.core.items import CardOffer, Item, Joker
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import BY_KEY, KINDS, NO_BOSS, BlindKind, Kind, TagKind
from balatro_engine.core.rng import checked_stream_value, fresh_streams
from balatro_engine.core.row import Row
from balatro_engine.core.state import State
from balatro_engine.errors import InvalidGame
from balatro_engine.rules.pools import set_excluded

FORMAT_VERSION = 1
MAX_BYTES = 1 << 20
_MAGIC = b"BLTR"
_HEADER = struct.Struct("<4sHII")  # Magic, version, checksum of the rest, length of the JSON.

# Numbers and flags are stored under their field names, so renaming one needs a new format version.
_SCALARS = (
    "after_pack", "ancient_suit", "ante", "base_discards", "base_hand_size", "base_hands",
    "base_reroll_cost", "blind", "boss_rerolled", "boss_took", "card_weight", "castle_suit", "chips",
    "consumable_slots", "discards_left", "discards_used", "discount", "ectoplasms_used", "edition_rate",
    "first_hand", "forced_id", "free_rerolls", "from_seed", "gros_michel_extinct", "hands_left",
    "hands_played", "hands_used", "idol_rank", "idol_suit", "interest_cap", "joker_slots", "last_hand",
    "last_score", "mail_rank", "money", "next_id", "owned_vouchers", "ox_hand", "payout", "phase",
    "picks_left", "pile_size", "planet_weight", "planet_xmult", "planets_used", "reroll_cost",
    "rerolls_from_zero", "rerolls_paid", "round", "round_hand_size", "round_hands", "saved", "shop_seen",
    "shop_slots", "skips", "starting_deck_size", "target", "tarot_weight", "tarots_used", "unused_discards",
    "voucher_seen", "won",
)  # fmt: skip
# List new ones here. A saved game that lacks one gets the default of `State`.
_LATER_SCALARS: tuple[str, ...] = ("sort_switched",)
_DEFAULTS = State(make_settings(), fresh_streams("A"))
_COUNTS = ("levels", "plays", "played_ids", "orbital_hands")
_ITEM_LISTS = ("consumables", "shop", "vouchers", "packs", "pack_cards")
_KINDS = ("boss", "active_boss", "voucher", "pack", "last_consumable")
_JOKER_FIELDS = ("value", "count", "rounds_left", "eternal", "rental", "debuff", "face_down", "adds_slot")
_scalars_of = attrgetter(*_SCALARS)
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _dump_card(card: Card) -> list[int]:
    fields = [card.id, card.rank, card.suit, card.first_suit]
    if card.enhancement or card.edition or card.seal or card.bonus_chips:
        fields += (card.enhancement, card.edition, card.seal, card.bonus_chips)
    return fields


def _dump_item(item: Item) -> list[Any]:
    fields: list[Any] = [item.kind.key, item.id, item.edition, item.extra_sell, item.free]
    if isinstance(item, Joker):
        return fields + [getattr(item, name) for name in _JOKER_FIELDS]
    return fields + _dump_card(item.card) if isinstance(item, CardOffer) else fields


def _load_item(fields: list[Any]) -> Item:
    key, id, edition, extra_sell, free, *rest = fields
    kind = BY_KEY[key]
    item = (
        Joker(kind, id) if isinstance(kind, JokerKind) else CardOffer(Card(*rest)) if rest else Item(kind, id)
    )
    item.edition, item.extra_sell, item.free = edition, extra_sell, free
    if isinstance(item, Joker):
        for name, value in zip(_JOKER_FIELDS, rest, strict=True):
            setattr(item, name, value)
    return item


def dump_state(state: State) -> bytes:
    streams = state.streams
    fields: dict[str, Any] = dict(zip(_SCALARS, _scalars_of(state), strict=True))
    for name in _LATER_SCALARS:
        if getattr(state, name) != getattr(_DEFAULTS, name):  # So that other games keep their `hash`.
            fields[name] = getattr(state, name)
    fields |= {name: list(getattr(state, name)) for name in _COUNTS}
    fields |= {name: [_dump_item(item) for item in getattr(state, name)] for name in (*_ITEM_LISTS, "jokers")}
    fields |= {name: getattr(getattr(state, name), "key", None) for name in _KINDS}
    for name in "tags", "skip_tags", "bosses_drawn":
        fields[name] = [kind.key for kind in getattr(state, name)]
    fields["seed"] = streams.seed
    fields["settings"] = spell_settings(state.settings)
    fields["deck"] = [_dump_card(card) for card in state.deck]
    fields["pile"] = [card.id for card in state.pile[: state.pile_size]]
    fields["hand"] = [[card.id, card.debuff, card.face_down] for card in state.hand]
    fields["excluded"] = [kind.key for kind in compress(KINDS, bytes(state.excluded))]
    text = _to_json(fields).encode()
    count = len(streams.keys)
    body = text + struct.pack(f"<{count}q{count}d", *streams.keys, *streams.values)
    return _HEADER.pack(_MAGIC, FORMAT_VERSION, zlib.crc32(body), len(text)) + body


def load_state(data: bytes) -> State:
    if len(data) > MAX_BYTES:
        raise InvalidGame(f"a saved game has at most {MAX_BYTES:,} bytes, and this has {len(data):,}")
    if len(data) < _HEADER.size or not data.startswith(_MAGIC):
        raise InvalidGame("these bytes are not a saved game")
    _, version, checksum, length = _HEADER.unpack_from(data)
    if version != FORMAT_VERSION:
        raise InvalidGame(f"this saved game has format version {version}; upgrade balatro-rl to open it")
    body = data[_HEADER.size :]
    if zlib.crc32(body) != checksum:
        raise InvalidGame("this saved game is damaged or cut short: its checksum does not match")
    try:
        return _load(json.loads(body[:length]), body[length:])
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, struct.error) as error:
        raise InvalidGame(f"this saved game is damaged: {error!r:.200}") from error


def _load(fields: dict[str, Any], tail: bytes) -> State:
    count = len(tail) // 16
    numbers = struct.unpack(f"<{count}q{count}d", tail)
    streams = fresh_streams(normal_seed(fields["seed"]))
    streams.keys = vec[i64](numbers[:count])
    streams.values = vec[float]([checked_stream_value(value) for value in numbers[count:]])
    state = State(make_settings(**fields["settings"]), streams)
    for name in (*_SCALARS, *(later for later in _LATER_SCALARS if later in fields)):
        setattr(state, name, fields[name])
    for name in _COUNTS:
        setattr(state, name, vec[i64](fields[name]))
    for name in _ITEM_LISTS:
        setattr(state, name, vec[Item](map(_load_item, fields[name])))
    for name in _KINDS:
        setattr(state, name, _kind(fields[name]))
    state.jokers = vec[Joker](_each(_load_item, fields["jokers"]))
    state.row = Row(state.jokers)
    state.tags = vec[TagKind](_each(_kind, fields["tags"]))
    state.skip_tags = vec[TagKind](_each(_kind, fields["skip_tags"]))
    state.bosses_drawn = vec[BlindKind](_each(_kind, fields["bosses_drawn"]))
    cards = {card[0]: Card(*card) for card in fields["deck"]}
    state.set_deck(vec[Card](cards.values()))
    state.set_pile(vec[Card]([cards[id] for id in fields["pile"]]))
    state.hand = vec[Card]([cards[id].flagged(debuff, face_down) for id, debuff, face_down in fields["hand"]])
    for key in fields["excluded"]:
        set_excluded(state, BY_KEY[key], True)
    return state


def _kind(key: str | None) -> Kind | None:
    return None if key is None else NO_BOSS if key == NO_BOSS.key else BY_KEY[key]


def _each(load: Callable[[Any], object], stored: list[Any]) -> list[Any]:
    """Untyped, since the vec that takes the result checks each element."""
    return [load(entry) for entry in stored]
