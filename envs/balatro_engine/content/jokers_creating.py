"""Jokers that create or alter cards."""

from typing import Final, cast

from mypy_extensions import i64

from balatro_engine.core.cards import (
    ACE,
    GOLD,
    MAX_HAND,
    NEGATIVE,
    PLAIN,
    STONE,
    Card,
    cards_at,
    rank_set,
)
from balatro_engine.core.items import Joker
from balatro_engine.core.joker_kind import COMMON, LEGENDARY, RARE, UNCOMMON, JokerKind
from balatro_engine.core.kinds import (
    BY_KEY,
    SPECTRAL,
    TAROT,
    TagKind,
    define,
)
from balatro_engine.core.poker import (
    STRAIGHT,
    STRAIGHT_FLUSH,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State
from balatro_engine.rules.inventory import (
    create_consumable,
    duplicate_joker,
    gain_consumable,
    has_consumable_room,
    pick_joker,
)
from balatro_engine.rules.play import Play
from balatro_engine.rules.pools import (
    Source,
    draw_face,
    new_consumable,
    sure_seal,
)
from balatro_engine.rules.rounds import Selection
from balatro_engine.rules.table import (
    add_to_hand,
    add_to_pile,
    is_face,
    sort_in_place,
)
from balatro_engine.rules.tags import gain_tag

_MARBLE_FACE: Final = Stream("marb_fr")
_CERTIFICATE_FACE: Final = Stream("cert_fr")
_CERTIFICATE_SEAL: Final = Stream("certsl")
_HALLUCINATION_ROLL: Final = Stream("halu{A}")
_INVISIBLE: Final = Stream("invisible")
_PERKEO: Final = Stream("perkeo")
_HALLUCINATION: Final = Source("hal")
_SEANCE: Final = Source("sea")
_SIXTH_SENSE: Final = Source("sixth")
_SUPERPOSITION: Final = Source("sup")
_VAGABOND: Final = Source("vag")


class Marble(JokerKind):
    def selected(self, joker: Joker, state: State, selection: Selection) -> None:
        add_to_pile(state, draw_face(state, _MARBLE_FACE, STONE))


define(
    Marble(24, "j_marble", "Marble Joker", UNCOMMON, 6),
    "Adds a Stone card to the deck as each blind is selected.",
)


class Certificate(JokerKind):
    def dealt(self, state: State) -> None:
        if len(state.hand) < MAX_HAND:
            card = draw_face(state, _CERTIFICATE_FACE, PLAIN)
            add_to_hand(state, card.changed(seal=sure_seal(state, _CERTIFICATE_SEAL)))
            sort_in_place(state.hand, state.sorts_by_suit())


define(
    Certificate(112, "j_certificate", "Certificate", UNCOMMON, 6, locked=True),
    "Adds a random card with a random seal to each round's first hand.",
)


class Dna(JokerKind):
    def before(self, joker: Joker, play: Play) -> None:
        if play.is_first_hand() and play.size() == 1:
            play.add_copy_to_hand(cards_at(play.cards, play.played)[0])

    def depends_on_other_cards(self) -> bool:
        return True


define(
    Dna(51, "j_dna", "DNA", RARE, 8),
    "When a round's first play is a single card, a lasting copy joins the hand.",
)


class MidasMask(JokerKind):
    def before(self, joker: Joker, play: Play) -> None:
        position: i64 = 0
        for card in play.cards:
            if play.scoring >> position & 1 and is_face(play.state, card):
                play.enhance(position, GOLD)
            position += 1

    def depends_on_other_cards(self) -> bool:
        return True


define(
    MidasMask(76, "j_midas_mask", "Midas Mask", UNCOMMON, 7, copyable=False),
    "Scoring face cards turn to Gold.",
)


class SixthSense(JokerKind):
    def consumes(self, play: Play, card: Card) -> bool:
        if not (play.is_first_hand() and play.size() == 1 and card.rank_bit & self.ranks):
            return False
        play.create(SPECTRAL, _SIXTH_SENSE)
        return True


define(
    SixthSense(54, "j_sixth_sense", "Sixth Sense", UNCOMMON, 6, ranks=rank_set(6), copyable=False),
    "When a round's first play is a single 6, destroys it and creates a Spectral.",
)


class Superposition(JokerKind):
    def main(self, joker: Joker, play: Play) -> None:
        if play.contains(self.hand):
            for card in cards_at(play.cards, play.scoring):
                if card.rank_bit & self.ranks:
                    play.create(TAROT, _SUPERPOSITION)
                    return


define(
    Superposition(59, "j_superposition", "Superposition", COMMON, 4, hand=STRAIGHT, ranks=rank_set(ACE)),
    "A Straight with an Ace creates a Tarot.",
)


class Seance(JokerKind):
    def main(self, joker: Joker, play: Play) -> None:
        if play.contains(self.hand):
            play.create(SPECTRAL, _SEANCE)


define(
    Seance(66, "j_seance", "Seance", UNCOMMON, 6, hand=STRAIGHT_FLUSH), "A Straight Flush creates a Spectral."
)


class Vagabond(JokerKind):
    def main(self, joker: Joker, play: Play) -> None:
        if play.money <= 4:
            play.create(TAROT, _VAGABOND)


define(Vagabond(71, "j_vagabond", "Vagabond", RARE, 8), "Each hand played with at most $4 creates a Tarot.")


class Hallucination(JokerKind):
    def pack_opened(self, state: State) -> None:
        if has_consumable_room(state) and state.chance(_HALLUCINATION_ROLL, self.odds):
            create_consumable(state, TAROT, _HALLUCINATION)


define(
    Hallucination(85, "j_hallucination", "Hallucination", COMMON, 4, odds=2.0),
    "Each pack opened has a 1 in 2 chance of creating a Tarot.",
)


class Cartomancer(JokerKind):
    def selected(self, joker: Joker, state: State, selection: Selection) -> None:
        selection.tarots += 1


define(
    Cartomancer(142, "j_cartomancer", "Cartomancer", UNCOMMON, 6, locked=True),
    "Creates a Tarot as each blind is selected.",
)


class RiffRaff(JokerKind):
    def selected(self, joker: Joker, state: State, selection: Selection) -> None:
        room = state.joker_slots + selection.freed_slots - len(state.jokers) - selection.common_jokers
        selection.common_jokers += max(0, min(2, room))


define(
    RiffRaff(67, "j_riff_raff", "Riff-raff", COMMON, 6),
    "Creates two common jokers as each blind is selected.",
)


class Invisible(JokerKind):
    """`count` is the number of rounds that it has seen."""

    def round_ended(self, joker: Joker, state: State) -> None:
        joker.count += 1

    def sold(self, joker: Joker, state: State) -> None:
        others = [other for other in state.jokers if other is not joker]
        if joker.count >= 2 and others and len(state.jokers) <= state.joker_slots:
            twin = duplicate_joker(state, pick_joker(state, others, _INVISIBLE), True)
            if twin.kind is self:
                twin.count = 0


define(
    Invisible(
        137,
        "j_invisible",
        "Invisible Joker",
        RARE,
        8,
        counts="rounds",
        copyable=False,
        eternal=False,
        locked=True,
    ),
    "Sold after two rounds, leaves a duplicate of a random other joker.",
)


class Perkeo(JokerKind):
    def shop_left(self, state: State) -> None:
        if len(state.consumables):
            oldest_first = sorted(state.consumables, key=lambda item: item.id)
            original = oldest_first[state.pick(_PERKEO, len(state.consumables))]
            twin = new_consumable(state, original.kind)
            twin.extra_sell = original.extra_sell
            twin.edition = NEGATIVE
            gain_consumable(state, twin)


define(
    Perkeo(150, "j_perkeo", "Perkeo", LEGENDARY, 20),
    "On leaving the shop, makes a Negative duplicate of a random consumable held.",
)


class DietCola(JokerKind):
    def sold(self, joker: Joker, state: State) -> None:
        gain_tag(state, cast(TagKind, BY_KEY["tag_double"]))


define(DietCola(94, "j_diet_cola", "Diet Cola", UNCOMMON, 6, eternal=False), "Selling it gives a Double Tag.")
