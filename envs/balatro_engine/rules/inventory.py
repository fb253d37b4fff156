"""The player's jokers and consumables: gaining them, losing them, and what follows."""

from typing import cast

from librt.vecs import append, vec
from mypy_extensions import i64

from balatro_engine.core.cards import NEGATIVE
from balatro_engine.core.items import Item, Joker, items_with, items_without
from balatro_engine.core.kinds import FROM_TRAY, NO_BOSS, ON_TOP, PLANET, SPECTRAL, TAROT, ConsumableKind
from balatro_engine.core.rng import Stream
from balatro_engine.core.row import Row
from balatro_engine.core.state import NO_CARD, SELECTING_HAND, State
from balatro_engine.rules.pools import Source, draw_consumable, new_joker, release
from balatro_engine.rules.prices import reprice_reroll
from balatro_engine.rules.table import draw, retest_debuffs


def refresh_row(state: State, may_draw: bool = True) -> None:
    """Call after any change to the jokers. Hand size gained in a round draws at once, if `may_draw`."""
    old, new = state.row, Row(state.jokers)
    state.row = new
    state.discards_left = max(0, state.discards_left + new.discards - old.discards)
    if new.free_rerolls != old.free_rerolls:
        state.free_rerolls = max(0, state.free_rerolls + new.free_rerolls - old.free_rerolls)
        reprice_reroll(state)
    if state.phase == SELECTING_HAND:
        if new.bent != old.bent:
            retest_debuffs(state)
        if may_draw:
            draw(state, new.hand_size - old.hand_size, ON_TOP)


def has_joker_room(state: State) -> bool:
    return len(state.jokers) < state.joker_slots


def has_consumable_room(state: State) -> bool:
    return len(state.consumables) < state.consumable_slots


def gain_joker(state: State, joker: Joker, may_draw: bool = True) -> None:
    joker.free = False
    joker.adds_slot = joker.edition == NEGATIVE
    if joker.adds_slot:
        state.joker_slots += 1
    state.jokers = append(state.jokers[:], joker)
    refresh_row(state, may_draw)
    if not joker.debuff:
        joker.rules.arrived(state)


def duplicate_joker(state: State, original: Joker, may_draw: bool) -> Joker:
    twin = original.copy()
    twin.id = new_joker(state, original.rules).id  # Made afresh first, which for To Do List uses up a pick.
    twin.face_down = False
    if twin.edition == NEGATIVE:
        twin.edition = 0
    gain_joker(state, twin, may_draw)
    return twin


def remove_doomed(state: State, may_draw: bool = True) -> None:
    jokers = state.jokers
    for joker in jokers:
        if joker.doomed:
            break
    else:
        return
    state.jokers = vec[Joker]([joker for joker in jokers if not joker.doomed])
    for joker in jokers:
        if joker.doomed:
            if joker.adds_slot:
                state.joker_slots -= 1
            release(state, joker)
    refresh_row(state, may_draw)


def pick_joker(state: State, candidates: list[Joker], stream: Stream) -> Joker:
    return sorted(candidates, key=lambda joker: joker.id)[state.pick(stream, len(candidates))]


def gain_consumable(state: State, item: Item) -> None:
    item.free = False
    if item.edition == NEGATIVE:
        state.consumable_slots += 1
    state.consumables = items_with(state.consumables, item)


def create_consumable(state: State, group: i64, source: Source) -> None:
    if has_consumable_room(state):
        gain_consumable(state, draw_consumable(state, group, source))


def take_consumable(state: State, index: i64) -> Item:
    item = state.consumables[index]
    state.consumables = items_without(state.consumables, index)
    return item


def forget_consumable(state: State, item: Item) -> None:
    """The last trace of a consumable taken from the tray."""
    if item.edition == NEGATIVE:
        state.consumable_slots -= 1
    release(state, item)


def use_consumable(state: State, item: Item, targets: i64, origin: i64) -> None:
    """It has left its place already, but until the effect is over pools pass over it and its slot stays."""
    kind = cast(ConsumableKind, item.kind)
    if kind.group == TAROT:
        state.tarots_used += 1
    kind.use(state, targets)
    if kind.group == PLANET:
        state.planets_used |= 1 << kind.hand
        for slot in state.row.growing:
            joker = state.jokers[slot]
            joker.rules.planet_used(joker)
    if kind.group != SPECTRAL:
        state.last_consumable = kind
    if origin == FROM_TRAY:
        forget_consumable(state, item)
    else:
        release(state, item)


def revive_jokers(state: State) -> None:
    """Lifts every debuff but that of a Perishable joker whose time is up."""
    revived = False
    for joker in state.jokers:
        if joker.debuff and joker.rounds_left != 0:
            joker.debuff = False
            revived = True
    if revived:
        refresh_row(state)


def lift_boss(state: State) -> None:
    """Ends the boss's hold on cards and jokers."""
    state.active_boss = NO_BOSS
    state.forced_id = NO_CARD
    for joker in state.jokers:
        joker.face_down = False
    revive_jokers(state)
    retest_debuffs(state, turn_face_up=True)


def disable_boss(state: State) -> None:
    boss = state.active_boss
    if boss is not NO_BOSS:
        lift_boss(state)
        boss.undo(state)
