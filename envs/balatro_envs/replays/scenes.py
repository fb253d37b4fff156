"""A run as the viewer shows it: one scene for each position, with the move made from it explained.

Positions come from the file, so a replay from another engine version still shows. The engine adds the steps
of each score, where it agrees with the file.
"""

import base64
import gzip
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from balatro_engine import Action, Game
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import BY_KEY
from balatro_engine.episodes.playthrough import Playthrough
from balatro_envs.replays.earnings import blinds_on_offer, payout_parts
from balatro_envs.replays.format import RecordingHeader, ReplayHeader, Run, Score, Step
from balatro_envs.replays.record import result_of
from balatro_envs.replays.verify import compare_result, compare_step, start_of
from balatro_envs.replays.words import (
    DOES_NOT_FIT,
    MISFITS,
    State,
    is_won,
    move_in_words,
    moves_in_words,
    stake_name,
)

Json = dict[str, Any]
Log = list[dict[str, Any]]

_ABOUT = {"goal", "agent", "origin", "foresight", "rewound", "edited", "depends_on_hand_order"}
PLAIN_SCENES = 2000  # A story holds any later ones compressed.


class _Card(BaseModel):
    key: str | None = None
    face_down: bool | None = None
    enhancement: str | None = None
    edition: str | None = None
    seal: str | None = None
    bonus_chips: Score | None = None
    played_this_ante: bool | None = None
    debuff: bool | None = None
    eternal: bool | None = None
    rental: bool | None = None
    perishable: int | None = None
    counters: dict[str, Score] | None = None
    target: str | None = None
    cost: int | None = None
    sell: int | None = None


class _Hand(BaseModel):
    type: str
    score: Score


class _DrawnView(BaseModel):
    """The fields of a view that are drawn. A recording may lack any of them."""

    phase: str | None = None
    won: bool | None = None
    ante: int | None = None
    round: int | None = None
    money: int | None = None
    blind: str | None = None
    boss: str | None = None
    boss_disabled: bool | None = None
    boss_rerolled: bool | None = None
    orbital_hands: list[str | None] = []
    skip_tags: list[str | None] = []
    chips: Score | None = None
    target: Score | None = None
    payout: int | None = None
    hands_left: int | None = None
    discards_left: int | None = None
    last_hand: _Hand | None = None
    forced_card: int | None = None
    joker_slots: int | None = None
    consumable_slots: int | None = None
    draw_pile_count: int | None = None
    hand_sort: str | None = None
    hand: list[_Card] = []
    unseen: list[_Card] | None = None
    jokers: list[_Card] = []
    consumables: list[_Card] = []
    shop: list[_Card] = []
    vouchers: list[_Card] = []
    packs: list[_Card] = []
    pack_cards: list[_Card] = []
    pack: str | None = None
    picks_left: int | None = None
    reroll_cost: int | None = None
    tags: list[str] = []
    owned_vouchers: list[str] = []
    hand_levels: dict[str, Score] = {}
    hand_plays: dict[str, int] = {}
    round_hands: list[str] = []
    ox_hand: str | None = None
    discard_pile: list[_Card] = []
    unseen_jokers: list[_Card] = []
    ante_voucher: str | None = None
    hands_per_round: int | None = None
    discards_per_round: int | None = None
    hand_size: int | None = None
    hands_used: int | None = None
    discards_used: int | None = None
    free_rerolls: int | None = None
    skips: int | None = None
    unused_discards: int | None = None
    tarots_used: int | None = None
    planets_used: list[str] | None = None
    last_consumable: str | None = None
    ectoplasms_used: int | None = None
    starting_deck_size: int | None = None
    gros_michel_extinct: bool | None = None
    bosses_drawn: list[str] | None = None


class _Option(BaseModel):
    moves: list[Json] = []
    label: str = ""
    win_chance: float | None = None
    probability: float | None = None
    worth: float | None = None
    clear: float | None = None


class _Notes(BaseModel):
    value: float | None = Field(default=None, allow_inf_nan=False)
    options: list[_Option] = []


def scene(
    before: State, action: Json | None = None, after: State | None = None, log: Log | None = None
) -> Json:
    """A position, and the move made from it, if any."""
    shown: Json = {"state": _DrawnView.model_validate(before).model_dump(exclude_none=True)}
    shown["state"]["ante"] = ante_of(shown["state"] | {"endless": before.get("endless")})
    for row in "jokers", "consumables", "shop", "pack_cards":
        for card in shown["state"][row]:
            with suppress(KeyError, OverflowError):  # A recording may lack the history.
                card |= _from_history(card["key"], shown["state"])
    with suppress(*MISFITS):
        if before.get("phase") == "blind_select":
            shown["blinds"] = blinds_on_offer(before)
        elif before.get("phase") == "round_eval":
            shown["payout"] = payout_parts(before)
    if action is not None:
        shown |= {"action": action, "words": move_in_words(action, before)}
        if action["type"] == "play" and after is not None:
            shown["scoring"] = log or _scoring_from_view(before, action, after)
    return shown


def _from_history(key: str, state: State) -> Json:
    """What the game prints on a card whose effect follows from the run so far."""
    match key, BY_KEY.get(key):
        case "j_fortune_teller", JokerKind(mult=mult):
            return {"counters": {"mult": mult * state["tarots_used"]}}
        case "j_throwback", JokerKind(step=step):
            return {"counters": {"xmult": 1 + step * state["skips"]}}
        case "j_satellite", JokerKind(dollars=dollars):
            return {"counters": {"dollars": dollars * len(state["planets_used"])}}
        case "c_fool", _ if state["last_consumable"] != key:
            return {"target": state["last_consumable"]}
    return {}


