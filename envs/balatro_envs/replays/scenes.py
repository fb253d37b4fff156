"""A run as the viewer shows it: one scene for each position, with the move made from it explained.

Positions come from the file, so a replay from another engine version still shows. The engine adds the steps
of each score, where it agrees with the file.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from balatro_engine import Action, Game
from balatro_envs.replays.earnings import blinds_on_offer, payout_parts
from balatro_envs.replays.format import RecordingHeader, ReplayHeader, Run, Score
from balatro_envs.replays.verify import compare_steps, game_of
from balatro_envs.replays.words import DOES_NOT_FIT, MISFITS, State, move_in_words, moves_in_words, stake_name

Json = dict[str, Any]
Log = list[dict[str, Any]]

_ABOUT = {"goal", "agent", "origin", "result", "foresight", "rewound", "depends_on_hand_order"}


class _Card(BaseModel):
    key: str | None = None
    face_down: bool | None = None
    enhancement: str | None = None
    edition: str | None = None
    seal: str | None = None
    bonus_chips: Score | None = None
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


class _Option(BaseModel):
    moves: list[Json] = []
    label: str = ""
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


def advice(notes: Json, before: State) -> Json:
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
    header = run.header
    config, views, logs, playable, difference = _follow(run)
    states = [*views, *(step.after for step in run.steps[len(views) :])]
    scenes = []
    for number, (state, step) in enumerate(zip(states, [*run.steps[1:], None], strict=True)):
        try:
            if step is None:
                scenes.append(scene(state))
            else:
                log = logs[number] if number + 1 < len(views) else None
                scenes.append(scene(state, step.action, states[number + 1], log))
                scenes[-1] |= advice(step.model_extra or {}, state)
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"`after.{'.'.join(map(str, first['loc']))}`: {first['msg'].lower()}"
            raise ValueError(f"{name}, line {run.line_of(number)}: {problem}") from None
        except MISFITS:
            raise ValueError(f"{name}, line {run.line_of(number + 1)}: {DOES_NOT_FIT}") from None
    about: Json = {"seed": header.seed, **setting(header.deck, header.stake)}
    if isinstance(header, ReplayHeader):
        about |= header.model_dump(include=_ABOUT)
        if len(run.steps) <= header.result.moves:
            line = run.line_of(len(run.steps) - 1)
            difference = f"the file is cut off after line {line}; it should have {header.result.moves} moves"
    return {
        "about": about,
        "scenes": scenes,
        "config": config,
        "playable": playable,
        "difference": difference,
    }


def setting(deck: str, stake: int) -> Json:
    return {"deck": deck, "stake": stake_name(stake)}


def ante_of(state: State) -> Any:
    """The engine counts the next ante as soon as a boss falls, but a player reaches it by cashing out."""
    ante, phase = state.get("ante"), state.get("phase")
    ended_by_winning = phase == "game_over" and state.get("won") and not state.get("endless")
    beat_boss = state.get("blind") == "Boss" and (phase == "round_eval" or ended_by_winning)
    return ante - 1 if beat_boss and ante else ante


def _follow(run: Run) -> tuple[Json | None, list[State], list[Log], int, str | None]:
    """Plays the run for as long as the engine agrees with it."""
    try:
        game = game_of(run)
    except (ValueError, TypeError) as error:
        return None, [], [], 0, f"line 1: the header is not a game: {error}"
    views: list[State] = []
    logs: list[Log] = []

    def make(action: Action) -> None:
        views.append(game.view(reveal=True))
        logs.append([])
        game.step(action, logs[-1])

    mismatch = compare_steps(run, game, make)
    views = [*views, game.view(reveal=True)][: mismatch.step if mismatch else None]
    # Money that a recording copies in cannot be reached by moves.
    resynced = (n for n, step in enumerate(run.steps) if "money" in step.resync)
    playable = next(resynced, len(views)) if isinstance(run.header, RecordingHeader) else len(views)
    config = {name: value for name, value in game.config().items() if value is not None}
    return config, views, logs, min(playable, len(views)), str(mismatch) if mismatch else None


def _scoring_from_view(before: State, action: Json, after: State) -> Log:
    """The steps of a score, if the stored position alone leads to the stored score."""
    log: Log = []
    with suppress(*MISFITS):
        game = Game.from_view(before)
        game.step(action, log)
        if game.view()["last_hand"] == after["last_hand"]:
            return log
    return []
