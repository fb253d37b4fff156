"""Refuses a save in which a mod has changed a rule.

The save holds many of the game's numbers, and each must be the engine's. Those that the engine takes from the
save, such as hands and slots, may be anything.
"""

import math
from collections.abc import Iterator
from itertools import islice

from mypy_extensions import i64

from balatro_engine.catalogue import name_of
from balatro_engine.core import poker
from balatro_engine.core.cards import MAX_PLAYED
from balatro_engine.core.items import PERISHABLE_ROUNDS
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import BY_KEY, BlindKind, ConsumableKind
from balatro_engine.core.settings import (
    ETERNAL_STAKE,
    FASTER_TARGETS_STAKE,
    FASTEST_TARGETS_STAKE,
    NO_SMALL_REWARD_STAKE,
    PERISHABLE_STAKE,
    RENTAL_STAKE,
)
from balatro_engine.core.state import State
from balatro_engine.errors import InvalidGame
from balatro_engine.rules.prices import price
from balatro_engine.rules.shop import JOKER_WEIGHT
from balatro_engine.storage.lua_table import LuaTable, value_at
from balatro_engine.storage.save_schema import Save, SavedCard

Numbers = dict[str, float | i64]  # By their path in the save.

_SHOWN = 3
_NO_SLEEVE = "sleeve_casl_none"  # The CardSleeves mod, with none chosen.
# Under `ability`: the numbers that are part of a rule's code here, and not of its item's definition.
_OWN_NUMBERS: dict[str, Numbers] = {
    "m_bonus": {"bonus": 30},
    "m_mult": {"mult": 4},
    "m_glass": {"x_mult": 2, "extra": 4},
    "m_steel": {"h_x_mult": 1.5},
    "m_stone": {"bonus": 50},
    "m_gold": {"h_dollars": 3},
    "m_lucky": {"mult": 20, "p_dollars": 20},
    "j_joker": {"mult": 4},
    "j_half": {"extra.size": 3},
    "j_mystic_summit": {"extra.d_remaining": 0},
    "j_loyalty_card": {"extra.every": 5},
    "j_misprint": {"extra.min": 0, "extra.max": 23},
    "j_dusk": {"extra": 1},
    "j_hack": {"extra": 1},
    "j_sock_and_buskin": {"extra": 1},
    "j_hanging_chad": {"extra": 2},
    "j_burglar": {"extra": 3},
    "j_faceless": {"extra.faces": 3},
    "j_green_joker": {"extra.hand_add": 1, "extra.discard_sub": 1},
    "j_riff_raff": {"extra": 2},
    "j_vagabond": {"extra": 4},
    "j_rocket": {"extra.increase": 2},
    "j_turtle_bean": {"extra.h_mod": 1},
    "j_troubadour": {"extra.h_size": 2, "extra.h_plays": -1},
    "j_stuntman": {"extra.h_size": 2, "extra.chip_mod": 250},
    "j_invisible": {"extra": 2},
    "j_bootstraps": {"extra.dollars": 5},
    "j_yorick": {"extra.discards": 23, "extra.xmult": 1},
}
_EDITION_NUMBERS: Numbers = {"chips": 50, "mult": 10, "x_mult": 1.5}


def check_plain_rules(table: LuaTable, save: Save, state: State) -> None:
    """`state` is that of the save as it stands, before any pack is opened."""
    if changes := list(islice(_changes(table, save, state), _SHOWN)):
        raise InvalidGame(
            f"a mod has changed this save's rules, so it cannot be played: {'; '.join(changes)}"
        )


def _changes(table: LuaTable, save: Save, state: State) -> Iterator[str]:
    run = table["GAME"]
    if (sleeve := run.get("selected_sleeve", _NO_SLEEVE)) != _NO_SLEEVE:
        yield f"it has the sleeve {sleeve!r:.60}"
    if banned := run.get("banned_keys"):
        yield f"it bans {banned!r:.60}"
    yield from _differences("", run, _run_numbers(state, run))
    if isinstance(modifiers := run.get("modifiers"), dict):
        plain = _modifiers(state)
        for name in plain | modifiers:
            if (found := modifiers.get(name) or None) != (wanted := plain.get(name) or None):
                yield f"modifiers.{name!s:.60} is {found or 'unset'!s:.60}, not {wanted or 'unset'}"
    limit: Numbers = {"config.highlighted_limit": MAX_PLAYED}
    yield from _differences("the hand's ", table["cardAreas"]["hand"], limit)
    if isinstance(blind := BY_KEY.get(save.blind.config_blind), BlindKind):
        yield from _differences(f"{blind.name}'s ", table["BLIND"], {"mult": blind.size})
    for hand, name in enumerate(poker.HAND_NAMES):
        yield from _differences(f"{name}'s ", run["hands"].get(name), _hand_numbers(state, hand))
    areas = save.areas
    for card in areas.all_cards():
        yield from _card_changes(card)
    shelves = areas.shop_jokers.cards + areas.shop_vouchers.cards + areas.shop_booster.cards
    for card, item in zip(shelves, [*state.shop, *state.vouchers, *state.packs], strict=False):
        yield from _differences(f"{item.kind.name}'s ", vars(card), {"cost": price(state, item)})


