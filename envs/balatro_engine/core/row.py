"""What a row of jokers adds up to, worked out once each time that the row changes."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.items import Joker
from balatro_engine.core.joker_kind import BEFORE, BESIDE, DISCARDED, HELD, MAIN, RETRIGGERS, SCORED

NOBODY: Final = -1


def _acts_as(jokers: vec[Joker], slot: i64) -> i64:
    """Follows copiers to the joker whose effect this slot has."""
    for _ in range(len(jokers)):
        if jokers[slot].debuff:
            break
        target = jokers[slot].rules.copies(slot)
        if target == slot:
            return slot
        if not 0 <= target < len(jokers) or not jokers[target].rules.copyable:
            break
        slot = target
    return NOBODY


@final
@mypyc_attr(acyclic=True)
class Row:
    """Holds slot numbers and no jokers, so that a game and its clones share it."""

    def __init__(self, jokers: vec[Joker]) -> None:
        self.bent: i64 = 0
        self.hand_size: i64 = 0
        self.hands: i64 = 0
        self.discards: i64 = 0
        self.credit: i64 = 0
        self.free_rerolls: i64 = 0
        self.interest: i64 = 0
        self.held_repeats: i64 = 0
        self.luck = 1.0
        self.cards_interact = False
        # For each slot, whose `main` it runs, and whose `selected`.
        self.main = vec[i64](capacity=len(jokers))
        self.selects = vec[i64](capacity=len(jokers))
        # Left to right, the jokers whose effects happen; a copied one stands here again for its copier.
        self.acting = vec[i64](capacity=len(jokers))
        self.before = vec[i64]()
        self.retriggers = vec[i64]()
        self.scored = vec[i64]()
        self.held = vec[i64]()
        self.beside = vec[i64]()
        self.discarded = vec[i64]()
        self.growing = vec[i64]()
        slot: i64 = 0
        for joker in jokers:
            if not joker.debuff:
                self._add_passives(joker)
            self._add_hooks(jokers, slot)
            slot += 1

    def _add_passives(self, joker: Joker) -> None:
        rules = joker.rules
        self.bent |= rules.bends
        self.hand_size += rules.extra_hand_size(joker)
        self.hands += rules.hands
        self.discards += rules.discards
        self.credit += rules.credit
        self.free_rerolls += rules.free_rerolls
        self.interest += rules.interest
        self.luck *= rules.luck
        if rules.depends_on_other_cards():
            self.cards_interact = True

    def _add_hooks(self, jokers: vec[Joker], slot: i64) -> None:
        actor = _acts_as(jokers, slot)
        if actor == NOBODY:
            self.main = append(self.main, NOBODY)
            self.selects = append(self.selects, NOBODY)
            return
        rules = jokers[actor].rules
        hooks = rules.hooks if actor == slot else rules.copied_hooks
        self.held_repeats += rules.held_repeats
        self.main = append(self.main, actor if hooks & MAIN else NOBODY)
        acts = actor == slot or not rules.grows
        self.selects = append(self.selects, actor if acts else NOBODY)
        if acts:
            self.acting = append(self.acting, actor)
        if actor == slot and rules.grows:
            self.growing = append(self.growing, slot)
        if hooks & BEFORE:
            self.before = append(self.before, actor)
        if hooks & RETRIGGERS:
            self.retriggers = append(self.retriggers, actor)
        if hooks & SCORED:
            self.scored = append(self.scored, actor)
        if hooks & HELD:
            self.held = append(self.held, actor)
        if hooks & BESIDE:
            self.beside = append(self.beside, actor)
        if hooks & DISCARDED:
            self.discarded = append(self.discarded, actor)


def effect_of(jokers: vec[Joker], slot: i64) -> Joker | None:
    actor = _acts_as(jokers, slot)
    return None if actor == NOBODY else jokers[actor]


EMPTY_ROW: Final = Row(vec[Joker]())
