"""The starting decks."""

from typing import Final, cast

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import (
    CLUBS,
    FACE_RANKS,
    FACES,
    HEARTS,
    SPADES,
    Card,
)
from balatro_engine.core.kinds import (
    BY_KEY,
    DeckKind,
    TagKind,
    define,
)
from balatro_engine.core.rng import Stream, floor
from balatro_engine.core.state import State
from balatro_engine.rules.play import Play
from balatro_engine.rules.tags import gain_tag

_ERRATIC: Final = Stream("erratic")

define(DeckKind(1, "b_red", "Red Deck", discards=1), "One more discard a round.")
define(DeckKind(2, "b_blue", "Blue Deck", hands=1), "One more hand a round.")
define(DeckKind(3, "b_yellow", "Yellow Deck", dollars=10), "$10 more at the start.")
define(
    DeckKind(5, "b_black", "Black Deck", hands=-1, joker_slots=1),
    "One more joker slot, for one hand fewer a round.",
)
define(
    DeckKind(6, "b_magic", "Magic Deck", starts_with=("v_crystal_ball", "c_fool", "c_fool")),
    "Starts with Crystal Ball and two Fools.",
)
define(
    DeckKind(7, "b_nebula", "Nebula Deck", consumable_slots=-1, starts_with=("v_telescope",)),
    "Starts with Telescope, and one consumable slot fewer.",
)
define(
    DeckKind(8, "b_ghost", "Ghost Deck", spectral_weight=2.0, starts_with=("c_hex",)),
    "Starts with Hex, and the shop stocks Spectrals.",
)
define(
    DeckKind(
        11,
        "b_zodiac",
        "Zodiac Deck",
        starts_with=("v_tarot_merchant", "v_planet_merchant", "v_overstock_norm"),
    ),
    "Starts with Tarot Merchant, Planet Merchant and Overstock.",
)
define(
    DeckKind(12, "b_painted", "Painted Deck", hand_size=2, joker_slots=-1),
    "+2 hand size, for one joker slot fewer.",
)


class GreenDeck(DeckKind):
    def round_bonus(self, state: State, interest: i64) -> i64:
        return 2 * state.hands_left + state.discards_left


define(
    GreenDeck(4, "b_green", "Green Deck"),
    "Each round pays $2 a hand and $1 a discard left over, but no interest.",
)


class AbandonedDeck(DeckKind):
    def starting_cards(self, state: State) -> vec[Card]:
        return vec[Card]([card for card in FACES if not card.rank_bit & FACE_RANKS])


define(AbandonedDeck(9, "b_abandoned", "Abandoned Deck"), "Has no Jacks, Queens or Kings.")


def _checkered(cards: vec[Card]) -> vec[Card]:
    changed = [card.changed(suit=SPADES if card.suit in (SPADES, CLUBS) else HEARTS) for card in cards]
    return vec[Card](changed)


class CheckeredDeck(DeckKind):
    def finish_start(self, state: State) -> None:
        state.set_deck(_checkered(state.deck))
        state.set_pile(_checkered(state.pile))


define(
    CheckeredDeck(10, "b_checkered", "Checkered Deck"), "Its Clubs are Spades and its Diamonds are Hearts."
)


class AnaglyphDeck(DeckKind):
    def boss_beaten(self, state: State) -> None:
        gain_tag(state, cast(TagKind, BY_KEY["tag_double"]))


define(AnaglyphDeck(13, "b_anaglyph", "Anaglyph Deck"), "Each boss beaten gives a Double Tag.")


class PlasmaDeck(DeckKind):
    def balance(self, play: Play) -> None:
        play.chips = play.mult = floor((play.chips + play.mult) / 2.0)


define(
    PlasmaDeck(14, "b_plasma", "Plasma Deck", target_scale=2.0),
    "Chips and Mult are averaged before they multiply, and targets are doubled.",
)


class ErraticDeck(DeckKind):
    def starting_cards(self, state: State) -> vec[Card]:
        faces = [FACES[pick] for pick in sorted([state.pick(_ERRATIC, len(FACES)) for _ in FACES])]
        return vec[Card]([Card(id, face.rank, face.suit, face.suit) for id, face in enumerate(faces)])


define(ErraticDeck(15, "b_erratic", "Erratic Deck"), "Its 52 cards have random ranks and suits.")
