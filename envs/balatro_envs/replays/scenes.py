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

from pydantic import BaseModel, Field, ValidationError, create_model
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


def _optional(kind: Any, *names: str, default: Any = None) -> dict[str, Any]:
    """Fields of one type. A recording may lack any of them."""
    return dict.fromkeys(names, (kind | None if default is None else kind, default))


_Card: Any = create_model(
    "_Card",
    **_optional(str, "key", "enhancement", "edition", "seal", "target"),
    **_optional(bool, "face_down", "played_this_ante", "debuff", "eternal", "rental"),
    **_optional(int, "perishable", "cost", "sell"),
    **_optional(Score, "bonus_chips"),
    **_optional(dict[str, Score], "counters"),
)
# The fields of a view that are drawn.
_DrawnView = create_model(
    "_DrawnView",
    **_optional(
        str, "phase", "blind", "boss", "hand_sort", "pack", "ox_hand", "ante_voucher", "last_consumable"
    ),
    **_optional(bool, "won", "boss_disabled", "boss_rerolled", "gros_michel_extinct"),
    **_optional(int, "ante", "round", "money", "payout", "picks_left", "reroll_cost", "free_rerolls"),
    **_optional(int, "hands_left", "discards_left", "hands_used", "discards_used", "forced_card"),
    **_optional(int, "hands_per_round", "discards_per_round", "hand_size", "joker_slots", "consumable_slots"),
    **_optional(int, "draw_pile_count", "starting_deck_size"),
    **_optional(int, "skips", "unused_discards", "tarots_used", "ectoplasms_used"),
    **_optional(Score, "chips", "target"),
    **_optional(create_model("_Hand", type=str, score=Score), "last_hand"),
    **_optional(list[str], "planets_used", "bosses_drawn"),
    **_optional(list[str], "tags", "owned_vouchers", "round_hands", default=[]),
    **_optional(list[str | None], "orbital_hands", "skip_tags", default=[]),
    **_optional(list[_Card], "unseen"),
    **_optional(list[_Card], "hand", "discard_pile", "jokers", "unseen_jokers", "consumables", default=[]),
    **_optional(list[_Card], "shop", "vouchers", "packs", "pack_cards", default=[]),
    **_optional(dict[str, Score], "hand_levels", default={}),
    **_optional(dict[str, int], "hand_plays", default={}),
)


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
            moves = header.result.moves
            follower.difference = f"the file is cut off after line {line}; it should have {moves} moves"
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
            changed = (name for name in before | state if state.get(name) != before.get(name))
            changes = {name: state.get(name) for name in changed}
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
