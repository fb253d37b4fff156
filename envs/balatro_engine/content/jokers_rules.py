"""Jokers that bend the rules, or copy other jokers."""

from mypy_extensions import i64

from balatro_engine.core.items import Joker
from balatro_engine.core.joker_kind import COMMON, LEGENDARY, RARE, UNCOMMON, JokerKind
from balatro_engine.core.kinds import define
from balatro_engine.core.poker import (
    ALL_FACES,
    ALL_SCORE,
    DUPLICATES,
    FOUR_FINGERS,
    SHORTCUT,
    SMEARED,
    classify,
)
from balatro_engine.core.state import BOSS, State
from balatro_engine.rules.discarding import Discard
from balatro_engine.rules.inventory import disable_boss
from balatro_engine.rules.rounds import Selection, target_met

define(
    JokerKind(18, "j_four_fingers", "Four Fingers", UNCOMMON, 7, bends=FOUR_FINGERS, copyable=False),
    "Four cards are enough for a Flush or a Straight.",
)
define(
    JokerKind(37, "j_pareidolia", "Pareidolia", UNCOMMON, 5, bends=ALL_FACES, copyable=False),
    "Every card counts as a face card.",
)
define(
    JokerKind(52, "j_splash", "Splash", COMMON, 3, bends=ALL_SCORE, copyable=False), "All cards played score."
)
define(
    JokerKind(69, "j_shortcut", "Shortcut", UNCOMMON, 7, bends=SHORTCUT, copyable=False),
    "A Straight may miss one rank at each step.",
)
define(
    JokerKind(113, "j_smeared", "Smeared Joker", UNCOMMON, 7, bends=SMEARED, copyable=False, locked=True),
    "The two suits of each colour count as one.",
)
define(
    JokerKind(121, "j_ring_master", "Showman", UNCOMMON, 5, bends=DUPLICATES, copyable=False, locked=True),
    "Jokers and consumables can turn up while one like them exists.",
)
define(
    JokerKind(126, "j_oops", "Oops! All 6s", UNCOMMON, 4, luck=2.0, copyable=False, locked=True),
    "Doubles every stated chance, good or bad.",
)
define(JokerKind(87, "j_juggler", "Juggler", COMMON, 4, hand_size=1, copyable=False), "+1 hand size.")
define(JokerKind(88, "j_drunkard", "Drunkard", COMMON, 4, discards=1, copyable=False), "+1 discard a round.")
define(
    JokerKind(
        111, "j_troubadour", "Troubadour", UNCOMMON, 6, hand_size=2, hands=-1, copyable=False, locked=True
    ),
    "+2 hand size, for one hand fewer a round.",
)
define(
    JokerKind(
        125, "j_merry_andy", "Merry Andy", UNCOMMON, 7, discards=3, hand_size=-1, copyable=False, locked=True
    ),
    "+3 discards a round, for 1 less hand size.",
)


class Blueprint(JokerKind):
    def copies(self, slot: i64) -> i64:
        return slot + 1


define(Blueprint(123, "j_blueprint", "Blueprint", RARE, 10, locked=True), "Acts as the joker to its right.")


class Brainstorm(JokerKind):
    def copies(self, slot: i64) -> i64:
        return 0


define(Brainstorm(138, "j_brainstorm", "Brainstorm", RARE, 10, locked=True), "Acts as the leftmost joker.")


class Burglar(JokerKind):
    def selected(self, joker: Joker, state: State, selection: Selection) -> None:
        state.discards_left = 0
        state.hands_left += 3


define(
    Burglar(47, "j_burglar", "Burglar", UNCOMMON, 6), "Trades all of each round's discards for 3 more hands."
)


class Burnt(JokerKind):
    def discarding(self, state: State, discard: Discard) -> None:
        if state.discards_used == 0 and not discard.forced:
            state.level_up(classify(discard.cards, (1 << len(discard.cards)) - 1, state.row.bent)[0], 1)


define(
    Burnt(144, "j_burnt", "Burnt Joker", RARE, 8, locked=True),
    "The hand type of each round's first discard gains a level.",
)


class MrBones(JokerKind):
    def round_ended(self, joker: Joker, state: State) -> None:
        if not state.saved and not target_met(state) and state.chips / state.target >= 0.25:
            state.saved = joker.doomed = True


define(
    MrBones(107, "j_mr_bones", "Mr. Bones", UNCOMMON, 5, copyable=False, eternal=False, locked=True),
    "Dies in your place if a lost round reached a quarter of the target.",
)


class Luchador(JokerKind):
    def sold(self, joker: Joker, state: State) -> None:
        disable_boss(state)


define(
    Luchador(77, "j_luchador", "Luchador", UNCOMMON, 5, eternal=False),
    "Selling it disables the boss being played.",
)


class Chicot(JokerKind):
    def arrived(self, state: State) -> None:
        disable_boss(state)

    def selected(self, joker: Joker, state: State, selection: Selection) -> None:
        if state.blind == BOSS:
            selection.boss_disablings += 1


define(Chicot(149, "j_chicot", "Chicot", LEGENDARY, 20, copyable=False), "Disables every boss.")
