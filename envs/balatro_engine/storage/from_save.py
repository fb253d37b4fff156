"""Builds the exact state from the real game's save: its view first, then all that no view holds."""

from collections.abc import Sequence
from functools import cache

from librt.vecs import vec
from mypy_extensions import i64, u8

from balatro_engine.catalogue import MAX_ANTE, make_settings, normal_seed
from balatro_engine.core.cards import RANK_NAMES, SUIT_NAMES
from balatro_engine.core.kinds import KINDS, SPECTRAL
from balatro_engine.core.poker import HAND_NAMES
from balatro_engine.core.rng import MAX_RESAMPLE, STREAMS, Stream
from balatro_engine.core.state import BLIND_SELECT, BOSS, ROUND_EVAL, SHOP, State
from balatro_engine.errors import InvalidGame
from balatro_engine.rules.pools import set_excluded
from balatro_engine.rules.rounds import open_blind_select, settle_payout, target_met
from balatro_engine.rules.shop import buy_pack
from balatro_engine.storage.from_view import state_from_view
from balatro_engine.storage.lua_table import read_table
from balatro_engine.storage.plain_rules import check_plain_rules
from balatro_engine.storage.save_schema import Save, parse_save
from balatro_engine.storage.save_view import view_of_save
from balatro_engine.storage.view_schema import MIN_ANTE

_RESAMPLES = {str(number): number for number in range(MAX_RESAMPLE + 1)} | {"": 0}


def state_from_save(data: bytes, profile: str | Sequence[str], hand_order: Sequence[str] | None) -> State:
    make_settings(profile=profile, hand_order=hand_order)  # So that a bad argument is not blamed on the save.
    table = read_table(data)
    save = parse_save(table)
    opened_pack = _position_of_opened_pack(save)
    card_count = _renumber_cards(save)
    view = view_of_save(save) | {"profile": profile, "hand_order": hand_order}
    try:
        state = state_from_view(view, normal_seed(save.run.seed))
    except InvalidGame as error:
        raise InvalidGame(f"save: {str(error).removeprefix('view: ')}") from None
    check_plain_rules(table, save, state)
    state.next_id = card_count
    _restore_hidden_draws(state, save)
    _restore_streams(state, save)

    # The game saves a moment before the screen that the player sees.
    if state.phase == BLIND_SELECT:
        open_blind_select(state)
    elif state.phase == ROUND_EVAL and save.blind.config_blind:
        state.round_hand_size = 0
        state.saved = not target_met(state)
        settle_payout(state)
    elif state.phase == SHOP and opened_pack is not None:
        buy_pack(state, opened_pack)
    return state


def _position_of_opened_pack(save: Save) -> int | None:
    ids = [pack.sort_id for pack in save.areas.shop_booster.cards]
    return ids.index(save.opened_pack) if save.opened_pack in ids else None


def _renumber_cards(save: Save) -> int:
    """Only the order of ids matters, and the game's have duplicates after a relaunch. Returns the count."""
    cards = sorted(save.areas.all_cards(), key=lambda card: card.sort_id)
    for place, card in enumerate(cards):
        card.sort_id = place
    return len(cards)


def _restore_hidden_draws(state: State, save: Save) -> None:
    run, current = save.run, save.run.current_round
    state.idol_rank = 2 + RANK_NAMES.index(current.idol_rank)
    state.mail_rank = 2 + RANK_NAMES.index(current.mail_rank)
    state.idol_suit = SUIT_NAMES.index(current.idol_suit)
    state.ancient_suit = SUIT_NAMES.index(current.ancient_suit)
    state.castle_suit = SUIT_NAMES.index(current.castle_suit)
    state.voucher_seen = state.shop_seen and not (state.phase == ROUND_EVAL and state.blind == BOSS)
    state.orbital_hands = vec[i64](
        number
        for ante, hands in sorted(run.orbital_choices.items())
        for number in (ante, HAND_NAMES.index(hands.Small), HAND_NAMES.index(hands.Big))
    )
    state.excluded = vec[u8]()
    for kind in KINDS:
        if kind.group <= SPECTRAL and run.used_jokers.get(kind.key):
            set_excluded(state, kind, True)


@cache
def _streams_by_name() -> dict[str, tuple[Stream, int]]:
    antes = range(MIN_ANTE, MAX_ANTE + 2)
    return {stream.name(ante, 0): (stream, ante) for stream in STREAMS for ante in antes}


def _restore_streams(state: State, save: Save) -> None:
    """A stream that the rules never draw from, such as one of Steamodded's, is left out."""
    found = []
    for name, value in save.run.pseudorandom.items():
        base, _, resample = name.partition("_resample")
        if base in _streams_by_name() and resample in _RESAMPLES:
            stream, ante = _streams_by_name()[base]
            found.append((ante, stream.key(ante, _RESAMPLES[resample]), value))
    found.sort()  # The newest go last, where `Streams` looks first.
    state.streams.keys = vec[i64]([key for _, key, _ in found])
    state.streams.values = vec[float]([value for _, _, value in found])
