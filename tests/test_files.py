"""Files are written whole or not at all, and never over an input."""

import os
from pathlib import Path

import pytest

from synth.errors import SynthError
from synth.files import atomic, check_folder, check_not_input, discard_unfinished, write_bytes, write_together


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, fault):
    path = write_bytes(tmp_path / "a", b"old")
    with pytest.raises((KeyboardInterrupt, SynthError)), atomic(path, force=True) as file:
        file.write(b"new")
        raise fault
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_of_two_runs_writing_one_name_the_first_to_finish_keeps_it(tmp_path):
    with pytest.raises(SynthError, match="exists already"), atomic(tmp_path / "a") as file:
        file.write(b"slow")
        write_bytes(tmp_path / "a", b"quick")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"quick"]


def test_unfinished_files_can_be_discarded_at_once(tmp_path):
    write_bytes(tmp_path / "done", b"1")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a"):
        discard_unfinished()
        assert list(tmp_path.iterdir()) == [tmp_path / "done"]
        raise KeyboardInterrupt


@pytest.mark.parametrize(("make", "kind"), [(Path.mkdir, "is a folder"), (os.mkfifo, "is a device")])
def test_force_replaces_only_files(tmp_path, make, kind):
    make(tmp_path / "a")
    with pytest.raises(SynthError, match=kind):
        write_bytes(tmp_path / "a", b"1", force=True)
    assert not (tmp_path / "a").is_file()


def test_a_folder_that_cannot_be_used_is_named(tmp_path, monkeypatch):
    check_folder(tmp_path / "not" / "yet")
    with pytest.raises(SynthError, match="taken: is a file"):
        check_folder(write_bytes(tmp_path / "taken", b"1") / "below" / "that")
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    with pytest.raises(SynthError, match="read-only"):
        check_folder(tmp_path / "not" / "yet")


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_known_under_another_name(tmp_path, link):
    source = write_bytes(tmp_path / "a", b"1")
    link(tmp_path / "b", source)
    check_not_input([None, write_bytes(tmp_path / "c", b"1"), tmp_path / "d"], [source, "chorales/7", 0.5])
    with pytest.raises(SynthError, match="one of the inputs"):
        check_not_input([tmp_path / "b"], [source])


def test_files_that_belong_together_are_replaced_all_or_none(tmp_path):
    first, second, last = (write_bytes(tmp_path / name, b"old") for name in "abc")
    second.unlink()
    second.mkdir()
    with pytest.raises(SynthError, match="b: is a folder"):
        write_together(dict.fromkeys([first, second, last], b"new"), force=True)
    assert [path.read_bytes() for path in tmp_path.iterdir() if path != second] == [b"old"] * 2
    write_together({first: b"1", last: b"3"}, force=True)
    assert (first.read_bytes(), last.read_bytes()) == (b"1", b"3")
