import json

import pytest
from lupa import luajit20

from tests.support import ROOT


@pytest.fixture(scope="module")
def codec():
    return luajit20.LuaRuntime().execute((ROOT / "RLBridge/rlbridge/json.lua").read_text())


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize(
    "value",
    [
        {"a": [], "b": {}, "c": [1, None, False, {"d": -2.5e-7}]},
        'a "quote", a \\, a\ttab, \x00\x1f\x7f and é ♠ 🂡 \u07ff\u0800\uffff',
        [0.1 + 0.2, 2**53, 1.7976931348623157e308, 123456789012345680.0],
    ],
)
def test_values_survive_a_round_trip(codec, value, ascii_only):
    text = json.dumps(value, ensure_ascii=ascii_only, indent=1)
    assert json.loads(codec.encode(codec.decode(text))) == value


def test_numbers_that_json_lacks_are_spelled_out(codec):
    assert [codec.encode(float(text)) for text in ("inf", "nan", "-0")] == ['"inf"', '"nan"', "0"]


def test_every_cut_off_text_is_refused(codec):
    text = json.dumps({"action": {"type": "é\n", "cards": [1, 22]}, "use": True})
    for length in range(len(text)):
        value, reason = codec.decode(text[:length])
        assert value is None and "byte" in reason


@pytest.mark.parametrize("text", ["[1,]", "{a:1}", "[0x10]", "[1] 2", "nan", '"\\q"', "[" * 10_000])
def test_malformed_text_is_refused(codec, text):
    value, reason = codec.decode(text)
    assert value is None and "byte" in reason
