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


def _pack(pack: PackKind, contents: str) -> None:
    define(pack, f"Pick {pack.picks} of {pack.size} {contents}.")


class Arcana(PackKind):
    def holds(self) -> i64:
        return TAROT

    def make_card(self, state: State, position: i64) -> Item:
        if owns_voucher(state, "v_omen_globe") and state.roll(_OMEN_GLOBE) > 0.8:
            return draw_pack_consumable(state, SPECTRAL, _ARCANA_SPECTRAL)
        return draw_pack_consumable(state, TAROT, _ARCANA)


_pack(Arcana(1, "p_arcana_normal", "Arcana Pack", cost=4, size=3, picks=1, weight=4.0), "Tarots")
_pack(Arcana(5, "p_arcana_jumbo", "Jumbo Arcana Pack", cost=6, size=5, picks=1, weight=2.0), "Tarots")
_pack(Arcana(7, "p_arcana_mega", "Mega Arcana Pack", cost=8, size=5, picks=2, weight=0.5), "Tarots")


class Celestial(PackKind):
    def holds(self) -> i64:
        return PLANET

    def make_card(self, state: State, position: i64) -> Item:
        if position == 0 and state.hands_played and owns_voucher(state, "v_telescope"):
            favourite: i64 = HIGH_CARD
            for hand in range(HAND_TYPES):
                if state.plays[hand] >= state.plays[favourite]:
                    favourite = hand
            return new_consumable(state, PLANET_OF_HAND[favourite])
        return draw_pack_consumable(state, PLANET, _CELESTIAL)


_pack(Celestial(9, "p_celestial_normal", "Celestial Pack", cost=4, size=3, picks=1, weight=4.0), "Planets")
_pack(
    Celestial(13, "p_celestial_jumbo", "Jumbo Celestial Pack", cost=6, size=5, picks=1, weight=2.0), "Planets"
)
_pack(
    Celestial(15, "p_celestial_mega", "Mega Celestial Pack", cost=8, size=5, picks=2, weight=0.5), "Planets"
)


class Standard(PackKind):
    def holds(self) -> i64:
        return PLAYING_CARD

    def make_card(self, state: State, position: i64) -> Item:
        card = draw_playing_card(state, _STANDARD, state.roll(_ENHANCED) > 0.6)
        edition = roll_edition(state, _EDITION, 2.0, False)
        seal = sure_seal(state, _SEAL) if state.roll(_SEALED) > 0.8 else 0
        return CardOffer(card.changed(edition=edition, seal=seal))


_pack(
    Standard(17, "p_standard_normal", "Standard Pack", cost=4, size=3, picks=1, weight=4.0), "playing cards"
)
_pack(
    Standard(21, "p_standard_jumbo", "Jumbo Standard Pack", cost=6, size=5, picks=1, weight=2.0),
    "playing cards",
)
_pack(
    Standard(23, "p_standard_mega", "Mega Standard Pack", cost=8, size=5, picks=2, weight=0.5),
    "playing cards",
)


class Buffoon(PackKind):
    def holds(self) -> i64:
        return JOKER

    def make_card(self, state: State, position: i64) -> Item:
        return draw_joker(state, _BUFFOON)


_pack(Buffoon(25, "p_buffoon_normal", "Buffoon Pack", cost=4, size=2, picks=1, weight=1.2), "jokers")
_pack(Buffoon(27, "p_buffoon_jumbo", "Jumbo Buffoon Pack", cost=6, size=4, picks=1, weight=0.6), "jokers")
_pack(Buffoon(28, "p_buffoon_mega", "Mega Buffoon Pack", cost=8, size=4, picks=2, weight=0.15), "jokers")


class Spectral(PackKind):
    def holds(self) -> i64:
        return SPECTRAL

    def make_card(self, state: State, position: i64) -> Item:
        return draw_pack_consumable(state, SPECTRAL, _SPECTRAL)


_pack(Spectral(29, "p_spectral_normal", "Spectral Pack", cost=4, size=2, picks=1, weight=0.6), "Spectrals")
_pack(
    Spectral(31, "p_spectral_jumbo", "Jumbo Spectral Pack", cost=6, size=4, picks=1, weight=0.3), "Spectrals"
)
_pack(
    Spectral(32, "p_spectral_mega", "Mega Spectral Pack", cost=8, size=4, picks=2, weight=0.07), "Spectrals"
)
