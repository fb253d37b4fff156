"""The Small and Big Blinds, and the bosses."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import (
    CLUBS,
    DIAMONDS,
    HEARTS,
    SPADES,
    Card,
    count_bits,
    is_among,
    position_of,
)
from balatro_engine.core.items import Joker
from balatro_engine.core.kinds import (
    AFTER_DISCARD,
    AFTER_PLAY,
    ON_DEAL,
    ON_TOP,
    BlindKind,
    define,
)
from balatro_engine.core.poker import (
    NO_HAND,
)
from balatro_engine.core.rng import Stream, floor
from balatro_engine.core.state import SELECTING_HAND, State
from balatro_engine.rules.inventory import (
    disable_boss,
    pick_joker,
    refresh_row,
    revive_jokers,
)
from balatro_engine.rules.play import Play
from balatro_engine.rules.table import (
    draw,
    looks_like_face,
    looks_like_suit,
    pick_position,
    shuffled_order,
)

_HOOK: Final = Stream("hook")
_WHEEL: Final = Stream("wheel")
_ACORN: Final = Stream("aajk")
_HEART: Final = Stream("crimson_heart")
_BELL: Final = Stream("cerulean_bell")

define(BlindKind(1, "bl_small", "Small Blind", size=1.0, reward=3), "No special rule.")
define(BlindKind(2, "bl_big", "Big Blind", size=1.5, reward=4), "No special rule.")


class Huge(BlindKind):
    def undo(self, state: State) -> None:
        state.target /= self.size / 2.0


define(Huge(6, "bl_wall", "The Wall", min_ante=2, size=4.0), "Twice a boss's usual target.")
define(
    Huge(28, "bl_final_vessel", "Violet Vessel", showdown=True, size=6.0),
    "Three times a boss's usual target.",
)


class DebuffsSuit(BlindKind):
    def debuffs(self, state: State, card: Card) -> bool:
        return looks_like_suit(state, card, self.suit)


define(DebuffsSuit(9, "bl_club", "The Club", min_ante=1, suit=CLUBS), "Debuffs Clubs.")
define(DebuffsSuit(12, "bl_goad", "The Goad", min_ante=1, suit=SPADES), "Debuffs Spades.")
define(DebuffsSuit(14, "bl_window", "The Window", min_ante=1, suit=DIAMONDS), "Debuffs Diamonds.")
define(DebuffsSuit(22, "bl_head", "The Head", min_ante=1, suit=HEARTS), "Debuffs Hearts.")


class Plant(BlindKind):
    def debuffs(self, state: State, card: Card) -> bool:
        return looks_like_face(state, card)


define(Plant(18, "bl_plant", "The Plant", min_ante=4), "Debuffs face cards.")


class Pillar(BlindKind):
    def debuffs(self, state: State, card: Card) -> bool:
        return is_among(card.id, state.played_ids)


define(Pillar(20, "bl_pillar", "The Pillar", min_ante=1), "Debuffs the cards played earlier in this ante.")


class VerdantLeaf(BlindKind):
    def debuffs(self, state: State, card: Card) -> bool:
        return True

    def joker_sold(self, state: State) -> None:
        disable_boss(state)


define(
    VerdantLeaf(27, "bl_final_leaf", "Verdant Leaf", showdown=True),
    "Debuffs every card until you sell a joker.",
)


class House(BlindKind):
    def hides(self, state: State, card: Card, cause: i64) -> bool:
        return state.hands_used == 0 and state.discards_used == 0


define(House(5, "bl_house", "The House", min_ante=2), "Deals the opening hand face down.")


class Wheel(BlindKind):
    def hides(self, state: State, card: Card, cause: i64) -> bool:
        return state.chance(_WHEEL, 7.0)


define(
    Wheel(7, "bl_wheel", "The Wheel", min_ante=2), "Each card drawn has a 1 in 7 chance of staying face down."
)


class Fish(BlindKind):
    def hides(self, state: State, card: Card, cause: i64) -> bool:
        return cause == AFTER_PLAY


define(Fish(10, "bl_fish", "The Fish", min_ante=2), "Cards drawn after a play stay face down.")


class Mark(BlindKind):
    def hides(self, state: State, card: Card, cause: i64) -> bool:
        return looks_like_face(state, card)

    def could_hide(self, state: State, card: Card) -> bool:
        return looks_like_face(state, card)


define(Mark(25, "bl_mark", "The Mark", min_ante=2), "Face cards stay face down.")


class Hook(BlindKind):
    def takes_from_hand(self, state: State, held: i64) -> i64:
        taken: i64 = 0
        for _ in range(min(2, count_bits(held))):
            taken |= 1 << pick_position(state, held & ~taken, _HOOK)
        return taken


define(
    Hook(3, "bl_hook", "The Hook", min_ante=1), "Each play discards 2 random cards from those left in hand."
)


class Ox(BlindKind):
    def allows(self, play: Play) -> bool:
        if play.hand == play.state.ox_hand:
            play.money = 0
            play.boss_triggered = True
        return True


define(Ox(4, "bl_ox", "The Ox", min_ante=6), "Your most played hand type costs you all your money.")


class Tooth(BlindKind):
    def allows(self, play: Play) -> bool:
        play.money -= play.size()
        return True


define(Tooth(23, "bl_tooth", "The Tooth", min_ante=3), "Each card played costs $1.")


class Arm(BlindKind):
    def allows(self, play: Play) -> bool:
        if play.level > 1.0:
            play.level -= 1.0
            play.boss_triggered = True
        return True


define(Arm(8, "bl_arm", "The Arm", min_ante=2), "Each hand type played loses a level for good.")


class Psychic(BlindKind):
    def allows(self, play: Play) -> bool:
        return play.size() == 5


define(Psychic(11, "bl_psychic", "The Psychic", min_ante=1), "A play of fewer than 5 cards scores nothing.")


class Eye(BlindKind):
    def allows(self, play: Play) -> bool:
        return not play.state.round_hands >> play.hand & 1


define(Eye(16, "bl_eye", "The Eye", min_ante=3), "Each hand type scores only once.")


class Mouth(BlindKind):
    def allows(self, play: Play) -> bool:
        return play.state.first_hand == NO_HAND or play.state.first_hand == play.hand


define(Mouth(17, "bl_mouth", "The Mouth", min_ante=2), "Only the hand type played first scores.")


class Flint(BlindKind):
    def weaken(self, play: Play) -> None:
        play.chips = floor(play.chips * 0.5 + 0.5)
        play.mult = max(1.0, floor(play.mult * 0.5 + 0.5))
        play.boss_triggered = True


define(Flint(24, "bl_flint", "The Flint", min_ante=2), "Hands start from half their Chips and Mult.")


class Water(BlindKind):
    def begin(self, state: State) -> None:
        state.boss_took = state.discards_left
        state.discards_left = 0

    def undo(self, state: State) -> None:
        state.discards_left += state.boss_took


define(Water(13, "bl_water", "The Water", min_ante=2), "Takes all your discards.")


class Needle(BlindKind):
    def begin(self, state: State) -> None:
        state.boss_took = state.hands_left - 1
        state.hands_left = 1

    def undo(self, state: State) -> None:
        state.hands_left += state.boss_took


define(Needle(21, "bl_needle", "The Needle", min_ante=2, size=1.0), "Leaves you a single hand.")


class Manacle(BlindKind):
    def begin(self, state: State) -> None:
        state.round_hand_size -= 1

    def undo(self, state: State) -> None:
        state.round_hand_size += 1
        if state.phase == SELECTING_HAND:
            draw(state, 2, ON_TOP)  # The game draws once for the size and once more for the boss.


define(Manacle(15, "bl_manacle", "The Manacle", min_ante=1), "1 less hand size.")


class Serpent(BlindKind):
    def draw_count(self, usual: i64, cause: i64) -> i64:
        return 3 if cause == AFTER_PLAY or cause == AFTER_DISCARD else usual


define(Serpent(19, "bl_serpent", "The Serpent", min_ante=5), "Each play or discard draws exactly 3 cards.")


class AmberAcorn(BlindKind):
    def begin(self, state: State) -> None:
        for joker in state.jokers:
            joker.face_down = True

    def jokers_selected(self, state: State) -> None:
        if len(state.jokers) >= 2:
            jokers = sorted(state.jokers, key=lambda joker: joker.id)
            for _ in range(3):
                order = shuffled_order(state, len(jokers), _ACORN)
                state.jokers = vec[Joker]([jokers[slot] for slot in order])
            refresh_row(state)


define(
    AmberAcorn(26, "bl_final_acorn", "Amber Acorn", showdown=True),
    "Turns your jokers face down and shuffles them.",
)


class CrimsonHeart(BlindKind):
    def drawn(self, state: State, cause: i64) -> None:
        if cause != ON_DEAL and cause != AFTER_PLAY:
            return
        candidates = [joker for joker in state.jokers if not joker.debuff or len(state.jokers) == 1]
        revive_jokers(state)
        if candidates:
            pick_joker(state, candidates, _HEART).debuff = True
            refresh_row(state)


define(
    CrimsonHeart(29, "bl_final_heart", "Crimson Heart", showdown=True),
    "Debuffs another random joker for each hand.",
)


class CeruleanBell(BlindKind):
    def drawn(self, state: State, cause: i64) -> None:
        if position_of(state.hand, state.forced_id) < 0:
            state.forced_id = state.hand[pick_position(state, state.whole_hand(), _BELL)].id


define(
    CeruleanBell(30, "bl_final_bell", "Cerulean Bell", showdown=True),
    "One random card in hand is always selected.",
)
