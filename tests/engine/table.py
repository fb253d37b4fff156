"""Sets out small scenarios, and keeps track of which items the tests reach through `step`."""

import functools
import json
import math
import re

import pytest

from balatro_engine import Game, IllegalAction
from balatro_engine.game import state_of
from tests.engine.luck import ENHANCEMENTS, SEED

COVERED = set()
_met = set()
_COUNTERS = {"chips", "mult", "xmult", "dollars", "hands", "hand_size", "remaining", "rounds"}
_FLAGS = {"down": "face_down", "played": "played_this_ante", "debuff": "debuff"}


def card(text):
    """`SK` is the King of Spades, and `SK:glass:foil:Red` has an enhancement, an edition and a seal."""
    face, *extras = text.split(":")
    spelled = {"key": f"{face[0]}_{face[1]}"}
    for extra in extras:
        if extra in _FLAGS:
            spelled[_FLAGS[extra]] = True
        elif f"m_{extra}" in ENHANCEMENTS:
            spelled["enhancement"] = f"m_{extra}"
        else:
            spelled["seal" if extra.istitle() else "edition"] = extra
    return spelled


def cards(text):
    return [card(word) for word in text.split()]


def item(key, **fields):
    """A joker or consumable. Counters go in by their own names: `item("j_runner", chips=30)`."""
    counters = {name: fields.pop(name) for name in _COUNTERS & set(fields)}
    return {"key": key, **fields, **({"counters": counters} if counters else {})}


def keys_of(things):
    return [thing["key"] for thing in things]


class Table:
    """A game whose view's fields, hidden ones revealed, read as attributes."""

    def __init__(self, game, chosen=0):
        self.game = game
        self.chosen = list(range(chosen))
        self._look()

    def _look(self):
        self.view = self.game.view(reveal=True)

    def __getattr__(self, field):
        return self.view[field]

    def _note_items(self):
        _met.update(re.findall(r'"(\w+)"', json.dumps(self.view | {"bosses_drawn": None})))
        _met.update((f"stake_{self.stake}", f"bl_{self.blind.lower()}"))

    def do(self, kind, **arguments):
        """Makes a move twice over, with and without a log, since the two take different paths."""
        self._note_items()
        action, twin = {"type": kind, **arguments}, self.game.clone()
        self.log = []
        self.game.step(action)
        twin.step(action, self.log)
        assert twin.to_bytes() == self.game.to_bytes()
        self._look()
        self._note_items()
        return self

    def refuses(self, reason, kind, **arguments):
        with pytest.raises(IllegalAction, match=reason):
            self.game.step({"type": kind, **arguments})
        assert self.game.view(reveal=True) == self.view

    def play(self, *positions):
        """Returns the hand's final chips and mult."""
        self.do("play", cards=list(positions) or self.chosen)
        chips, mult = self.log[-1]["chips"], self.log[-1]["mult"]
        assert self.last_hand["score"] == math.floor(float(chips) * float(mult))
        return chips, mult

    def played(self, *positions):
        self.play(*positions)
        return self

    def discard(self, *positions):
        return self.do("discard", cards=list(positions) or self.chosen)

    def use(self, *positions, index=0):
        return self.do("use", index=index, cards=list(positions))

    def pick(self, index=0, *positions):
        return self.do("pick", index=index, cards=list(positions))

    def buy(self, area="shop", index=0, **arguments):
        return self.do("buy", area=area, index=index, **arguments)

    def sell(self, index=0, area="joker"):
        return self.do("sell", area=area, index=index)

    def select(self):
        return self.do("select_blind")

    def keys(self, field):
        return keys_of(self.view[field])

    def counter(self, slot=0):
        return next(iter(self.jokers[slot]["counters"].values()))

    def flags(self, name, field="hand"):
        return [thing.get(name, False) for thing in self.view[field]]

    def owned_cards(self):
        return self.hand + self.draw_pile + self.discard_pile

    def by_age(self, field="hand"):
        """Keys by rising id, which is the order that shuffles and picks start from and no view shows."""
        cards = getattr(state_of(self.game), field)
        return [card.key() for card in sorted(cards, key=lambda card: card.id)]


def _table(jokers, view, chosen=0):
    seed = view.pop("seed", SEED)
    return Table(Game.from_view({"money": 0, "jokers": list(jokers), **view}, seed), chosen)


def deal(hand, *jokers, **view):
    """A round that no play ends. In `SK HK | D2`, the cards before the bar are the ones to act on."""
    chosen, _, held = hand.partition("|")
    view = {"hand": cards(f"{chosen} {held}"), "target": 1e300, "blind": "Small", **view}
    return _table(jokers, view, len(chosen.split()))


def against(boss, hand, *jokers, **view):
    return deal(hand, *jokers, blind="Boss", boss=boss, **view)


def won(*jokers, hand="S2", **view):
    """A Small Blind just beaten with the last hand, so that it pays $3 and nothing else."""
    return deal(hand, *jokers, **{"target": 1, "hands_left": 1, **view}).played()


def choosing(*jokers, **view):
    return _table(jokers, {"phase": "blind_select", **view})


def facing(boss, *jokers, **view):
    """A boss's round from its start."""
    return choosing(*jokers, blind="Boss", boss=boss, **view).select()


def shopping(*jokers, **view):
    return _table(jokers, {"phase": "shop", "blind": "Big", **view})


def new_shop(*jokers, **view):
    return _table(jokers, {"phase": "round_eval", "shop_seen": True, **view}).do("cash_out")


def opened(pack, *jokers, **view):
    return shopping(*jokers, packs=[{"key": pack, "free": True}], **view).buy("pack")


def _reaching(test, wanted):
    @functools.wraps(test)
    def checked(**arguments):
        _met.clear()
        test(**arguments)
        missed = set(wanted(arguments)) - _met
        assert not missed, f"no step of this test met {missed}"

    return checked


def covers(*keys):
    """Counts the test as these items' own. It fails unless it steps a game that has them."""
    COVERED.update(keys)
    return lambda test: _reaching(test, lambda _: keys)


def covers_each(names, rows):
    """`parametrize`, where the first column, `key`, is the item that a row covers."""
    keys = [row if isinstance(row, str) else row[0] for row in rows]
    COVERED.update(keys)
    parametrize = pytest.mark.parametrize(names, rows, ids=keys)
    return lambda test: parametrize(_reaching(test, lambda arguments: [arguments["key"]]))
