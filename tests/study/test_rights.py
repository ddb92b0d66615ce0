"""Questionnaires, declining, stopping, withdrawing, erasing, pilots and backups."""

import io
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pandas as pd
import pytest

import synth
from experiments.study_rig import Visitor, append, consent, edit, serving
from synth.study.definition import load_study
from synth.study.removal import delete_answers
from synth.study.responses import Refused, Response
from synth.study.store import Store
from synth.study.tidy import read_tables

RELEASED = Path(__file__).parents[1] / "release/stored/studies"
QUESTIONS = """
[[before]]
name = "mood"
type = "scale"
text = "How *well* are you?"
labels = ["Bad", "Good"]
[[before]]
name = "secret"
type = "text"
text = "Tell us"
required = false
[[after]]
name = "mood"
type = "scale"
text = "And now?"
labels = ["Bad", "Good"]
"""


@pytest.fixture
def folder(cli):
    folder = synth.new_study("intonation", "study", seed=1).folder
    edit(folder, pairs=4, practice=0, debrief="It was about *pitch*.", code="DONE42", target=3)
    append(folder, QUESTIONS)
    return folder


def take_part(store, person, *, ratings=(0.1, 0.4, 0.6, 0.9), secret=None):
    listener = store.enrol({"id": person}).number
    store.save_questionnaire(listener, "before", {"mood": 2, "secret": secret})
    store.save_check(listener, store.next_check(listener), [])
    for number, rating in enumerate(ratings, 1):
        store.save_trial(listener, number, Response(rating=rating))
    if len(ratings) == 4:
        store.save_questionnaire(listener, "after", {"mood": 6})
    return listener


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.glob("data.sqlite*"))


def test_every_way_through_a_study_shows_in_its_status_and_exports(cli, folder):
    for name in ("declined", "stopped", "withdrawn"):
        edit(folder, name, url=f"https://r.example/{name}?p={{id}}")

    with serving(folder) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        for key in "aab":
            page = client.post("/api/declines", json={"request": key * 32, "ids": {"id": "NEVER"}}).json()
        assert page["url"] == "https://r.example/declined?p=NEVER" and "debrief" not in page
        terms = client.get("/api/study").json()["terms"]
        client.post("/api/participants", json={"consent": True, "terms": terms, "request": "b" * 32})
        assert "pitch" not in client.get("/api/study").text

        people = {name: Visitor(client, id=name) for name in ("done", "flat", "stops", "withdraws")}
        for name, visitor in people.items():
            assert visitor.step["questions"][0]["html"] == "How <em>well</em> are you?"
            assert visitor.put("questionnaires/after", answers={"mood": 1}).status_code == 409
            assert visitor.put("questionnaires/before", answers={"mood": 8}).status_code == 409
            visitor.put("questionnaires/before", answers={"mood": 2, "secret": f"=said by {name}"})
            visitor.put("questionnaires/before", answers={"mood": 3})
            visitor.pass_checks()
            for trial in range(1, 4 if name == "stops" else 5):
                visitor.put(f"trials/{trial}", rating=0.5 if name == "flat" else trial / 5)
        done, flat, stops, withdraws = people.values()
        assert done.step["part"] == "after" and "DONE42" not in str(done.step)
        for visitor in (done, flat, withdraws):
            assert visitor.put("questionnaires/after", answers={"mood": 6}).json()["code"] == "DONE42"
        assert done.put("leave/stop").json()["debrief"] == "<p>It was about <em>pitch</em>.</p>\n"
        assert stops.put("leave/stop").json()["url"] == "https://r.example/stopped?p=stops"
        assert stops.put("trials/4", rating=0).status_code == 409

        assert b"said by withdraws" in stored_bytes(folder)
        for _ in range(2):
            assert withdraws.put("leave/withdraw").json()["url"] == "https://r.example/withdrawn?p=withdraws"
        withdraws.put("trials/1", rating=0)
        withdraws.put("languages", languages=["said by withdraws"])
        withdraws.put("questionnaires/before", answers={"mood": 2, "secret": "said by withdraws"})
        assert b"said by withdraws" not in stored_bytes(folder) and b"NEVER" not in stored_bytes(folder)
        assert withdraws.get("record").json()["listener"] == "p0005"
        assert consent(client, id="withdraws").json() == {"next": {"step": "complete_elsewhere"}}

    status = cli("study", "status", "study", "--json").json
    counts = ("participants", "complete", "usable", "stopped", "withdrawn", "declined", "needed")
    assert [status[name] for name in counts] == [5, 2, 1, 1, 1, 1, 2]
    assert "1 usable of a target of 3: 2 more needed" in cli("study", "status", "study").out
    export = {name: pd.read_csv(path) for name, path in synth.export_study(folder).items()}
    assert export["participants"]["usable"].tolist() == [False, True, False, False, False]
    outcomes = export["outcomes"].set_index("outcome")["people"]
    assert outcomes[["started", "stopped", "withdrawn", "declined"]].tolist() == [1] * 4
    assert outcomes[["complete", "screened_out", "erased"]].tolist() == [2, 0, 0]
    assert Path("study/export/questionnaires.csv").read_text().splitlines() == [
        "listener,before_mood,before_secret,after_mood,simulated",
        "p0002,2,'=said by done,6,False",
        "p0003,2,'=said by flat,6,False",
        "p0004,2,'=said by stops,,False",
    ]
    assert [name for name, table in export.items() if "p0005" in table.to_csv()] == ["participants"]


