"""What each ante brings: targets, the boss, skip tags, the voucher and the jokers' round targets."""

import math
from typing import Final, cast, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from balatro_engine.core.cards import ACE, SPADES, STONE, Card
from balatro_engine.core.kinds import BLIND, GROUPS, BlindKind, TagKind
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.rng import Stream, floor
from balatro_engine.core.settings import FASTER_TARGETS_STAKE, FASTEST_TARGETS_STAKE, FINAL_ANTE
from balatro_engine.core.state import BOSS, State
from balatro_engine.rules.pools import draw_tag, draw_voucher, visible_hands

_BASES: Final = vec[float]([
    300.0, 800.0, 2000.0, 5000.0, 11000.0, 20000.0, 35000.0, 50000.0,
    300.0, 900.0, 2600.0, 8000.0, 20000.0, 36000.0, 60000.0, 100000.0,
    300.0, 1000.0, 3200.0, 9000.0, 25000.0, 60000.0, 110000.0, 200000.0,
])  # fmt: skip
_BOSS: Final = Stream("boss")
_VOUCHER: Final = Stream("Voucher{A}")
_ORBITAL: Final = Stream("orbital")
_IDOL: Final = Stream("idol{A}")
_MAIL: Final = Stream("mail{A}")
_ANCIENT: Final = Stream("anc{A}")
_CASTLE: Final = Stream("cas{A}")


@final
class _Bosses:
    def __init__(self) -> None:
        self.by_key = vec[BlindKind]()


_BOSSES: Final = _Bosses()


def list_bosses() -> None:
    blinds = [cast(BlindKind, kind) for kind in GROUPS[BLIND]]
    _BOSSES.by_key = vec[BlindKind](sorted(blinds[BOSS:], key=lambda boss: boss.key))


def base_target(ante: i64, stake: i64) -> float:
    if ante < 1:
        return 100.0
    table: i64 = 2 if stake >= FASTEST_TARGETS_STAKE else 1 if stake >= FASTER_TARGETS_STAKE else 0
    base = _BASES[table * FINAL_ANTE + min(ante, FINAL_ANTE) - 1]
    if ante <= FINAL_ANTE:
        return base
    past = float(ante - FINAL_ANTE)
    try:
        base = floor(base * math.pow(1.6 + math.pow(0.75 * past, 1.0 + 0.2 * past), past))
        unit = math.pow(10.0, float(math.floor(math.log10(base) - 1.0)))
    except OverflowError:
        return math.nan  # As in the game, from ante 39: nothing beats it.
    return base - (base - floor(base / unit) * unit)  # Lua's `%`, with its rounding.


def blind_kind(state: State, blind: i64) -> BlindKind:
    return state.boss if blind == BOSS else cast(BlindKind, GROUPS[BLIND][blind])


def blind_target(state: State, blind: i64) -> float:
    settings = state.settings
    base = base_target(state.ante, settings.stake)
    return base * blind_kind(state, blind).size * settings.deck.target_scale


def draw_boss(state: State) -> None:
    """Picks among the fitting bosses that have been drawn least."""
    ante = max(1, state.ante)
    showdown = ante % FINAL_ANTE == 0
    candidates = vec[BlindKind](capacity=len(_BOSSES.by_key))
    fewest: i64 = len(state.bosses_drawn)
    for boss in _BOSSES.by_key:
        if boss.showdown == showdown and boss.min_ante <= ante:
            times: i64 = 0
            for earlier in state.bosses_drawn:
                if earlier is boss:
                    times += 1
            if times < fewest:
                fewest = times
                candidates = candidates[:0]
            if times == fewest:
                candidates = append(candidates, boss)
    state.boss = candidates[state.pick(_BOSS, len(candidates))]
    state.bosses_drawn = append(state.bosses_drawn[:], state.boss)


def draw_skip_tags(state: State) -> None:
    state.skip_tags = vec[TagKind]([draw_tag(state), draw_tag(state)])


def draw_ante_voucher(state: State) -> None:
    state.voucher = draw_voucher(state, _VOUCHER)
    state.voucher_seen = False


def orbital_hand(state: State, blind: i64) -> i64:
    """The hand that an Orbital Tag on this blind would level, once the ante's have been drawn."""
    for start in range(0, len(state.orbital_hands), 3):
        if state.orbital_hands[start] == state.ante:
            return state.orbital_hands[start + 1 + blind]
    return NO_HAND


def draw_orbital_hands(state: State) -> None:
    """Three for each ante number, whatever its tags are. The boss's is never used."""
    if orbital_hand(state, 0) == NO_HAND:
        hands = visible_hands(state)
        small = hands[state.pick(_ORBITAL, len(hands))]
        big = hands[state.pick(_ORBITAL, len(hands))]
        state.roll(_ORBITAL)
        state.orbital_hands = extend(state.orbital_hands[:], vec[i64]([state.ante, small, big]))


def draw_round_targets(state: State) -> None:
    """Drawn whether or not their jokers are owned."""
    cards = state.deck
    if state.census.enhanced[STONE]:
        cards = vec[Card]([card for card in cards if card.enhancement != STONE])
    if len(cards):
        idol = cards[state.pick(_IDOL, len(cards))]
        state.idol_rank, state.idol_suit = idol.rank, idol.suit
        state.mail_rank = cards[state.pick(_MAIL, len(cards))].rank
        state.castle_suit = cards[state.pick(_CASTLE, len(cards))].suit
    else:
        state.idol_rank = state.mail_rank = ACE
        state.idol_suit = state.castle_suit = SPADES
    if state.ancient_suit < 0:
        state.ancient_suit = state.pick(_ANCIENT, 4)
    else:
        other = state.pick(_ANCIENT, 3)
        state.ancient_suit = other if other < state.ancient_suit else other + 1
