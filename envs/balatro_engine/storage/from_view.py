"""Builds a playable state from a view. What the view leaves out is as at the start of a run."""

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.catalogue import make_settings
from balatro_engine.core.items import Item
from balatro_engine.core.kinds import (
    BLIND,
    BY_KEY,
    GROUPS,
    JOKER,
    ON_DEAL,
    PACK,
    PLANET,
    PLAYING_CARD,
    SPECTRAL,
    TAG,
    TAROT,
    VOUCHER,
    BlindKind,
    ConsumableKind,
    Kind,
    PackKind,
    TagKind,
    VoucherKind,
)
from balatro_engine.core.poker import HAND_NAMES
from balatro_engine.core.row import Row
from balatro_engine.core.state import (
    BLIND_NAMES,
    BLIND_SELECT,
    BOSS,
    GAME_OVER,
    IN_PACK,
    PHASE_NAMES,
    ROUND_EVAL,
    SELECTING_HAND,
    SHOP,
    State,
)
from balatro_engine.errors import InvalidGame
from balatro_engine.rules.antes import (
    blind_target,
    draw_ante_voucher,
    draw_boss,
    draw_round_targets,
    draw_skip_tags,
)
from balatro_engine.rules.inventory import gain_consumable
from balatro_engine.rules.prices import reprice_reroll
from balatro_engine.rules.rounds import refill_allowances
from balatro_engine.rules.shop import redeem
from balatro_engine.rules.start import bare_state, start_run
from balatro_engine.rules.table import draw
from balatro_engine.storage.view_cards import (
    build_item,
    kind_named,
    lay_out_cards,
    lay_out_jokers,
    set_sell_value,
)
from balatro_engine.storage.view_schema import MAX_ALLOWANCE, CardView, View, parse_view

_SETTINGS = ("deck", "stake", "hand_sort", "ante_start", "ante_end", "endless", "hand_order", "profile")
# Fields that have the same name and meaning in a view and in a state.
_PLAIN_FIELDS = (
    "won", "ante", "round", "money", "boss_rerolled", "boss_took", "chips", "payout", "hands_left",
    "discards_left", "hands_used", "discards_used", "round_hand_size", "joker_slots", "consumable_slots",
    "rerolls_paid", "free_rerolls", "rerolls_from_zero", "shop_seen", "skips", "unused_discards",
    "tarots_used", "ectoplasms_used", "starting_deck_size", "gros_michel_extinct",
)  # fmt: skip
_CONSUMABLES = (TAROT, PLANET, SPECTRAL)


def state_from_view(given: object, seed: str) -> State:
    view = parse_view(given)
    settings = make_settings(*(getattr(view, name) for name in _SETTINGS))
    start = start_run(settings, seed)
    state = bare_state(settings, seed)
    state.from_seed = False
    state.starting_deck_size = len(start.deck)
    _redeem_vouchers(state, view)
    state.ante = settings.ante_start if view.ante is None else view.ante
    _set_history(state, view)
    _set_ante(state, view)
    phase = _phase_of(view)
    if phase == SELECTING_HAND and state.blind == BOSS and not view.boss_disabled:
        state.active_boss = state.boss

    # Targets are drawn from the deck and shown on jokers, while the jokers bear on which cards are debuffed.
    jokers = lay_out_jokers(state, view)
    state.row = Row(state.jokers)
    lay_out_cards(state, view, start.deck)
    draw_round_targets(state)
    for joker, shown in zip(state.jokers, jokers, strict=True):
        set_sell_value(state, joker, shown)
        if shown.target is not None:
            joker.rules.set_target(joker, state, shown.target)
    _set_consumables(state, view)
    _set_offers(state, view)

    state.phase = phase
    state.shop_seen = phase == SHOP or view.round > 1
    _set_allowances(state, view)
    _set_round(state, view)
    _set_pack(state, view)
    return state


def _phase_of(view: View) -> int:
    if view.phase is None:
        on_sale = view.shop or view.vouchers or view.packs
        between_rounds = SHOP if on_sale else BLIND_SELECT
        return IN_PACK if view.pack_cards else SELECTING_HAND if view.hand else between_rounds
    if view.hand and view.phase in ("blind_select", "round_eval", "shop"):
        raise InvalidGame(f"view: hand: no cards are held in the phase {view.phase}")
    return PHASE_NAMES.index(view.phase)


def _starts_with(state: State, expected: type[Kind]) -> list[str]:
    return [key for key in state.settings.deck.starts_with if isinstance(BY_KEY[key], expected)]


def _redeem_vouchers(state: State, view: View) -> None:
    keys = _starts_with(state, VoucherKind) if view.owned_vouchers is None else view.owned_vouchers
    vouchers = {kind_named(key, "owned_vouchers", VoucherKind, VOUCHER) for key in keys}
    for voucher in sorted(vouchers, key=lambda kind: kind.order):
        redeem(state, voucher)


def _set_history(state: State, view: View) -> None:
    state.levels = vec[i64]([view.hand_levels.get(name, 1) for name in HAND_NAMES])
    state.plays = vec[i64]([view.hand_plays.get(name, 0) for name in HAND_NAMES])
    state.hands_played = sum(state.plays)
    state.ox_hand = HAND_NAMES.index(view.ox_hand)
    for key in view.planets_used:
        state.planets_used |= 1 << kind_named(key, "planets_used", ConsumableKind, PLANET).hand
    if view.last_consumable is not None:
        state.last_consumable = kind_named(view.last_consumable, "last_consumable", Kind, TAROT, PLANET)
    if view.last_hand is not None:
        state.last_hand, state.last_score = HAND_NAMES.index(view.last_hand.type), view.last_hand.score


