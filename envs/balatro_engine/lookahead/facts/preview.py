"""What a play would score, with every chance at its expected value and nothing changed."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import MAX_PLAYED, Card, first_position
from balatro_engine.core.poker import classify
from balatro_engine.core.state import State
from balatro_engine.rules.legality import selections
from balatro_engine.rules.play import Play
from balatro_engine.rules.scoring import close_hand, open_hand, score, score_card, score_held_card

_PLAYS_BY_SIZE: Final[dict[int, list[vec[i64]]]] = {}
# What one card does, as numbers: chips and dollars added, then mult becomes mult * scale + shift.
_CHIPS: Final = 0
_EARNED: Final = 1
_SCALE: Final = 2
_SHIFT: Final = 3
_HELD: Final = 4
_STRIDE: Final = 8


def all_plays(hand_size: i64) -> vec[i64]:
    """Every playable set of positions, smaller sets first."""
    if hand_size not in _PLAYS_BY_SIZE:
        _PLAYS_BY_SIZE[hand_size] = [vec[i64](selections(hand_size, MAX_PLAYED))]
    return _PLAYS_BY_SIZE[hand_size][0]


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Previewer:
    """Previews plays for a state, whose jokers must stay as they are. `play` describes the latest one."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.play = Play(state, True)
        self.stored = vec[float](capacity=len(state.row.growing))
        for slot in state.row.growing:
            self.stored = append(self.stored, state.jokers[slot].value)
        # Optional: what a unit of each growing joker's value is worth. `growth` then prices the latest play.
        self.growth_worth = vec[float]()
        self.growth = 0.0
        self.cards = vec[Card]()
        self.effects = vec[float]()
        self.held_matter = False

    def score(self, cards: vec[Card], played: i64) -> float:
        return self.score_as(cards, played, classify(cards, played, self.state.row.bent))

    def score_as(self, cards: vec[Card], played: i64, classified: tuple[i64, i64, i64]) -> float:
        self.play.begin_as(cards, played, classified)
        points = score(self.play)
        if len(self.stored):
            self.restore()
        return points

    def restore(self) -> None:
        """Takes back what the jokers have grown by."""
        self.growth = 0.0
        index: i64 = 0
        for slot in self.state.row.growing:
            joker = self.state.jokers[slot]
            if joker.value != self.stored[index]:
                if len(self.growth_worth):
                    self.growth += (joker.value - self.stored[index]) * self.growth_worth[index]
                joker.value = self.stored[index]
            index += 1

    def card_effect(self, cards: vec[Card], position: i64, held: bool) -> tuple[float, float, float, float]:
        """Chips, dollars, scale and shift for this card, as if it alone were scored or held."""
        play = self.play
        play.cards = cards
        play.scoring = play.held = 1 << position
        play.chips = play.earned = play.mult = 0.0
        self._trigger(position, held)
        chips, earned, shift = play.chips, play.earned, play.mult
        play.cards = cards
        play.mult = 1.0
        self._trigger(position, held)
        self.restore()
        return chips, earned, play.mult - shift, shift

    def _trigger(self, position: i64, held: bool) -> None:
        if held:
            score_held_card(self.play, position)
        else:
            score_card(self.play, position)

    def study(self, cards: vec[Card]) -> None:
        """Prepares `quick_score` for many plays from one hand, by scoring each card just once."""
        self.cards = cards
        self.held_matter = False
        self.effects = vec[float](capacity=_STRIDE * len(cards))
        if self.state.row.cards_interact:
            return
        for position in range(len(cards)):
            self._keep(self.card_effect(cards, position, False))
            effect = self.card_effect(cards, position, True)
            self._keep(effect)
            self.held_matter = self.held_matter or effect[1] != 0.0 or effect[2] != 1.0 or effect[3] != 0.0

    def _keep(self, effect: tuple[float, float, float, float]) -> None:
        self.effects = append(
            append(append(append(self.effects, effect[0]), effect[1]), effect[2]), effect[3]
        )

    def quick_score(self, played: i64) -> float:
        """As `score` for the studied hand, but for rounding in the last place and Matador's pay."""
        if self.state.row.cards_interact:
            return self.score(self.cards, played)
        play = self.play
        play.begin(self.cards, played)
        points = 0.0
        if open_hand(play):
            self._apply(play.scoring, 0)
            if self.held_matter:
                self._apply(play.held, _HELD)
            points = close_hand(play)
        if len(self.stored):
            self.restore()
        return points

    def _apply(self, positions: i64, start: i64) -> None:
        play, effects = self.play, self.effects
        while positions:
            at = start + _STRIDE * first_position(positions)
            play.chips += effects[at + _CHIPS]
            play.earned += effects[at + _EARNED]
            play.mult = play.mult * effects[at + _SCALE] + effects[at + _SHIFT]
            positions &= positions - 1
