import pytest

from tests import support
from tests.support import require_program


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_a_missing_program_skips_with_its_name_but_fails_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no-such-program") as raised:
        require_program("no-such-program")
    assert raised.type is outcome


def test_ci_skips_for_want_of_recordings_only_where_there_is_no_shared_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("CI", "true")
    monkeypatch.setattr(support, "ROOT", tmp_path / "clone")
    for outcome in pytest.skip.Exception, pytest.fail.Exception:
        with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
            support.shared_game_folder()
        assert raised.type is outcome
        (tmp_path / "shared").mkdir(exist_ok=True)
