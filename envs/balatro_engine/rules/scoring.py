"""The order in which a hand scores. Real plays and previews both run this."""

from typing import Final, cast

from mypy_extensions import i64

from balatro_engine.core.cards import (
    FOIL,
    GLASS,
    GOLD_SEAL,
    HOLO,
    LUCKY,
    MULT,
    POLYCHROME,
    RED_SEAL,
    STEEL,
    first_position,
)
from balatro_engine.core.kinds import NO_BOSS, ConsumableKind
from balatro_engine.core.poker import BASE_CHIPS, BASE_MULT, HAND_NAMES, LEVEL_CHIPS, LEVEL_MULT
from balatro_engine.core.rng import Stream, floor
from balatro_engine.core.row import NOBODY
from balatro_engine.rules.play import Play, multiplies

_LUCKY_MULT: Final = Stream("lucky_mult")
_LUCKY_MONEY: Final = Stream("lucky_money")
_FOIL_CHIPS: Final = 50.0
_HOLO_MULT: Final = 10.0
_POLYCHROME_XMULT: Final = 1.5


def score(play: Play) -> float:
    """Scores a play that has begun."""
    if not open_hand(play):
        return 0.0
    rest = play.scoring
    while rest:
        score_card(play, first_position(rest))
        rest &= rest - 1
    if len(play.state.row.held) or play.state.census.enhanced[STEEL]:
        rest = play.held
        while rest:
            score_held_card(play, first_position(rest))
            rest &= rest - 1
    return close_hand(play)


def open_hand(play: Play) -> bool:
    """Everything before the first card scores. Returns False if the boss rejects the hand."""
    state = play.state
    boss = state.active_boss
    if boss is not NO_BOSS and not boss.allows(play):
        play.rejected = play.boss_triggered = True
        play.note("hand", HAND_NAMES[play.hand], NOBODY)
        for slot in state.row.acting:
            state.jokers[slot].rules.rejected(play)
            play.note("joker", state.jokers[slot].kind.key, slot)
        return False
    for slot in state.row.before:
        joker = state.jokers[slot]
        joker.rules.before(joker, play)
    hand = play.hand
    play.chips = BASE_CHIPS[hand] + LEVEL_CHIPS[hand] * (play.level - 1.0)
    play.mult = BASE_MULT[hand] + LEVEL_MULT[hand] * (play.level - 1.0)
    if play.log is not None:
        play.note("hand", HAND_NAMES[hand], NOBODY)
    if boss is not NO_BOSS:
        boss.weaken(play)
        play.note("boss", boss.key, NOBODY)
    return True


def score_card(play: Play, position: i64) -> None:
    state = play.state
    card = play.cards[position]
    if card.debuff:
        play.boss_triggered = True
        return
    play.position = position
    triggers: i64 = 2 if card.seal == RED_SEAL else 1
    for slot in state.row.retriggers:
        triggers += state.jokers[slot].rules.retriggers(play, card)
    while triggers:
        triggers -= 1
        card = play.cards[position]  # Hiker may have changed it.
        play.chips += card.chips
        play.lucky_hit = 0.0
        if card.enhancement == MULT:
            play.mult += 4.0
        elif card.enhancement == GLASS:
            play.mult *= 2.0
        elif card.enhancement == LUCKY:
            for_mult = play.luck(_LUCKY_MULT, 5.0)
            for_money = play.luck(_LUCKY_MONEY, 15.0)
            play.mult += 20.0 * for_mult
            play.earned += 20.0 * for_money
            play.lucky_hit = 1.0 - (1.0 - for_mult) * (1.0 - for_money)
        if card.seal == GOLD_SEAL:
            play.earned += 3.0
        if play.log is not None:
            play.note("scored", card.key(), NOBODY, card.enhancement == GLASS)
        if card.edition:
            _score_edition(play, card.edition)
            if play.log is not None:
                play.note("scored", card.key(), NOBODY, edition=card.edition)
        for slot in state.row.scored:
            joker = state.jokers[slot]
            joker.rules.scored(joker, play, card)
            if play.log is not None:
                play.note("scored", joker.kind.key, slot, multiplies(joker.rules))


def _score_edition(play: Play, edition: i64) -> None:
    if edition == FOIL:
        play.chips += _FOIL_CHIPS
    elif edition == HOLO:
        play.mult += _HOLO_MULT
    elif edition == POLYCHROME:
        play.mult *= _POLYCHROME_XMULT


def score_held_card(play: Play, position: i64) -> None:
    state = play.state
    card = play.cards[position]
    if card.debuff or (card.enhancement != STEEL and not len(state.row.held)):
        return
    play.position = position
    passes: i64 = state.row.held_repeats + (2 if card.seal == RED_SEAL else 1)
    acted = card.enhancement == STEEL
    while passes:
        passes -= 1
        if card.enhancement == STEEL:
            play.mult *= 1.5
            if play.log is not None:
                play.note("held", card.key(), NOBODY, True)
        for slot in state.row.held:
            if state.jokers[slot].rules.held(play, card):
                acted = True
                if play.log is not None:
                    play.note("held", state.jokers[slot].kind.key, slot, multiplies(state.jokers[slot].rules))
        if not acted:
            return


def close_hand(play: Play) -> float:
    """The jokers, then held planets, then the deck. Returns the score."""
    state = play.state
    row = state.row
    jokers = state.jokers
    slot: i64 = 0
    for joker in jokers:
        edition = joker.edition
        if joker.debuff:
            edition = 0
        if edition == FOIL or edition == HOLO:
            _score_edition(play, edition)
            if play.log is not None:
                play.note("joker", joker.kind.key, slot, edition=edition)
        actor = row.main[slot]
        if actor != NOBODY:
            jokers[actor].rules.main(jokers[actor], play)
            if play.log is not None:
                play.note("joker", joker.kind.key, slot, multiplies(jokers[actor].rules))
        for other in row.beside:
            jokers[other].rules.beside(play, joker)
            if play.log is not None:
                play.note("joker", jokers[other].kind.key, other, multiplies(jokers[other].rules))
        if edition == POLYCHROME:
            _score_edition(play, edition)
            if play.log is not None:
                play.note("joker", joker.kind.key, slot, edition=edition)
        slot += 1
    if state.planet_xmult != 1.0:
        for item in state.consumables:
            if cast(ConsumableKind, item.kind).hand == play.hand:
                play.mult *= state.planet_xmult
                play.note("consumable", item.kind.key, NOBODY, True)
    state.settings.deck.balance(play)
    if play.log is not None:
        play.note("deck", state.settings.deck.key, NOBODY)
    return floor(play.chips * play.mult)
