"""Jokers whose bonus is a count of something that the player has or has done."""

from balatro_engine.core.cards import PLAIN, STEEL, STONE
from balatro_engine.core.items import Joker
from balatro_engine.core.joker_kind import COMMON, RARE, UNCOMMON, JokerKind
from balatro_engine.core.kinds import define
from balatro_engine.core.rng import floor
from balatro_engine.rules.play import Play
from balatro_engine.rules.prices import jokers_sell_value, sell_value


class Counting(JokerKind):
    """Gives its chips or mult for each thing counted, or ×(1 + `step` for each)."""

    def things(self, joker: Joker, play: Play) -> float:
        raise NotImplementedError

    def main(self, joker: Joker, play: Play) -> None:
        things = self.things(joker, play)
        if things > 0.0:
            play.chips += self.chips * things
            play.mult = (play.mult + self.mult * things) * (1.0 + self.step * things)


class Banner(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return float(play.state.discards_left)


define(Banner(22, "j_banner", "Banner", COMMON, 5, chips=30.0), "+30 Chips for each discard left.")


class Abstract(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return float(len(play.state.jokers))


define(Abstract(34, "j_abstract", "Abstract Joker", COMMON, 4, mult=3.0), "+3 Mult for each joker owned.")


class Stencil(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        empty = play.state.joker_slots
        for other in play.state.jokers:
            if other.kind is not self:
                empty -= 1
        return float(empty - 1)


define(
    Stencil(17, "j_stencil", "Joker Stencil", UNCOMMON, 8, step=1.0),
    "Multiplies Mult by the number of joker slots that are empty or hold a Stencil.",
)


class Swashbuckler(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return float(jokers_sell_value(play.state) - sell_value(play.state, joker))


define(
    Swashbuckler(110, "j_swashbuckler", "Swashbuckler", COMMON, 4, mult=1.0, locked=True),
    "+1 Mult for each $1 that the other jokers would sell for.",
)


class Supernova(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return float(play.state.plays[play.hand] + 1)


define(
    Supernova(43, "j_supernova", "Supernova", COMMON, 5, mult=1.0),
    "+1 Mult for each time that this hand type has been played in the run.",
)


class BlueJoker(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return float(play.state.pile_size)


define(
    BlueJoker(53, "j_blue_joker", "Blue Joker", COMMON, 5, chips=2.0),
    "+2 Chips for each card in the draw pile.",
)


class Erosion(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        state = play.state
        just_made = len(play.cards) - len(state.hand)
        return float(state.starting_deck_size - len(state.deck) - just_made)


define(
    Erosion(81, "j_erosion", "Erosion", UNCOMMON, 6, mult=4.0),
    "+4 Mult for each card that the deck has lost since the start.",
)


class PerEnhanced(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return float(play.state.census.enhanced[self.needs])


define(
    PerEnhanced(32, "j_steel_joker", "Steel Joker", UNCOMMON, 7, step=0.2, needs=STEEL),
    "×1 Mult, and 0.2 more for each Steel card in the deck.",
)
define(
    PerEnhanced(89, "j_stone", "Stone Joker", UNCOMMON, 6, chips=25.0, needs=STONE),
    "+25 Chips for each Stone card in the deck.",
)


class DriversLicense(JokerKind):
    def main(self, joker: Joker, play: Play) -> None:
        if len(play.state.deck) - play.state.census.enhanced[PLAIN] >= 16:
            play.mult *= self.xmult


define(
    DriversLicense(141, "j_drivers_license", "Driver's License", RARE, 7, xmult=3.0, locked=True),
    "×3 Mult once the deck has 16 enhanced cards.",
)


class FortuneTeller(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return float(play.state.tarots_used)


define(
    FortuneTeller(86, "j_fortune_teller", "Fortune Teller", COMMON, 6, mult=1.0),
    "+1 Mult for each Tarot used in the run.",
)


class Throwback(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return float(play.state.skips)


define(
    Throwback(114, "j_throwback", "Throwback", UNCOMMON, 6, step=0.25, locked=True),
    "×1 Mult, and 0.25 more for each blind skipped in the run.",
)


class Bull(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return play.wealth()


define(Bull(93, "j_bull", "Bull", UNCOMMON, 6, chips=2.0), "+2 Chips for each $1 held.")


class Bootstraps(Counting):
    def things(self, joker: Joker, play: Play) -> float:
        return floor(max(0.0, play.wealth()) / 5.0)


define(
    Bootstraps(145, "j_bootstraps", "Bootstraps", UNCOMMON, 7, mult=2.0, locked=True),
    "+2 Mult for each $5 held.",
)


class Baseball(JokerKind):
    def beside(self, play: Play, other: Joker) -> None:
        if other.rules.rarity == UNCOMMON:
            play.mult *= self.xmult


define(Baseball(92, "j_baseball", "Baseball Card", RARE, 8, xmult=1.5), "×1.5 Mult for each uncommon joker.")