def played_scenes(game: Game, moves: Sequence[Json]) -> list[Json]:
    """Makes the moves. Its scenes hold only what the player could see."""
    scenes, before = [], game.view()
    for move in moves:
        log: Log = []
        game.step(move, log)
        after = game.view()
        scenes.append(scene(before, move, after, log))
        before = after
    return [*scenes, scene(before)]


def advice(notes: Mapping[str, object], before: State) -> Json:
    """An agent's `value` and `options`, the latter in words. Notes of any other shape are passed over."""
    try:
        read = _Notes.model_validate(notes)
        options = [
            option.model_dump(exclude_none=True)
            | {"label": option.label or moves_in_words(option.moves, before)}
            for option in read.options
        ]
    except MISFITS:
        return {}
    return {"options": options} | ({} if read.value is None else {"value": read.value})


def story(run: Run, name: str) -> Json:
    """All that the viewer needs of a run. It can be taken over at each of its first `playable` scenes."""
    header, follower = run.header, _Follower(run)
    scenes = _scenes(run, name, follower)
    first = list(islice(scenes, PLAIN_SCENES))
    later = _packed(scenes) if len(run.steps) > PLAIN_SCENES else None
    about: Json = {"seed": header.seed, **setting(header.deck, header.stake)}
    if isinstance(header, ReplayHeader):
        about |= header.model_dump(include=_ABOUT) | {"result": follower.result(header)}
        if len(run.steps) <= header.result.moves:
            line = run.line_of(len(run.steps) - 1)
            follower.difference = (
                f"the file is cut off after line {line}; it should have {header.result.moves} moves"
            )
    return {
        "about": about,
        "scenes": first,
        "later_scenes": later,
        "config": follower.config,
        "playable": follower.playable,
        "difference": follower.difference,
    }


class _Follower:
    """Plays a run, a step at a time, for as long as the engine agrees with it."""

    def __init__(self, run: Run) -> None:
        self.config: Json | None = None
        self.playable = 0
        self.difference: str | None = None
        self._run = run
        self._playthrough: Playthrough | None = None
        try:
            self._game, self._playthrough = start_of(run)
            self.config = {name: value for name, value in self._game.config().items() if value is not None}
        except ValueError as error:
            self.difference = f"line 1: {error}"

    def follow(self, number: int, step: Step) -> tuple[State, Log | None]:
        """The position after the step, and how its score came about if the engine agrees."""
        log: Log = []

        def advance(action: Action) -> Game:
            self._game.step(action, log)
            return self._game

        make = partial(self._playthrough.step, advance=advance) if self._playthrough else advance
        if not self.difference and (mismatch := compare_step(self._run, number, step, self._game, make)):
            self.difference = str(mismatch)
        if self.difference:
            return step.after, None
        # Money that a recording copies in cannot be reached by moves.
        self.playable += self.playable == number and "money" not in step.resync
        is_recording = isinstance(self._run.header, RecordingHeader)
        return self._game.view(reveal=True) if is_recording else step.after, log

    def result(self, header: ReplayHeader) -> Json:
        """That of the moves or, if the engine could not follow them, of the last stored position."""
        if self._playthrough and not self.difference:
            if mismatch := compare_result(self._run, self._playthrough):
                self.difference = str(mismatch)
            return result_of(self._playthrough).model_dump()
        last = self._run.steps[-1].after
        return {"won": is_won(header.goal, last), "ante": scene(last)["state"]["ante"]}


def _scenes(run: Run, name: str, follower: _Follower) -> Iterator[Json]:
    steps = iter(run.steps)
    state, _ = follower.follow(0, next(steps))
    for number in range(len(run.steps)):
        step = next(steps, None)
        after, log = follower.follow(number + 1, step) if step else (state, None)
        try:
            shown = scene(state, step.action if step else None, after, log)
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"`after.{'.'.join(map(str, first['loc']))}`: {first['msg'].lower()}"
            raise ValueError(f"{name}, line {run.line_of(number)}: {problem}") from None
        except MISFITS:
            raise ValueError(f"{name}, line {run.line_of(number + 1)}: {DOES_NOT_FIT}") from None
        yield shown | advice(step.model_extra or {}, state) if step else shown
        state = after


def _packed(scenes: Iterator[Json]) -> str:
    """Gzipped JSON Lines in base 64. A `state` has only the fields that changed, with null if gone."""
    packed, before = io.BytesIO(), State()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as file:
        for shown in scenes:
            state = shown["state"]
            changes = {
                name: state.get(name) for name in before | state if state.get(name) != before.get(name)
            }
            file.write(to_json(shown | {"state": changes}, inf_nan_mode="strings") + b"\n")
            before = state
    return base64.b64encode(packed.getvalue()).decode()


def setting(deck: str, stake: int) -> Json:
    return {"deck": deck, "stake": stake_name(stake)}


def ante_of(state: State) -> Any:
    """The engine counts the next ante as soon as a boss falls, but a player reaches it by cashing out."""
    ante, phase = state.get("ante"), state.get("phase")
    ended_by_winning = phase == "game_over" and state.get("won") and not state.get("endless")
    beat_boss = state.get("blind") == "Boss" and (phase == "round_eval" or ended_by_winning)
    return ante - 1 if beat_boss and ante else ante


def _scoring_from_view(before: State, action: Json, after: State) -> Log:
    """The steps of a score, if the stored position alone leads to the stored score."""
    log: Log = []
    with suppress(*MISFITS):
        game = Game.from_view(before)
        game.step(action, log)
        if game.view()["last_hand"] == after["last_hand"]:
            return log
    return []
