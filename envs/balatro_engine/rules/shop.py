"""The shop: stocking it, buying, selling, rerolling and leaving."""

from typing import Final, cast

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.items import CardOffer, Item, Joker, items_with, items_without
from balatro_engine.core.kinds import (
    AT_SHELF_JOKER,
    AT_SHOP_END,
    AT_SHOP_START,
    AT_SLOT_FILL,
    AT_VOUCHERS,
    BY_KEY,
    FROM_SHOP,
    GROUPS,
    PACK,
    PLANET,
    SPECTRAL,
    TAROT,
    Kind,
    PackKind,
    VoucherKind,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.row import effect_of
from balatro_engine.core.state import SHOP, State
from balatro_engine.rules.inventory import (
    forget_consumable,
    gain_consumable,
    gain_joker,
    remove_doomed,
    take_consumable,
    use_consumable,
)
from balatro_engine.rules.packs import open_pack
from balatro_engine.rules.pools import (
    draw_consumable,
    draw_joker,
    draw_playing_card,
    release,
    shelf_source,
    sure_edition,
)
from balatro_engine.rules.prices import price, reprice_reroll, sell_value
from balatro_engine.rules.rounds import open_blind_select
from balatro_engine.rules.table import add_to_pile
from balatro_engine.rules.tags import fire_all, fire_first, take_tag

JOKER_WEIGHT: Final = 20.0
_SHELF: Final = shelf_source("sho")
_SLOT_TYPE: Final = Stream("cdt{A}")
_PACK_TYPE: Final = Stream("shop_pack{A}")
_ILLUSION: Final = Stream("illusion")


def owns_voucher(state: State, key: str) -> bool:
    return state.owned_vouchers != 0 and state.owned_vouchers >> BY_KEY[key].order & 1 != 0


def open_shop(state: State) -> None:
    state.phase = SHOP
    fire_first(state, AT_SHOP_START)
    fill_shelf(state)
    if state.voucher is not None:
        state.vouchers = vec[Item]([Item(state.voucher, state.new_id())])
    state.voucher_seen = True
    # The run's first pack is always a Buffoon Pack, and takes no roll.
    first = _draw_pack(state) if state.shop_seen else BY_KEY["p_buffoon_normal"]
    state.packs = vec[Item]([Item(first, state.new_id()), Item(_draw_pack(state), state.new_id())])
    state.shop_seen = True
    fire_all(state, AT_VOUCHERS)
    fire_first(state, AT_SHOP_END)


def fill_shelf(state: State) -> None:
    while len(state.shop) < state.shop_slots:
        item = _tag_joker(state) or _draw_offer(state)
        if isinstance(item, Joker) and not item.edition:
            tag = take_tag(state, AT_SHELF_JOKER)
            if tag is not None:
                item.edition = tag.amount
                item.free = True
        state.shop = items_with(state.shop, item)


def _tag_joker(state: State) -> Item | None:
    while (tag := take_tag(state, AT_SLOT_FILL)) is not None:
        joker = tag.make_joker(state)
        if joker is not None:
            joker.free = True
            return joker
    return None


def _draw_offer(state: State) -> Item:
    up_to_tarots = JOKER_WEIGHT + state.tarot_weight
    up_to_planets = up_to_tarots + state.planet_weight
    up_to_cards = up_to_planets + state.card_weight
    x = state.roll(_SLOT_TYPE) * (up_to_cards + state.settings.deck.spectral_weight)
    illusion = owns_voucher(state, "v_illusion")
    enhanced = illusion and state.roll(_ILLUSION) > 0.6  # Rolled for every slot, whatever it holds.
    if x <= JOKER_WEIGHT:
        return draw_joker(state, _SHELF)
    if x <= up_to_planets:
        return draw_consumable(state, TAROT if x <= up_to_tarots else PLANET, _SHELF)
    if x > up_to_cards:
        return draw_consumable(state, SPECTRAL, _SHELF)
    card = draw_playing_card(state, _SHELF, enhanced)
    if illusion and state.roll(_ILLUSION) > 0.8:
        card = card.changed(edition=sure_edition(state, _ILLUSION))
    return CardOffer(card)


def _draw_pack(state: State) -> Kind:
    total = 0.0
    for kind in GROUPS[PACK]:
        total += cast(PackKind, kind).weight
    x = state.roll(_PACK_TYPE) * total
    total = 0.0
    for kind in GROUPS[PACK]:
        total += cast(PackKind, kind).weight
        if total >= x:
            break
    return kind


def buy_card(state: State, index: i64, use: bool) -> None:
    item = state.shop[index]
    state.money -= price(state, item)
    state.shop = items_without(state.shop, index)
    if isinstance(item, Joker):
        gain_joker(state, item.copy())
    elif isinstance(item, CardOffer):
        add_to_pile(state, item.card)
    elif use:
        use_consumable(state, item, 0, FROM_SHOP)
    else:
        gain_consumable(state, item.copy())


def redeem(state: State, voucher: VoucherKind) -> None:
    state.owned_vouchers |= voucher.bit
    voucher.redeem(state)


def buy_voucher(state: State, index: i64) -> None:
    item = state.vouchers[index]
    state.money -= price(state, item)
    state.vouchers = items_without(state.vouchers, index)
    state.voucher = None  # Even when this one came from a tag.
    redeem(state, cast(VoucherKind, item.kind))


def buy_pack(state: State, index: i64) -> None:
    item = state.packs[index]
    state.money -= price(state, item)
    state.packs = items_without(state.packs, index)
    open_pack(state, cast(PackKind, item.kind))


def _clear_shelf(state: State) -> None:
    for item in state.shop:
        release(state, item)
    state.shop = vec[Item]()


def reroll(state: State) -> None:
    state.money -= state.reroll_cost
    if state.free_rerolls:
        state.free_rerolls -= 1
    else:
        state.rerolls_paid += 1
    reprice_reroll(state)
    _clear_shelf(state)
    fill_shelf(state)
    for slot in state.row.growing:
        joker = state.jokers[slot]
        joker.rules.rerolled(joker)


def leave_shop(state: State) -> None:
    for slot in state.row.acting:
        state.jokers[slot].rules.shop_left(state)
    _clear_shelf(state)
    state.vouchers = state.packs = vec[Item]()
    state.rerolls_from_zero = False
    open_blind_select(state)


def _collect_sale(state: State, item: Item) -> None:
    state.money += sell_value(state, item)
    for slot in state.row.growing:
        joker = state.jokers[slot]
        if joker is not item:
            joker.rules.other_sold(joker)


def sell_joker(state: State, index: i64) -> None:
    joker = state.jokers[index]
    effect = effect_of(state.jokers, index)
    if effect is not None:
        effect.rules.sold(effect, state)
    _collect_sale(state, joker)
    joker.doomed = True
    remove_doomed(state)
    state.active_boss.joker_sold(state)


def sell_consumable(state: State, index: i64) -> None:
    item = take_consumable(state, index)
    _collect_sale(state, item)
    forget_consumable(state, item)
