"""Gaining tags and firing them."""

from librt.vecs import append, extend
from mypy_extensions import i64

from balatro_engine.core.kinds import AT_CHOICE, AT_NEXT_TAG, AT_ONCE, TagKind
from balatro_engine.core.state import BLIND_SELECT, State


def take_tag(state: State, moment: i64) -> TagKind | None:
    """Removes the oldest tag that fires at this moment."""
    position: i64 = 0
    for tag in state.tags:
        if tag.moment == moment:
            state.tags = extend(state.tags[:position], state.tags[position + 1 :])
            return tag
        position += 1
    return None


def fire_first(state: State, moment: i64) -> bool:
    tag = take_tag(state, moment)
    if tag is not None:
        tag.fire(state)
    return tag is not None


def fire_all(state: State, moment: i64) -> None:
    while fire_first(state, moment):
        pass


def gain_tag(state: State, tag: TagKind) -> None:
    state.tags = append(state.tags[:], tag)
    while tag.moment != AT_NEXT_TAG and take_tag(state, AT_NEXT_TAG) is not None:
        state.tags = append(state.tags[:], tag)


def tag_pass(state: State) -> None:
    """On the blind-select screen. A tag that opens a pack holds up the rest until it closes."""
    fire_all(state, AT_ONCE)
    while state.phase == BLIND_SELECT and fire_first(state, AT_CHOICE):
        pass
