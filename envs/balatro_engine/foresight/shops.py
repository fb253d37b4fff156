"""Searches a visit to the shop, knowing what each pack holds and what each reroll brings."""

from typing import Final, final

from mypy_extensions import i64

from balatro_engine.actions import (
    BUY,
    CONSUMABLES,
    JOKERS,
    NO_AREA,
    PACKS,
    PICK,
    REROLL,
    SELL,
    SHELF,
    SKIP_PACK,
    USE,
    VOUCHERS,
    Action,
)
from balatro_engine.content.tarots import CreatesJoker
from balatro_engine.core.items import Item, Joker
from balatro_engine.core.kinds import PLANET, ConsumableKind
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.state import IN_PACK, SHOP
from balatro_engine.foresight.guide import Guide
from balatro_engine.foresight.line import Line, best_lines
from balatro_engine.foresight.shop_judge import ShopJudge, has_perkeo

_MOST_REROLLS: Final = 20
_SWAPS: Final = 2
# A purchase that loses no more than this may still lead to a better one.
_SLACK: Final = 0.03
# Rerolling stops once it has cost this much more than the best that the shop has given.
_REROLL_PATIENCE: Final = 1.2


@final
class ShopSearch:
    """For the lines that follow from `start`. `breadth` is how many it carries on with after each step."""

    def __init__(self, guide: Guide, start: Line, breadth: i64) -> None:
        self.judge = ShopJudge(guide, start.state)
        self.breadth = breadth
        self.start = start
        start.value = self.judge.value(start, NO_HAND)
        self.sale_gains: dict[int, float] = {}  # By joker id, from the first time that it was tried.

    def exits(self) -> list[Line]:
        """Ways to get from the start, in a shop or a tag's pack, to where the next blind can be chosen."""
        arrivals = self._through_packs(self.with_tray_used(self.start))
        if arrivals[0].state.phase != SHOP:
            return arrivals
        exits: list[Line] = []
        best = -1e300
        for rerolls in range(_MOST_REROLLS + 1):
            lines = self._shop_until_done(arrivals, rerolls == 0)
            exits += lines
            leaders = best_lines(lines, self.breadth)
            best = max(best, leaders[0].value)
            # The best lines may have spent what a later find would cost, so the richest goes on too.
            richest = leaders[0]
            for line in lines:
                if line.state.money > richest.state.money and len(line.state.jokers) >= len(
                    arrivals[0].state.jokers
                ):
                    richest = line
            arrivals = []
            for line in leaders if richest in leaders else [*leaders, richest]:
                if line.value > best - _REROLL_PATIENCE or line is richest:
                    arrivals += self._tried(line, [Action(REROLL)], NO_HAND)
            if not arrivals:
                break
        return exits

    def with_tray_used(self, line: Line) -> Line:
        """Uses each held consumable that is worth more used than held."""
        index: i64 = 0
        kept: set[str] = set()
        while index < len(line.state.consumables):
            item = line.state.consumables[index]
            is_kept = item.kind.key in kept
            used = [] if is_kept else best_lines(self._takings(line, USE, NO_AREA, index, item), 1)
            if used and used[0].value > line.value:
                line = used[0]
            else:
                kept.add(item.kind.key)
                index += 1
        return line

    def _shop_until_done(self, arrivals: list[Line], whole_shop: bool) -> list[Line]:
        """Every line tried without a reroll. After one, only the shelf is new."""
        lines = list(arrivals)
        frontier = arrivals
        while frontier:
            gains: list[Line] = []
            for line in frontier:
                for option in self._options(line, whole_shop):
                    lines.append(option)
                    if option.value > line.value - _SLACK:
                        gains.append(option)
            frontier = best_lines(gains, self.breadth)
        return lines

    def _options(self, line: Line, whole_shop: bool) -> list[Line]:
        state = line.state
        options: list[Line] = []
        for index in range(len(state.shop)):
            item = state.shop[index]
            options += self._takings(line, BUY, SHELF, index, item)
            hoards = item.kind.group == PLANET and (has_perkeo(state) or state.planet_xmult > 1.0)
            if hoards or (isinstance(item.kind, ConsumableKind) and line.wishes_for(item)):
                options += self._tried(line, [Action(BUY, SHELF, index)], NO_HAND)
        if whole_shop:
            for index in range(len(state.vouchers)):
                options += self._tried(line, [Action(BUY, VOUCHERS, index)], NO_HAND)
            for index in range(len(state.packs)):
                purchase = Action(BUY, PACKS, index)
                if line.allows(purchase):
                    opened = line.then(purchase)
                    opened.value = self.judge.value(opened, NO_HAND)
                    options += self._through_packs(self.with_tray_used(opened))
            for sale in self._weakest_jokers(line)[:1]:
                options += self._tried(line, [sale], NO_HAND)
            for index in {item.kind.key: slot for slot, item in enumerate(state.consumables)}.values():
                options += self._tried(line, [Action(SELL, CONSUMABLES, index)], NO_HAND)
        return options

    def _through_packs(self, line: Line) -> list[Line]:
        if line.state.phase != IN_PACK:
            return [line]
        picks = self._tried(line, [Action(SKIP_PACK)], NO_HAND)
        for index in range(len(line.state.pack_cards)):
            picks += self._takings(line, PICK, NO_AREA, index, line.state.pack_cards[index])
        closed = [pick for pick in picks if pick.state.phase != IN_PACK]
        for pick in best_lines([pick for pick in picks if pick.state.phase == IN_PACK], 1):
            closed += self._through_packs(pick)
        return best_lines(closed, self.breadth + 1)

    def _takings(self, line: Line, code: i64, place: i64, index: i64, item: Item) -> list[Line]:
        """The ways to buy, pick or use an item."""
        kind = item.kind
        move = Action(code, place, index)
        goal = item.rules.hand if isinstance(item, Joker) else NO_HAND
        if isinstance(kind, ConsumableKind):
            goal = kind.hand
            if kind.targets and code != BUY:
                aimed = self.judge.aim(line.state, code, index, item) if len(line.state.hand) else []
                if not aimed and code == PICK and line.wishes_for(item):
                    aimed = [Action(PICK, NO_AREA, index, (1 << kind.min_targets) - 1)]
                return self._tried(line, aimed, goal) if aimed else []
            if not kind.targets and code == BUY:
                move = Action(code, place, index, 0, True)
        if line.allows(move):
            return [self._with_creations_used(taking, line) for taking in self._tried(line, [move], goal)]
        swaps: list[Line] = []
        if isinstance(item, Joker) or isinstance(kind, CreatesJoker):
            for sale in self._weakest_jokers(line)[:_SWAPS]:
                swaps += self._tried(line, [sale, move], goal)
        return swaps

    def _with_creations_used(self, line: Line, before: Line) -> Line:
        for item in line.state.consumables:
            if item.id >= before.state.next_id:
                return self.with_tray_used(line)
        return line

    def _weakest_jokers(self, line: Line) -> list[Action]:
        """The sales that can be made, the least missed first."""
        sales: list[tuple[float, int]] = []
        for slot, joker in enumerate(line.state.jokers):
            if not joker.eternal:
                if joker.id not in self.sale_gains:
                    sold = line.then(Action(SELL, JOKERS, slot))
                    self.sale_gains[joker.id] = self.judge.value(sold, NO_HAND) - line.value
                sales.append((-self.sale_gains[joker.id], slot))
        return [Action(SELL, JOKERS, slot) for _, slot in sorted(sales)]

    def _tried(self, line: Line, moves: list[Action], goal: i64) -> list[Line]:
        """The valued line after `moves`, or nothing if one of them is illegal."""
        after = line.fork()
        for move in moves:
            if not after.allows(move):
                return []
            after.make(move)
        after.value = self.judge.value(after, goal)
        return [after]