def test_whoever_leaves_frees_their_place_and_an_unfilled_link_names_nobody(folder):
    with Store(load_study(folder)) as store:
        store.stop(take_part(store, "a", ratings=[0.5]))
        store.withdraw(take_part(store, "b"))
        for unfilled in ("{{%PROLIFIC_PID%}}", "%SURVEY_CODE%"):
            assert store.enrol({"id": unfilled}).ids == {}
        with pytest.raises(Refused):
            store.save_trial(1, 2, Response(rating=0))
    with closing(sqlite3.connect(folder / "data.sqlite")) as db:
        assert [rank for (rank,) in db.execute("SELECT rank FROM participants")] == [0, 0, 0, 1]


def test_a_withdrawal_that_a_crash_cut_short_is_finished_at_the_next_start(folder):
    with Store(load_study(folder)) as store:
        take_part(store, "a", secret="MARKER")
    with closing(sqlite3.connect(folder / "data.sqlite")) as db, db:
        db.execute("PRAGMA secure_delete = OFF")
        delete_answers(db, 1)
    assert b"MARKER" in stored_bytes(folder)
    with Store(load_study(folder)):
        assert b"MARKER" not in stored_bytes(folder)


def test_erase_asks_removes_the_bytes_and_names_the_copies(cli, folder, monkeypatch):
    with Store(load_study(folder)) as store:
        take_part(store, "bob")
        synth.export_study(folder, out="early")
        synth.backup_study(folder, out="early.sqlite")
        take_part(store, "Zoë-77", secret="MARKER")
    synth.export_study(folder, out="elsewhere")
    synth.analyse_study(folder, out="results")
    backup = synth.backup_study(folder).file
    others = read_tables(folder).trials.query("listener == 'p0001'")

    for typed in ("", "n\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        run = cli("study", "erase", "study", "p0002")
        assert run.code and "Erase p0002 ('Zoë-77'), with 4 trial(s)" in run.err and "--force" in run.err
    assert b"MARKER" in stored_bytes(folder)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    copies = {
        Path(path).resolve() for path in cli("study", "erase", "study", " ZOË-77", "--json").json["copies"]
    }
    assert not [trace for trace in (b"MARKER", "Zoë-77".encode(), b"-77") if trace in stored_bytes(folder)]
    expected = [backup, "elsewhere/trials.csv", "elsewhere/participants.csv", "results/report.html"]
    assert {Path(path).resolve() for path in expected} <= copies
    assert not [
        path for path in copies if "early" in (path.stem, path.parent.name) or path.stem == "consents"
    ]
    pd.testing.assert_frame_equal(read_tables(folder).trials, others)

    assert str(backup) in cli("study", "erase", "study", "p0002", "--force").out
    assert "nobody called" in cli("study", "erase", "study", "Zoë-77", "--force").error
    with Store(load_study(folder)) as store:
        assert store.enrol().number == 3
    assert synth.study_status(folder).erased == 1


def test_an_id_that_two_people_share_is_not_guessed(cli, folder):
    with Store(load_study(folder)) as store:
        take_part(store, "P0002")
        take_part(store, "x")
    assert "write listener:p0002 or person:p0002" in cli("study", "erase", "study", "p0002", "--force").error
    assert synth.erase_participant(folder, "person:p0002", force=True).listeners == ["p0001"]


@pytest.mark.parametrize("task", ["dichotic", "illusion", "intonation"])
def test_a_released_database_can_be_backed_up_and_erased_from(tmp_path, task):
    folder = shutil.copytree(RELEASED / task, tmp_path / "s")
    before, untouched = read_tables(folder), stored_bytes(folder)
    pd.testing.assert_frame_equal(read_tables(synth.backup_study(folder).file).trials, before.trials)
    assert stored_bytes(folder) == untouched
    assert synth.erase_participant(folder, "simulated-1", force=True).listeners == ["p0002"]
    assert b"simulated-1" in untouched and b"simulated-1" not in stored_bytes(folder)
    others = before.trials.query("listener != 'p0002'").reset_index(drop=True)
    pd.testing.assert_frame_equal(read_tables(folder).trials, others)


def test_every_record_of_a_person_is_erased(folder):
    with Store(load_study(folder)) as store:
        for person in ("ann", "", "Ann", ""):
            store.enrol({"id": person})
    assert synth.erase_participant(folder, "p0003", force=True).listeners == ["p0001", "p0003"]
    assert synth.erase_participant(folder, "p0002", force=True).listeners == ["p0002"]


def test_erasing_and_backing_up_lose_nobody_elses_answer_while_serving(folder):
    edit(folder, pairs=25)
    with serving(folder) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        gone, leaves, *others = (Visitor(client, id=f"who{number}") for number in range(8))

        def work(visitor):
            visitor.put("questionnaires/before", answers={"mood": 1})
            visitor.pass_checks()
            for trial in range(1, 26):
                visitor.put(f"trials/{trial}", rating=trial / 25).raise_for_status()

        with ThreadPoolExecutor(6) as pool:
            working = pool.map(work, others)
            synth.erase_participant(folder, "who0", force=True)
            leaves.put("leave/withdraw").raise_for_status()
            backup = synth.backup_study(folder)
            list(working)
        assert gone.get("next").status_code == 401 and b"who0" not in stored_bytes(folder)
    assert len(read_tables(backup.file).trials) == backup.trials and backup.participants == 7
    assert read_tables(folder).trials.groupby("listener").size().tolist() == [25] * 6


def test_a_backup_never_replaces_the_data(cli, folder):
    with Store(load_study(folder)) as store:
        take_part(store, "a")
    assert "would be lost" in cli("study", "backup", "study", "--out", "study/data.sqlite", "--force").error


def test_a_pilot_is_apart_marked_and_fixes_nothing(cli, folder):
    with Store(load_study(folder), pilot=True) as store:
        take_part(store, "me")
    assert "PILOT" in cli("study", "status", "study", "--pilot").out
    assert synth.study_status(folder).participants == 0
    assert "--pilot" in cli("study", "export", "study").error
    for path in synth.export_study(folder, pilot=True).values():
        assert path.parent.name == "pilot_export" and pd.read_csv(path)["pilot"].all()
    assert set(read_tables(folder, pilot=True).trials["listener"]) == {"pilot0001"}
    report = synth.analyse_study(folder, pilot=True).report
    assert report.parent.name == "pilot_analysis" and "PILOT" in report.read_text(encoding="utf-8")

    edit(folder, pairs=5)
    with (
        serving(folder, flags=["--pilot"]) as server,
        httpx.Client(base_url=server.url, timeout=60) as client,
    ):
        assert "Pilot run" in client.get("/").text
        assert Visitor(client, id="me").step["step"] == "questionnaire"
    (earlier,) = folder.glob("backups/pilot-*.sqlite")
    assert len(read_tables(earlier).trials) == 4 and not (folder / "data.sqlite").exists()
    earlier.rename(folder / "data.sqlite")
    assert "pilot and real data cannot share" in cli("study", "serve", "study", "--port", "0").error


def test_simulated_listeners_finish_a_study_with_questionnaires(folder):
    synth.simulate_study(folder, listeners=3, runs=0, seed=1, jobs=1)
    assert read_tables(folder, simulated=True).participants["completed"].all()
