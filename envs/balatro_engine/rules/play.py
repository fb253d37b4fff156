"""A hand being scored: what joker and boss hooks read and add to."""

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import EDITION_KEYS, MAX_HAND, POLYCHROME, Card, cards_with, count_bits
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.poker import HIGH_CARD, classify
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State
from balatro_engine.rules.inventory import create_consumable
from balatro_engine.rules.pools import Source
from balatro_engine.rules.table import announce_new_card

Event = dict[str, Any]
_NOT_A_CARD: Final = -1


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Play:
    """While it is scored the state still stands as before the play: this hand is not yet counted or paid for.

    A preview rolls nothing and creates nothing; every chance counts at its expected value.
    """

    def __init__(self, state: State, preview: bool) -> None:
        self.state = state
        self.preview = preview
        self.log: list[Event] | None = None
        # The hand as it stands, and sets of positions in it.
        self.cards = state.hand
        self.played: i64 = 0
        self.scoring: i64 = 0
        self.held: i64 = 0
        self.position: i64 = _NOT_A_CARD  # The card now scoring or held.
        self.hand: i64 = HIGH_CARD
        self.contained: i64 = 0
        self.level = 1.0
        self.chips = 0.0
        self.mult = 0.0
        self.money: i64 = 0  # Held, after the boss's cut.
        self.earned = 0.0  # Pending until the hand is over.
        self.lucky_hit = 0.0
        self.boss_triggered = False
        self.rejected = False

    def begin(self, cards: vec[Card], played: i64) -> None:
        self.begin_as(cards, played, classify(cards, played, self.state.row.bent))

    def begin_as(self, cards: vec[Card], played: i64, classified: tuple[i64, i64, i64]) -> None:
        state = self.state
        size: i64 = len(cards)
        self.cards = cards
        self.played = played
        self.held = ((1 << size) - 1) & ~played
        self.hand, self.contained, self.scoring = classified
        self.level = float(state.levels[self.hand])
        self.money = state.money
        self.chips = self.mult = self.earned = 0.0
        self.boss_triggered = self.rejected = False

    def size(self) -> i64:
        return count_bits(self.played)

    def contains(self, hand: i64) -> bool:
        return self.contained >> hand & 1 != 0

    def is_first_hand(self) -> bool:
        return self.state.hands_used == 0

    def is_last_hand(self) -> bool:
        return self.state.hands_left == 1

    def wealth(self) -> float:
        return float(self.money) + self.earned

    def luck(self, stream: Stream, odds: float) -> float:
        """1 or 0 for a chance of 1 in `odds`; in a preview, its probability."""
        if self.preview:
            return min(1.0, self.state.row.luck / odds)
        return 1.0 if self.state.chance(stream, odds) else 0.0

    def create(self, group: i64, source: Source) -> None:
        if not self.preview:
            create_consumable(self.state, group, source)

    def change(self, position: i64, card: Card) -> None:
        cards = self.cards[:]
        cards[position] = card
        self.cards = cards

    def enhance(self, position: i64, enhancement: i64) -> None:
        card = self.cards[position].changed(enhancement=enhancement)
        self.change(position, card.flagged(self.state.active_boss.debuffs(self.state, card), card.face_down))

    def add_copy_to_hand(self, card: Card) -> None:
        size: i64 = len(self.cards)
        if size < MAX_HAND:
            id = self.state.next_id if self.preview else self.state.new_id()
            self.cards = cards_with(self.cards, card.copied(id, card.suit, card.debuff, False))
            self.held |= 1 << size
            announce_new_card(self.state)

    def note(self, stage: str, source: str, index: i64, multiplies: bool = False, edition: i64 = 0) -> None:
        """Logs the running totals, if `source` or its `edition` has changed them."""
        log = self.log
        if log is None:
            return
        totals = {"chips": self.chips, "mult": self.mult, "earned": self.earned}
        if stage == "hand" or any(log[-1][name] != value for name, value in totals.items()):
            event: Event = {"stage": stage, "source": source, **totals}
            if index >= 0:
                event["joker"] = index
            if stage in ("scored", "held"):
                event["card"] = self.position
            if edition:
                event["edition"] = EDITION_KEYS[edition]
            if (multiplies or edition == POLYCHROME) and log[-1]["mult"] not in (0.0, self.mult):
                event["xmult"] = round(self.mult / log[-1]["mult"], 9)
            log.append(event)


def multiplies(kind: JokerKind) -> bool:
    """Whether it multiplies the mult. No joker both adds to it and multiplies it."""
    return kind.xmult != 1.0 or kind.stores_xmult or (kind.step != 0.0 and not kind.stores)