def _boss_named(key: str, field: str) -> BlindKind:
    boss = kind_named(key, field, BlindKind, BLIND)
    if boss in GROUPS[BLIND][:BOSS]:
        raise InvalidGame(f"view: {field}: {key} is not a boss")
    return boss


def _set_ante(state: State, view: View) -> None:
    if view.boss is None:
        draw_boss(state)
    else:
        state.boss = _boss_named(view.boss, "boss")
    drawn = [state.boss.key] if view.bosses_drawn is None else view.bosses_drawn
    state.bosses_drawn = vec[BlindKind]([_boss_named(key, "bosses_drawn") for key in drawn])
    if view.blind is not None:
        state.blind = BLIND_NAMES.index(view.blind)
    else:  # A recording shows only the target.
        fitting = (blind for blind in range(BOSS + 1) if blind_target(state, blind) == view.target)
        state.blind = next(fitting, 0)

    if view.skip_tags is None:
        draw_skip_tags(state)
    else:
        state.skip_tags = vec[TagKind]([kind_named(key, "skip_tags", TagKind, TAG) for key in view.skip_tags])
    state.tags = vec[TagKind]([kind_named(key, "tags", TagKind, TAG) for key in view.tags])
    if view.orbital_hands and any(view.orbital_hands):
        hands = [HAND_NAMES.index(name) if name else 0 for name in view.orbital_hands]
        state.orbital_hands = vec[i64]([state.ante, *hands])

    if "ante_voucher" not in view.model_fields_set and not view.vouchers:
        draw_ante_voucher(state)
        return
    key = view.ante_voucher if "ante_voucher" in view.model_fields_set else view.vouchers[0].key
    state.voucher = None if key is None else kind_named(key, "ante_voucher", Kind, VOUCHER)
    state.voucher_seen = True


def _set_consumables(state: State, view: View) -> None:
    held = view.consumables
    if held is None:
        held = [CardView(key=key) for key in _starts_with(state, ConsumableKind)]
    for given in held:
        item = build_item(state, given, "consumables", *_CONSUMABLES)
        set_sell_value(state, item, given)
        gain_consumable(state, item)


def _set_offers(state: State, view: View) -> None:
    cards = (JOKER, *_CONSUMABLES, PLAYING_CARD)
    for field, groups in (
        ("shop", cards),
        ("pack_cards", cards),
        ("vouchers", (VOUCHER,)),
        ("packs", (PACK,)),
    ):
        items = [build_item(state, given, field, *groups) for given in getattr(view, field)]
        setattr(state, field, vec[Item](items))


def _set_allowances(state: State, view: View) -> None:
    row = state.row
    if view.hands_per_round is not None:
        state.base_hands = view.hands_per_round - row.hands
    if view.discards_per_round is not None:
        state.base_discards = view.discards_per_round - row.discards
    if view.hand_size is not None:
        state.base_hand_size = view.hand_size - row.hand_size - view.round_hand_size
    elif abs(state.base_hand_size + row.hand_size + view.round_hand_size) > MAX_ALLOWANCE:
        raise InvalidGame(f"view: hand_size: with the jokers and `round_hand_size` it passes {MAX_ALLOWANCE}")
    refill_allowances(state)
    state.free_rerolls = row.free_rerolls
    for name in _PLAIN_FIELDS:
        if getattr(view, name) is not None:
            setattr(state, name, getattr(view, name))
    reprice_reroll(state)
    if view.reroll_cost is not None:
        state.reroll_cost = view.reroll_cost


def _set_round(state: State, view: View) -> None:
    for name in reversed(view.round_hands):
        state.first_hand = HAND_NAMES.index(name)
        state.round_hands |= 1 << state.first_hand
    if state.phase in (SELECTING_HAND, ROUND_EVAL, GAME_OVER):
        state.target = blind_target(state, state.blind) if view.target is None else view.target
        if state.target == 0:
            raise InvalidGame("view: target: must be above 0")
    if state.phase == SELECTING_HAND:
        if view.hand is None:
            draw(state, state.hand_size(), ON_DEAL)
        if not len(state.hand) or not state.hands_left:
            raise InvalidGame("view: a round under way needs cards in `hand`, and `hands_left` above 0")
    if view.forced_card is not None:
        if view.forced_card >= len(state.hand):
            raise InvalidGame("view: forced_card: the hand has no such position")
        state.forced_id = state.hand[view.forced_card].id


def _set_pack(state: State, view: View) -> None:
    if state.phase != IN_PACK:
        return
    if view.pack is not None:
        state.pack = kind_named(view.pack, "pack", PackKind, PACK)
    elif len(state.pack_cards):
        packs = [pack for pack in GROUPS[PACK] if isinstance(pack, PackKind)]
        state.pack = next(pack for pack in packs if pack.holds == state.pack_cards[0].kind.group)
    else:
        raise InvalidGame("view: the phase `pack` needs `pack_cards`")
    state.picks_left = view.picks_left or state.pack.picks
    state.after_pack = PHASE_NAMES.index(view.after_pack)
