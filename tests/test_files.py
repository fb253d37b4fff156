import stat

import pytest

from balatro_envs.files import write_atomically


def test_a_write_makes_its_folders_and_replaces_the_old_content(tmp_path):
    path = tmp_path / "a b" / "note.txt"
    write_atomically(path, b"old")
    write_atomically(path, "4♣")
    assert path.read_bytes() == "4♣".encode()
    assert list(path.parent.iterdir()) == [path]


def test_a_private_file_is_readable_by_its_owner_alone(tmp_path):
    write_atomically(tmp_path / "key", "secret", private=True)
    assert stat.S_IMODE((tmp_path / "key").stat().st_mode) == 0o600


def test_a_failed_write_names_the_target_and_leaves_no_draft(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError) as failure:
        write_atomically(tmp_path / "taken", "text")
    assert failure.value.filename == str(tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
