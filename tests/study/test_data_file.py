"""The database as a file: moved, replaced, parted from its journal, read while in use, or from schema 1."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from experiments.study_rig import edit
from synth import new_study, study_status
from synth.errors import SynthError
from synth.study.checks import Attempt
from synth.study.database import snapshot
from synth.study.definition import load_study
from synth.study.responses import Response
from synth.study.steps import next_step, public_study
from synth.study.store import Store
from synth.study.tidy import read_tables

RELEASED = Path(__file__).parents[1] / "release/stored/studies"
ANSWER = Response(rating=0.5)


@pytest.fixture
def folder(tmp_path):
    return new_study("intonation", tmp_path / "study", seed=1).folder


def released(tmp_path, task="intonation"):
    return shutil.copytree(RELEASED / task, tmp_path / "released")


def join(store):
    listener = store.enrol().number
    store.save_check(listener, Attempt("volume", 1), [])
    return listener


def another_studys(data):
    with Store(load_study(data.parent), path=data.with_name("other.sqlite")) as store:
        store.save_trial(join(store), 1, ANSWER)
    return store.path


@pytest.mark.parametrize(
    "mishap",
    [
        lambda data, older: data.rename(data.with_name("moved.sqlite")),
        lambda data, older: data.parent.rename(data.parent.with_name("moved")),
        lambda data, older: data.unlink(),
        lambda data, older: older.replace(data),
        lambda data, older: shutil.copyfile(older, data),
        lambda data, older: shutil.copyfile(another_studys(data), data),
        lambda data, older: data.write_bytes(b""),
    ],
    ids=["moved", "folder moved", "deleted", "replaced", "overwritten", "by another study", "emptied"],
)
def test_nothing_is_saved_once_the_file_is_not_the_studys(folder, mishap):
    with Store(load_study(folder)) as store:
        listener = join(store)
        older = Path(shutil.copy(store.path, folder / "older.sqlite"))
        store.save_trial(listener, 1, ANSWER)
        mishap(store.path, older)
        for save in (lambda: store.save_trial(listener, 2, ANSWER), lambda: store.admit({}, "a" * 32)):
            with pytest.raises((SynthError, sqlite3.Error), match=r"nothing is being saved|no such table"):
                save()


def test_a_file_that_is_moved_during_a_save_fails_it_and_may_be_put_back(folder):
    with Store(load_study(folder)) as store:
        listener = join(store)
        with pytest.raises(SynthError, match="was moved"), store.transaction():
            store.save_trial(listener, 1, ANSWER)
            store.path.rename(folder / "away")
        (folder / "away").rename(store.path)
        for trial in (1, 2):
            store.save_trial(listener, trial, ANSWER)
    assert study_status(folder).trials == 2


def test_a_slow_reader_holds_up_no_save(folder):
    with Store(load_study(folder)) as store, snapshot(store.path) as db:
        join(store)
        assert not db.execute("SELECT * FROM participants").fetchall()


def killed_with_a_log(folder):
    """Leave the files as a killed server of schema 1 does, with the last change in the log alone."""
    with closing(sqlite3.connect(folder / "data.sqlite", isolation_level=None)) as db:
        db.execute("UPDATE participants SET languages = '[\"In the log\"]'")
        files = {path: path.read_bytes() for path in folder.glob("data.sqlite*")}
    for path, content in files.items():
        path.write_bytes(content)


@pytest.mark.parametrize("successor", [None, "empty", "another database"])
def test_nothing_starts_over_an_orphaned_log(tmp_path, cli, successor):
    folder = released(tmp_path)
    data, log = folder / "data.sqlite", folder / "data.sqlite-wal"
    killed_with_a_log(folder)
    moved, before = data.rename(tmp_path / "moved.sqlite"), log.read_bytes()
    if successor:
        data.write_bytes(b"" if successor == "empty" else another_studys(data).read_bytes())
    commands = [["serve", folder, "--port", 0], ["status", folder], ["export", folder]]
    for command in [*commands, ["new", "intonation", folder, "--force"]]:
        assert "data.sqlite-wal: is part of a data.sqlite that has been moved" in cli("study", *command).error
    assert log.read_bytes() == before
    moved.replace(data)
    with Store(load_study(folder)):
        assert [path.name for path in folder.glob("data.*")] == ["data.sqlite"]
    assert set(read_tables(folder).participants["languages"]) == {"In the log"}


def test_nothing_starts_over_an_orphaned_rollback_journal(folder):
    (folder / "data.sqlite-journal").write_bytes(b"\xd9" * 512)
    with pytest.raises(SynthError, match="-journal: is part of"):
        Store(load_study(folder))


@pytest.mark.parametrize("task", ["dichotic", "illusion", "intonation"])
def test_schema_1_is_read_unchanged_and_migrated_whole_by_a_server(tmp_path, task):
    folder = released(tmp_path, task)
    stored = (folder / "data.sqlite").read_bytes()
    before, status = read_tables(folder), study_status(folder)
    assert (folder / "data.sqlite").read_bytes() == stored and len(before.trials)
    with Store(load_study(folder)) as store:
        after = read_tables(folder)
        assert study_status(folder) == status
        assert store.admit({"id": "new"}, "a" * 32)[0].number == status.participants + 1
    for name in ("participants", "checks", "trials", "samples", "consents"):
        assert getattr(after, name).equals(getattr(before, name))
    with closing(sqlite3.connect(folder / "data.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


def test_a_second_go_after_being_screened_out_at_schema_1_is_not_complete(tmp_path):
    folder = released(tmp_path, "dichotic")
    with closing(sqlite3.connect(folder / "data.sqlite")) as db, db:
        db.execute("UPDATE participants SET status = 'started', person = ''")
        change = (
            "UPDATE participants SET person = ?, status = ?, passed_checks = ?, repeat = ? WHERE number = ?"
        )
        db.executemany(change, [("ann", "screened_out", 0, 0, 1), ("ann", "complete", 1, 1, 2)])
    assert study_status(folder).complete == 0 and not read_tables(folder).participants["completed"].any()
    with Store(load_study(folder)) as store:
        assert next_step(store, 2)["step"] == "screened_out"


@pytest.mark.parametrize(
    "change", [{"consent": "x"}, {"title": "x"}, {"instructions": "x"}, {"gap_s": 1.0}, {"person_ids": ["x"]}]
)
def test_the_terms_cover_all_that_a_page_was_given(folder, change):
    def terms():
        with Store(load_study(folder)) as store:
            return public_study(store)["terms"]

    before = terms()
    edit(folder, code="Not shown before the end")
    assert terms() == before
    edit(folder, **change)
    assert terms() != before
