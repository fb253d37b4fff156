"""Draws new items from the game's pools."""

from typing import Final, cast, final

from librt.vecs import append, vec
from mypy_extensions import i64, u8

from balatro_engine.core.cards import (
    BLUE_SEAL,
    FACES,
    FOIL,
    GOLD_SEAL,
    HOLO,
    LUCKY,
    NEGATIVE,
    POLYCHROME,
    PURPLE_SEAL,
    RED_SEAL,
    Card,
)
from balatro_engine.core.items import PERISHABLE_ROUNDS, Item, Joker
from balatro_engine.core.joker_kind import COMMON, LEGENDARY, RARE, UNCOMMON, JokerKind
from balatro_engine.core.kinds import (
    BY_KEY,
    GROUPS,
    JOKER,
    KINDS,
    PLANET,
    SPECTRAL,
    TAG,
    TAROT,
    VOUCHER,
    ConsumableKind,
    Kind,
    TagKind,
)
from balatro_engine.core.poker import DUPLICATES, FIVE_OF_A_KIND, HAND_TYPES
from balatro_engine.core.rng import MAX_RESAMPLE, Stream
from balatro_engine.core.settings import ETERNAL_STAKE, PERISHABLE_STAKE, RENTAL_STAKE
from balatro_engine.core.state import State

ANY_RARITY: Final = 0
JOKERS_BY_RARITY: Final[list[list[Kind]]] = [[] for _ in range(LEGENDARY + 1)]
PLANET_OF_HAND: Final[list[Kind]] = []

_FALLBACKS: Final = {
    JOKER: "j_joker",
    TAROT: "c_strength",
    PLANET: "c_pluto",
    SPECTRAL: "c_incantation",
    VOUCHER: "v_blank",
    TAG: "tag_handy",
}
_TAGS: Final = Stream("Tag{A}")
_SOUL_ROLLS: Final = [Stream(f"soul_{name}{{A}}") for name in ("Tarot", "Planet", "Spectral")]


@final
class Source:
    """The streams of one maker of cards, such as the shop or The Emperor. Only two put stickers on jokers."""

    def __init__(self, code: str, sticker_stream: str = "", rental_stream: str = "") -> None:
        self.rarity = Stream("rarity{A}" + code)
        self.jokers = [Stream(f"Joker{rarity}{code}{{A}}") for rarity in (COMMON, UNCOMMON, RARE)]
        self.jokers.append(Stream("Joker4"))
        self.edition = Stream(f"edi{code}{{A}}")
        self.consumables = [Stream(f"{name}{code}{{A}}") for name in ("Tarot", "Planet", "Spectral")]
        self.enhancement = Stream(f"Enhanced{code}{{A}}")
        self.face = Stream(f"front{code}{{A}}")
        self.has_stickers = bool(sticker_stream)
        self.sticker = Stream(sticker_stream)
        self.rental = Stream(rental_stream)


def shelf_source(code: str) -> Source:
    return Source(code, "etperpoll{A}", "ssjr{A}")


def fill_pools() -> None:
    for kind in GROUPS[JOKER]:
        rules = cast(JokerKind, kind)
        rules.find_hooks()
        JOKERS_BY_RARITY[rules.rarity].append(rules)
    PLANET_OF_HAND.extend(sorted(GROUPS[PLANET], key=lambda planet: cast(ConsumableKind, planet).hand))


def set_excluded(state: State, kind: Kind, excluded: bool) -> None:
    flags = state.excluded[:] if len(state.excluded) else vec[u8](bytes(len(KINDS)))
    flags[kind.index] = 1 if excluded else 0
    state.excluded = flags


def is_excluded(state: State, kind: Kind) -> bool:
    return len(state.excluded) > 0 and state.excluded[kind.index] != 0 and not state.row.bent & DUPLICATES


def release(state: State, item: Item) -> None:
    """An item has gone, so pools may offer it again, unless the player owns another."""
    kind = item.kind
    if kind.group > SPECTRAL:
        return
    for joker in state.jokers:
        if joker.kind is kind:
            return
    for consumable in state.consumables:
        if consumable.kind is kind:
            return
    set_excluded(state, kind, False)


def is_available(state: State, kind: Kind) -> bool:
    locked = state.settings.locked
    if len(locked) and locked[kind.index]:
        return False
    return not is_excluded(state, kind) and kind.in_pool(state)


