"""Select, then commit: the action mask, and what each action does."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i16, i64, u8

from balatro_engine.actions import (
    BUY,
    CONSUMABLES,
    HAND,
    JOKERS,
    MOVE,
    NO_AREA,
    PACKS,
    PICK,
    SELL,
    SHELF,
    USE,
    VOUCHERS,
    Action,
    single_move,
)
from balatro_engine.core.cards import MAX_PLAYED, count_bits
from balatro_engine.core.items import Item
from balatro_engine.core.kinds import FROM_TRAY, ConsumableKind
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.state import GAME_OVER, SELECTING_HAND, State
from balatro_engine.encodings.slots_v0 import hand, items, position
from balatro_engine.encodings.slots_v0.layout import (
    ACTIONS,
    AREA_NAMES,
    AREA_ROWS,
    AREA_STARTS,
    AREAS,
    CLEAR_ACTION,
    CONSUMABLE_AREA,
    DISCARD_ACTION,
    FIRST_HAND_ACTION,
    FIRST_ITEM_ACTION,
    HAND_ACTIONS,
    HAND_ROWS,
    ITEM_ACTIONS,
    ITEM_ROWS,
    JOKER_AREA,
    MOVE_CARD,
    MOVE_ITEM,
    ON,
    PACK_CARD_AREA,
    PLAY_ACTION,
    RESTART_ACTION,
    SELECT,
    SHELF_AREA,
    TAKE,
    TRADE,
    VERBS,
    wipe,
)
from balatro_engine.encodings.slots_v0.preview import Preview
from balatro_engine.episodes.batch import Controls
from balatro_engine.game import Game, state_of
from balatro_engine.rules.legality import (
    area_size,
    buy_refusal,
    forced_mask,
    phase_of,
    pick_refusal,
    refusal,
    sell_refusal,
    use_refusal,
)

_NO_ROUND: Final = -1
_VERB_MOVES: Final = vec[Action]([Action(code) for code in VERBS])
# The engine's name for each area of the item table.
_PLACES: Final = vec[i64]([JOKERS, CONSUMABLES, SHELF, VOUCHERS, PACKS, NO_AREA])


@final
class Buffers:
    """The observations of a whole batch, which are updated in place."""

    def __init__(self, games: i64) -> None:
        self.state = vec[float]([0.0] * (games * position.STATE_WIDTH))
        self.context = vec[u8](bytes(games * position.CONTEXT_WIDTH))
        self.hand = vec[u8](bytes(games * HAND_ROWS * hand.WIDTH))
        self.items = vec[u8](bytes(games * ITEM_ROWS * items.WIDTH))
        self.item_ids = vec[i16]([0] * (games * ITEM_ROWS))
        self.action_mask = vec[u8](bytes(games * ACTIONS))


def _targets(item: Item) -> i64:
    kind = item.kind
    return kind.targets if isinstance(kind, ConsumableKind) else i64(0)


@final
class SlotControls(Controls):
    """Writes row `index` of `buffers`. A card is moved by lifting it, and then naming the place to put it."""

    def __init__(self, buffers: Buffers, index: i64, allow_restart: bool, max_free_moves: i64) -> None:
        self.buffers = buffers
        self.index = index
        self.allow_restart = allow_restart
        self.max_free_moves = max_free_moves
        self.free_moves = max_free_moves
        self.selected: i64 = 0
        self.lifted_place: i64 = NO_AREA
        self.lifted: i64 = 0

        self.state: State | None = None
        self.round: i64 = _NO_ROUND
        self.tags: i64 = 0
        self.forced: i64 = 0
        self.preview = Preview()
        self.counts = position.new_counts()
        # How many rows are filled, so that only they need wiping.
        self.hand_rows: i64 = 0
        self.area_rows = vec[i64]([0] * AREAS)

    def reset(self) -> None:
        self.free_moves = self.max_free_moves

    def look(self, game: Game) -> str:
        state = state_of(game)
        round = state.round if state.phase == SELECTING_HAND else i64(_NO_ROUND)
        same_round = state is self.state and round == self.round != _NO_ROUND and len(state.tags) == self.tags
        self.state, self.round, self.tags = state, round, len(state.tags)
        buffers, preview = self.buffers, self.preview
        self.selected = self.forced = forced_mask(state)
        self.lifted_place = NO_AREA
        self._wipe_mask()
        preview.see(state)
        if state.phase == SELECTING_HAND and len(state.hand):
            preview.find_best(state, self.forced)

        position.write_state(buffers.state, self.index * position.STATE_WIDTH, state, preview)
        context = self.index * position.CONTEXT_WIDTH
        if not same_round:
            position.write_run_context(buffers.context, context, state)
        position.write_round_context(buffers.context, context, state, preview.best_hand, self.counts)
        wipe(buffers.hand, self._hand_row(0), self.hand_rows * hand.WIDTH)
        self.hand_rows = min(i64(len(state.hand)), HAND_ROWS)
        hand.write_hand(buffers.hand, self._hand_row(0), preview, self.forced)
        overflow = self._write_items(state)
        self._write_choice(state)
        return _overflow(len(state.hand), "hand", HAND_ROWS) or overflow

    def allows(self, action: i64) -> bool:
        return 0 <= action < ACTIONS and self.buffers.action_mask[self.index * ACTIONS + action] != 0

    def press(self, action: i64) -> Action | None:
        state = self.state
        assert state is not None
        move: Action | None = None
        if action in (PLAY_ACTION, DISCARD_ACTION):
            move = Action(VERBS[action], NO_AREA, 0, self.selected)
        elif action < CLEAR_ACTION:
            move = _VERB_MOVES[action]
        elif action == CLEAR_ACTION:
            self.selected = self.forced
            self.free_moves -= 1
        elif action >= FIRST_ITEM_ACTION:
            action -= FIRST_ITEM_ACTION
            move = self._press_item(state, action // ITEM_ACTIONS, action % ITEM_ACTIONS)
        elif (action - FIRST_HAND_ACTION) % HAND_ACTIONS == SELECT:
            self.selected |= 1 << (action - FIRST_HAND_ACTION) // HAND_ACTIONS
        else:
            move = self._lift_or_drop(state, HAND, (action - FIRST_HAND_ACTION) // HAND_ACTIONS)
        if move is None:
            self._update_choice(state)
        elif move.code != MOVE:
            self.free_moves = self.max_free_moves
        return move

    def saved(self) -> list[int]:
        return [self.free_moves, self.selected, self.lifted_place, self.lifted]

    def resume(self, game: Game, saved: list[int]) -> None:
        self.look(game)
        self.free_moves, self.selected, self.lifted_place, self.lifted = saved
        self._update_choice(state_of(game))

    def _press_item(self, state: State, row: i64, verb: i64) -> Action | None:
        area: i64 = AREAS - 1
        while AREA_STARTS[area] > row:
            area -= 1
        index, place = row - AREA_STARTS[area], _PLACES[area]
        if verb == MOVE_ITEM:
            return self._lift_or_drop(state, place, index)
        if area < SHELF_AREA and verb == TRADE:
            return Action(SELL, place, index)
        if area in (CONSUMABLE_AREA, PACK_CARD_AREA):
            aim = self._aim(items.item_at(state, area, index))
            return Action(USE if area == CONSUMABLE_AREA else PICK, NO_AREA, index, aim)
        return Action(BUY, place, index, 0, verb == TRADE)

    def _lift_or_drop(self, state: State, place: i64, index: i64) -> Action | None:
        if self.lifted_place == place:
            return single_move(place, area_size(state, place), self.lifted, index)
        self.lifted_place, self.lifted = place, index
        self.free_moves -= 1
        return None

    def _aim(self, item: Item) -> i64:
        """An item that takes no cards ignores the selection."""
        return self.selected if _targets(item) else i64(0)

    def _hand_row(self, row: i64) -> i64:
        return (self.index * HAND_ROWS + row) * hand.WIDTH

    def _write_items(self, state: State) -> str:
        buffer, ids = self.buffers.items, self.buffers.item_ids
        overflow = ""
        for area in range(i64(AREAS)):
            size, filled = items.area_size(state, area), self.area_rows[area]
            if not size and not filled:
                continue
            first = self.index * ITEM_ROWS + AREA_STARTS[area]
            wipe(buffer, first * items.WIDTH, filled * items.WIDTH)
            for index in range(filled):
                ids[first + index] = 0
            self.area_rows[area] = min(size, AREA_ROWS[area])
            for index in range(self.area_rows[area]):
                ids[first + index] = i16(
                    items.write_item(buffer, (first + index) * items.WIDTH, state, area, index)
                )
            overflow = overflow or _overflow(size, AREA_NAMES[area], AREA_ROWS[area])
        return overflow

    def _update_choice(self, state: State) -> None:
        self._wipe_mask()
        if not self.selected:
            hand.write_selection(self.buffers.hand, self._hand_row(0), self.preview, 0, 0)
        self._write_choice(state)

    def _wipe_mask(self) -> None:
        mask, start = self.buffers.action_mask, self.index * ACTIONS
        wipe(mask, start, FIRST_HAND_ACTION + self.hand_rows * HAND_ACTIONS)
        for area in range(i64(AREAS)):
            if self.area_rows[area]:
                first = FIRST_ITEM_ACTION + AREA_STARTS[area] * ITEM_ACTIONS
                wipe(mask, start + first, self.area_rows[area] * ITEM_ACTIONS)

    def _write_choice(self, state: State) -> None:
        """All that changes while a move is being put together. The mask must be empty."""
        buffers, preview, selected = self.buffers, self.preview, self.selected
        points, hand_type, scoring = 0.0, i64(NO_HAND), i64(0)
        play = preview.play
        if selected and play is not None:
            points = preview.score_of(play, selected)
            hand_type, scoring = play.hand, play.scoring
        start = self.index * position.STATE_WIDTH
        position.write_selection_state(buffers.state, start, state, preview, selected, points)
        buffers.state[start + position.FREE_MOVES] = float(self.free_moves) / float(
            max(1, self.max_free_moves)
        )
        position.write_selection_context(buffers.context, self.index * position.CONTEXT_WIDTH, hand_type)
        if selected:
            hand.write_selection(buffers.hand, self._hand_row(0), preview, selected, scoring)

        if state.phase == GAME_OVER:
            return
        if self.allow_restart:
            self._allow(RESTART_ACTION)
        if self.lifted_place != NO_AREA:
            self._show_lifted()
            return
        self._allow_verbs(state)
        self._allow_selecting(state)
        for area in range(i64(AREAS)):
            for index in range(self.area_rows[area]):
                self._allow_item(state, area, index)
        if self.free_moves > 0:
            self._allow_moves(HAND)
            self._allow_moves(JOKERS)
            self._allow_moves(CONSUMABLES)

    def _allow(self, action: i64) -> None:
        self.buffers.action_mask[self.index * ACTIONS + action] = 1

    def _allow_verbs(self, state: State) -> None:
        if state.phase != SELECTING_HAND:
            for action in range(i64(RESTART_ACTION)):
                if phase_of(VERBS[action]) == state.phase and not refusal(state, _VERB_MOVES[action]):
                    self._allow(action)
        elif self.selected:
            self._allow(PLAY_ACTION)
            if state.discards_left > 0:
                self._allow(DISCARD_ACTION)
        if self.selected != self.forced and self.free_moves > 0:
            self._allow(CLEAR_ACTION)

    def _allow_selecting(self, state: State) -> None:
        most: i64 = MAX_PLAYED
        if state.phase != SELECTING_HAND:
            most = 0
            for item in state.pack_cards:
                most = max(most, _targets(item))
            for item in state.consumables:
                most = max(most, _targets(item))
        if count_bits(self.selected) < most:
            mask, first = self.buffers.action_mask, self.index * ACTIONS + FIRST_HAND_ACTION + SELECT
            for row in range(self.hand_rows):
                mask[first + row * HAND_ACTIONS] = u8(~self.selected >> row & 1)

    def _allow_item(self, state: State, area: i64, index: i64) -> None:
        item, place = items.item_at(state, area, index), _PLACES[area]
        if area < SHELF_AREA:
            take = area == CONSUMABLE_AREA and not use_refusal(state, item, self._aim(item), FROM_TRAY)
            trade = not sell_refusal(state, place, index)
        elif area == PACK_CARD_AREA:
            take, trade = not pick_refusal(state, index, self._aim(item)), False
        else:
            on_sale = state.phase == phase_of(BUY)
            take = on_sale and not buy_refusal(state, place, index, False)
            trade = on_sale and not buy_refusal(state, place, index, True)
        first = FIRST_ITEM_ACTION + (AREA_STARTS[area] + index) * ITEM_ACTIONS
        if take:
            self._allow(first + TAKE)
        if trade:
            self._allow(first + TRADE)

    def _allow_moves(self, place: i64) -> None:
        if place == HAND:
            first, stride, rows = i64(FIRST_HAND_ACTION + MOVE_CARD), i64(HAND_ACTIONS), self.hand_rows
        else:
            area: i64 = JOKER_AREA if place == JOKERS else CONSUMABLE_AREA
            first = FIRST_ITEM_ACTION + AREA_STARTS[area] * ITEM_ACTIONS + MOVE_ITEM
            stride, rows = ITEM_ACTIONS, self.area_rows[area]
        for row in range(rows if rows > 1 else i64(0)):
            if self.lifted_place == NO_AREA or row != self.lifted:
                self._allow(first + row * stride)

    def _show_lifted(self) -> None:
        self._allow_moves(self.lifted_place)
        if self.lifted_place == HAND:
            self.buffers.hand[self._hand_row(self.lifted) + hand.LIFTED] = ON
        else:
            row = AREA_STARTS[JOKER_AREA if self.lifted_place == JOKERS else CONSUMABLE_AREA] + self.lifted
            self.buffers.items[(self.index * ITEM_ROWS + row) * items.WIDTH + items.LIFTED] = ON


def _overflow(size: i64, name: str, rows: i64) -> str:
    return f"`{name}` holds {size} cards, and the observation has room for {rows}" if size > rows else ""