def _differences(owner: str, table: object, plain: Numbers) -> Iterator[str]:
    """A number that the save lacks is no difference. The game rounds to 14 digits."""
    for path, wanted in plain.items():
        found = value_at(table, path)
        if isinstance(found, int | float) and not math.isclose(found, wanted, rel_tol=1e-9):
            yield f"{owner}{path} is {found:g}, not {wanted:g}"


def _run_numbers(state: State, run: LuaTable) -> Numbers:
    deck, row = state.settings.deck, state.row
    # Steamodded may apply Oops! All 6s at each roll, and leave this number at 1.
    rolls_itself = "smods_version" in run and value_at(run, "probabilities.normal") == 1
    return {
        "starting_params.ante_scaling": deck.target_scale,
        "starting_params.play_limit": MAX_PLAYED,
        "starting_params.discard_limit": MAX_PLAYED,
        "starting_params.boosters_in_shop": 2,
        "starting_params.vouchers_in_shop": 1,
        "probabilities.normal": 1 if rolls_itself else row.luck,
        "joker_rate": JOKER_WEIGHT,
        "tarot_rate": state.tarot_weight,
        "planet_rate": state.planet_weight,
        "playing_card_rate": state.card_weight,
        "spectral_rate": deck.spectral_weight,
        "edition_rate": state.edition_rate,
        **dict.fromkeys(("common_mod", "uncommon_mod", "rare_mod", "legendary_mod"), 1),
        "shop.joker_max": state.shop_slots,
        "discount_percent": state.discount,
        "inflation": 0,
        "round_resets.reroll_cost": state.base_reroll_cost,
        "interest_cap": state.interest_cap,
        "interest_amount": 1 + row.interest,
        "bankrupt_at": -row.credit,
        "rental_rate": 3,
        "perishable_rounds": PERISHABLE_ROUNDS,
    }


def _modifiers(state: State) -> dict[object, object]:
    stake, green = state.settings.stake, state.settings.deck.key == "b_green"
    return {
        "no_blind_reward": stake >= NO_SMALL_REWARD_STAKE and {"Small": True},
        "scaling": 3 if stake >= FASTEST_TARGETS_STAKE else stake >= FASTER_TARGETS_STAKE and 2,
        "enable_eternals_in_shop": stake >= ETERNAL_STAKE,
        "enable_perishables_in_shop": stake >= PERISHABLE_STAKE,
        "enable_rentals_in_shop": stake >= RENTAL_STAKE,
        "no_interest": green,
        "money_per_hand": green and 2,
        "money_per_discard": green and 1,
    }


def _hand_numbers(state: State, hand: int) -> Numbers:
    gained = float(state.levels[hand] - 1)
    return {
        "l_chips": poker.LEVEL_CHIPS[hand],
        "l_mult": poker.LEVEL_MULT[hand],
        "s_chips": poker.BASE_CHIPS[hand],
        "s_mult": poker.BASE_MULT[hand],
        "chips": poker.BASE_CHIPS[hand] + gained * poker.LEVEL_CHIPS[hand],
        "mult": poker.BASE_MULT[hand] + gained * poker.LEVEL_MULT[hand],
    }


def _card_changes(card: SavedCard) -> Iterator[str]:
    kind, owner = BY_KEY.get(card.center), f"{name_of(card.center)}'s "
    numbers = _joker_numbers(kind) if isinstance(kind, JokerKind) else {}
    if isinstance(kind, ConsumableKind):
        numbers["consumeable.max_highlighted"] = kind.targets
    yield from _differences(owner, card.ability, numbers | _OWN_NUMBERS.get(card.center, {}))
    yield from _differences(owner, vars(card), {"base_cost": kind.cost if kind else 1})
    yield from _differences(f"{name_of(card.edition or '')}'s ", card.edition_table, _EDITION_NUMBERS)


def _joker_numbers(joker: JokerKind) -> Numbers:
    numbers: Numbers = {
        "extra.s_mult": joker.mult,
        "extra.mult": joker.mult,
        "extra.Xmult": joker.xmult,
        "extra.odds": joker.odds,
        "extra.chip_mod": joker.step,
    }
    if not joker.stores:
        numbers |= {"extra.chips": joker.chips, "extra.dollars": joker.dollars}
    if joker.hand != poker.NO_HAND:
        numbers |= {"t_mult": joker.mult, "t_chips": joker.chips, "x_mult": joker.xmult}
    if joker.key in ("j_juggler", "j_drunkard", "j_merry_andy"):
        numbers |= {"h_size": joker.hand_size, "d_size": joker.discards}
    # Where `extra` is a number, it is the one that the joker has. Seltzer's counts its hands.
    factors = [factor for factor in (joker.odds, joker.xmult) if factor != 1]
    amounts: list[float | i64] = [
        joker.step,
        joker.chips,
        joker.mult,
        joker.dollars,
        joker.credit,
        joker.interest,
    ]
    own = [*factors, *filter(None, [*amounts, joker.held_repeats, joker.free_rerolls])]
    return numbers | ({"extra": own[0]} if own and joker.key != "j_selzer" else {})