def draw_kind(state: State, pool: list[Kind], stream: Stream) -> Kind:
    """Unavailable items keep their places, and landing on one means another pick on a further stream."""
    kind = pool[state.pick(stream, len(pool))]
    if is_available(state, kind):
        return kind
    for first_available in pool:
        if is_available(state, first_available):
            break
    else:
        return BY_KEY[_FALLBACKS[kind.group]]
    resample: i64 = 2
    while not is_available(state, kind):
        if resample > MAX_RESAMPLE:
            return first_available  # Only when every stream is NaN, where the real game hangs.
        kind = pool[int(state.streams.roll(stream, state.ante, resample) * float(len(pool)))]
        resample += 1
    return kind


def draw_tag(state: State) -> TagKind:
    return cast(TagKind, draw_kind(state, GROUPS[TAG], _TAGS))


def draw_voucher(state: State, stream: Stream) -> Kind:
    return draw_kind(state, GROUPS[VOUCHER], stream)


def roll_edition(state: State, stream: Stream, boost: float, negative: bool) -> i64:
    u = state.roll(stream)
    rate = state.edition_rate
    if negative and u > 1.0 - 0.003 * boost:
        return NEGATIVE
    if u > 1.0 - 0.006 * rate * boost:
        return POLYCHROME
    if u > 1.0 - 0.02 * rate * boost:
        return HOLO
    return FOIL if u > 1.0 - 0.04 * rate * boost else 0


def sure_edition(state: State, stream: Stream) -> i64:
    u = state.roll(stream)
    return POLYCHROME if u > 0.85 else HOLO if u > 0.5 else FOIL


def sure_seal(state: State, stream: Stream) -> i64:
    u = state.roll(stream)
    return RED_SEAL if u > 0.75 else BLUE_SEAL if u > 0.5 else GOLD_SEAL if u > 0.25 else PURPLE_SEAL


def new_joker(state: State, rules: JokerKind) -> Joker:
    joker = Joker(rules, state.new_id())
    set_excluded(state, rules, True)
    rules.created(joker, state)
    return joker


def draw_joker(state: State, source: Source, rarity: i64 = ANY_RARITY) -> Joker:
    if rarity == ANY_RARITY:
        u = state.roll(source.rarity)
        rarity = RARE if u > 0.95 else UNCOMMON if u > 0.7 else COMMON
    rules = cast(JokerKind, draw_kind(state, JOKERS_BY_RARITY[rarity], source.jokers[rarity - 1]))
    joker = new_joker(state, rules)
    if source.has_stickers:
        stake = state.settings.stake
        u = state.roll(source.sticker)
        if u > 0.7:
            joker.eternal = stake >= ETERNAL_STAKE and rules.can_be_eternal
        elif u > 0.4 and stake >= PERISHABLE_STAKE and rules.can_perish:
            joker.rounds_left = PERISHABLE_ROUNDS
        joker.rental = stake >= RENTAL_STAKE and state.roll(source.rental) > 0.7
    joker.edition = roll_edition(state, source.edition, 1.0, True)
    return joker


def new_consumable(state: State, kind: Kind) -> Item:
    set_excluded(state, kind, True)
    return Item(kind, state.new_id())


def draw_consumable(state: State, group: i64, source: Source) -> Item:
    return new_consumable(state, draw_kind(state, GROUPS[group], source.consumables[group - TAROT]))


def draw_pack_consumable(state: State, group: i64, source: Source) -> Item:
    """Only in a pack may the card be The Soul or a Black Hole."""
    stream = _SOUL_ROLLS[group - TAROT]
    soul, black_hole = BY_KEY["c_soul"], BY_KEY["c_black_hole"]
    rare: Kind | None = None
    if group != PLANET and not is_excluded(state, soul) and state.roll(stream) > 0.997:
        rare = soul
    if group != TAROT and not is_excluded(state, black_hole) and state.roll(stream) > 0.997:
        rare = black_hole
    return draw_consumable(state, group, source) if rare is None else new_consumable(state, rare)


def draw_face(state: State, stream: Stream, enhancement: i64) -> Card:
    face = FACES[state.pick(stream, len(FACES))]
    return Card(state.new_id(), face.rank, face.suit, face.suit, enhancement)


def draw_playing_card(state: State, source: Source, enhanced: bool) -> Card:
    return draw_face(state, source.face, 1 + state.pick(source.enhancement, LUCKY) if enhanced else 0)


def visible_hands(state: State) -> vec[i64]:
    """In the order in which the game's own table lists them."""
    hands = vec[i64](capacity=HAND_TYPES)
    for hand in state.settings.hand_order:
        if hand < FIVE_OF_A_KIND or state.plays[hand] > 0:
            hands = append(hands, hand)
    return hands
