"""A program written against the latest release keeps working."""

import pytest

from tests.released.surface import broken_promises, released, surface


def test_all_that_was_released_is_still_there_and_is_called_the_same_way():
    assert list(broken_promises(released(), surface())) == []


@pytest.mark.parametrize(
    ("now", "reason"),
    [
        ("g(a, b=1, *, c=..., **rest)", "it is gone"),
        ("f", "no longer be called"),
        ("f(a, *, c=..., **rest)", "`b` is gone"),
        ("f(a, new=0, b=1, *, c=..., **rest)", "`b` has moved"),
        ("f(a, *, b=1, c=..., **rest)", "`b` is now keyword-only"),
        ("f(a, /, b=1, *, c=..., **rest)", "`a` is now positional-only"),
        ("f(a, b=2, *, c=..., **rest)", "`b` has lost its default"),
        ("f(a, b=1, *, c, **rest)", "`c` has lost its default"),
        ("f(a, b=1, *, c=..., new, **rest)", "the new `new` has no default"),
        ("f(a, b=1, *, c=...)", "no longer takes **rest"),
    ],
)
def test_a_change_that_breaks_a_caller_is_named(now, reason):
    (broken,) = broken_promises(["f(a, b=1, *, c=..., **rest)"], [now])
    assert reason in broken


def test_additions_break_nothing():
    now = ["f(a=0, b=1, new=None, c=5, *more, newer=2, **rest)", "g(a)"]
    assert list(broken_promises(["f(a, b=1, *, c=..., **rest)"], now)) == []
