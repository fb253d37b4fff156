"""Booster packs. The game has several artworks of each, whose weights are added up here."""

from typing import Final

from mypy_extensions import i64

from balatro_engine.core.items import CardOffer, Item
from balatro_engine.core.kinds import (
    JOKER,
    PLANET,
    PLAYING_CARD,
    SPECTRAL,
    TAROT,
    PackKind,
    define,
)
from balatro_engine.core.poker import (
    HAND_TYPES,
    HIGH_CARD,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State
from balatro_engine.rules.pools import (
    PLANET_OF_HAND,
    Source,
    draw_joker,
    draw_pack_consumable,
    draw_playing_card,
    new_consumable,
    roll_edition,
    sure_seal,
)
from balatro_engine.rules.shop import owns_voucher

_ARCANA: Final = Source("ar1")
_ARCANA_SPECTRAL: Final = Source("ar2")
_CELESTIAL: Final = Source("pl1")
_SPECTRAL: Final = Source("spe")
_STANDARD: Final = Source("sta")
_BUFFOON: Final = Source("buf", "packetper{A}", "packssjr{A}")
_OMEN_GLOBE: Final = Stream("omen_globe")
_ENHANCED: Final = Stream("stdset{A}")
_EDITION: Final = Stream("standard_edition{A}")
_SEALED: Final = Stream("stdseal{A}")
_SEAL: Final = Stream("stdsealtype{A}")


# The three packs of a family: the key's end, the name's start, cost, extra cards and picks.
_SIZES: Final = [("normal", "", 4, 0, 1), ("jumbo", "Jumbo ", 6, 2, 1), ("mega", "Mega ", 8, 2, 2)]


def _family(
    kind: type[PackKind],
    name: str,
    holds: i64,
    cards: str,
    size: i64,
    orders: list[int],
    weights: list[float],
) -> None:
    for (ending, prefix, cost, extra, picks), order, weight in zip(_SIZES, orders, weights, strict=True):
        key = f"p_{name.lower()}_{ending}"
        pack = kind(order, key, f"{prefix}{name} Pack", cost, holds, size + extra, picks, weight)
        define(pack, f"Pick {picks} of {pack.size} {cards}.")


class Arcana(PackKind):
    def make_card(self, state: State, position: i64) -> Item:
        if owns_voucher(state, "v_omen_globe") and state.roll(_OMEN_GLOBE) > 0.8:
            return draw_pack_consumable(state, SPECTRAL, _ARCANA_SPECTRAL)
        return draw_pack_consumable(state, TAROT, _ARCANA)


_family(Arcana, "Arcana", TAROT, "Tarots", size=3, orders=[1, 5, 7], weights=[4.0, 2.0, 0.5])


class Celestial(PackKind):
    def make_card(self, state: State, position: i64) -> Item:
        if position == 0 and state.hands_played and owns_voucher(state, "v_telescope"):
            favourite: i64 = HIGH_CARD
            for hand in range(HAND_TYPES):
                if state.plays[hand] >= state.plays[favourite]:
                    favourite = hand
            return new_consumable(state, PLANET_OF_HAND[favourite])
        return draw_pack_consumable(state, PLANET, _CELESTIAL)


_family(Celestial, "Celestial", PLANET, "Planets", size=3, orders=[9, 13, 15], weights=[4.0, 2.0, 0.5])


class Standard(PackKind):
    def make_card(self, state: State, position: i64) -> Item:
        card = draw_playing_card(state, _STANDARD, state.roll(_ENHANCED) > 0.6)
        edition = roll_edition(state, _EDITION, 2.0, False)
        seal = sure_seal(state, _SEAL) if state.roll(_SEALED) > 0.8 else 0
        return CardOffer(card.changed(edition=edition, seal=seal))


_family(
    Standard, "Standard", PLAYING_CARD, "playing cards", size=3, orders=[17, 21, 23], weights=[4.0, 2.0, 0.5]
)


class Buffoon(PackKind):
    def make_card(self, state: State, position: i64) -> Item:
        return draw_joker(state, _BUFFOON)


_family(Buffoon, "Buffoon", JOKER, "jokers", size=2, orders=[25, 27, 28], weights=[1.2, 0.6, 0.15])


class Spectral(PackKind):
    def make_card(self, state: State, position: i64) -> Item:
        return draw_pack_consumable(state, SPECTRAL, _SPECTRAL)


_family(Spectral, "Spectral", SPECTRAL, "Spectrals", size=2, orders=[29, 31, 32], weights=[0.6, 0.3, 0.07])
