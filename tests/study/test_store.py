"""Plans, checks and the store, without a server."""

import asyncio
import sqlite3
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from experiments.study_rig import edit, tone_set
from synth import new_study, study_status
from synth.errors import SynthError
from synth.study import checks
from synth.study.commits import Commits
from synth.study.definition import load_study
from synth.study.enrolment import IDLE_S
from synth.study.plans import deal, plan
from synth.study.responses import Refused, Response
from synth.study.store import Store
from synth.study.tidy import read_tables


@pytest.fixture
def folder(tmp_path):
    stimuli = tone_set(tmp_path / "set", melodies=4, conditions=["short", "long", "control"])
    return new_study("dichotic", tmp_path / "study", stimuli=stimuli, seed=3).folder


def join(store, *, fail=None):
    listener = store.enrol().number
    while attempt := store.next_check(listener):
        key = checks.right_answers(3, listener, attempt)
        store.save_check(listener, attempt, [0] * 6 if attempt.name == fail else key)
    return listener


def test_each_melody_comes_with_both_instruments_and_never_twice_running(folder):
    study, orders, cells = load_study(folder), set(), Counter()
    for number in range(1, 201):
        trials = plan(study, number, "long")
        assert Counter(trial["file"] for trial in trials) == {
            row["file"]: 1 for row in study.stimuli if row["condition"] == "long"
        }
        assert all(a["melody"] != b["melody"] for a, b in pairwise(trials))
        assert set(Counter((t["synth_ear"], t["synth_instrument"]) for t in trials).values()) == {2}
        assert all(t["channels_swapped"] == (t["synth_ear"] not in t["file"]) for t in trials)
        orders.add(tuple(trial["file"] for trial in trials))
        cells.update((trial["file"], trial["synth_ear"]) for trial in trials)
    assert len(orders) > 190 and len(cells) == 16 and min(cells.values()) > 75
    assert plan(study, 7, "long") == plan(load_study(folder), 7, "long")
    edit(folder, randomise_ears=False)
    assert not any(trial["channels_swapped"] for trial in plan(load_study(folder), 1, "long"))


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_stimuli_are_dealt_evenly(a, b, seed):
    hand, count = sorted([a, b])
    heard = Counter(dict.fromkeys(range(count), 0))
    for rank in range(15):
        cards = deal(count, hand, rank, seed)
        heard.update(cards)
        assert len(set(cards)) == hand and max(heard.values()) - min(heard.values()) <= 1


def test_conditions_fill_evenly_and_replace_failures_and_dropouts(folder, monkeypatch):
    with Store(load_study(folder)) as store:
        people = [store.participant(join(store)) for _ in range(6)]
        assert [person.condition for person in people] == ["short", "long", "control"] * 2
        join(store, fail="huggins")
        assert [store.enrol().condition for _ in range(3)] == ["long", "control", "short"]
        for listener in (1, 2):
            for trial in range(1, 9):
                store.save_trial(listener, trial, Response(values=[0] * 91))
        status = study_status(folder)
        assert (status.participants, status.complete, status.trials) == (10, 2, 16)
        assert [(group.active, group.failed_checks) for group in status.conditions] == [
            (2, 1),
            (2, 0),
            (3, 0),
        ]
        monkeypatch.setattr("synth.study.enrolment.IDLE_S", -IDLE_S)
        assert [store.enrol().condition for _ in range(2)] == ["control", "control"]


def test_a_condition_may_be_named_in_another_case(folder):
    edit(folder, conditions=["Short", "LONG", "short"])
    assert load_study(folder).conditions == ["short", "long"]
    made = new_study("dichotic", folder.with_name("b"), stimuli=folder / "stimuli", conditions="Long")
    assert (made.conditions, made.trials) == (["long"], 8)


def test_whoever_replaces_a_dropout_is_dealt_the_same_stimuli(folder, monkeypatch):
    edit(folder, melodies=2, conditions=["short"])
    monkeypatch.setattr("synth.study.enrolment.IDLE_S", -IDLE_S)
    with Store(load_study(folder)) as store:
        for finishes in [False, True, False, False, True] * 4:
            listener = join(store)
            for trial in range(1, 5 if finishes else 1):
                store.save_trial(listener, trial, Response(values=[0] * 91))
    assert read_tables(folder).trials["file"].value_counts().tolist() == [4] * 8


def test_the_go_in_which_a_person_first_heard_trials_counts_and_a_repeat_holds_no_place(folder):
    edit(folder, headphones=False)
    with Store(load_study(folder)) as store:
        phone, laptop = (store.enrol({"id": "ann"}).number for _ in range(2))
        for listener in (laptop, phone):
            store.save_check(listener, checks.Attempt("volume", 1), [])
            for trial in (1, 2):
                store.save_trial(listener, trial, Response(values=[0] * 91))
        later = [store.enrol(ids).condition for ids in ({"id": "bob"}, {}, {"id": "ann"})]
    assert later == ["control", "short", "long"]
    assert read_tables(folder).participants["repeat"].tolist() == [True, False, False, False, True]


def test_a_listener_who_fails_may_be_let_through_and_is_marked(folder):
    edit(folder, on_failure="continue")
    with Store(load_study(folder)) as store:
        store.save_trial(join(store, fail="sides"), 1, Response(values=[0] * 91))
    person = read_tables(folder).participants.iloc[0]
    assert (person["passed_checks"], person["sides_attempts"], person["huggins_passed"]) == (False, 2, True)


def test_the_huggins_pitch_exists_only_between_the_ears():
    samples = checks.huggins_sound(1, 0.05, np.random.default_rng(0)).samples
    for interval in range(3):
        start = round(interval * 1.5 * 44100)
        left, right = np.fft.rfft(samples[start : start + 44100], axis=0).T
        for low, high in ((570, 630), (100, 550), (650, 20000)):
            a, b = left[low:high], right[low:high]
            assert np.linalg.norm(b) == pytest.approx(np.linalg.norm(a), rel=0.02)
            agreement = np.vdot(a, b).real / np.vdot(a, a).real
            assert agreement == pytest.approx(-1 if (interval, low) == (1, 570) else 1, abs=0.03)


def rewrite(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda f: edit(f, melodies=3), "trials.melodies has changed from 4"),
        (lambda f: edit(f, seed=4), "seed has changed from 3"),
        (lambda f: edit(f, instructions="Ignore the violin."), "instructions has changed"),
        (lambda f: edit(f, headphones=False), "headphones has changed"),
        (lambda f: rewrite(f / "stimuli/manifest.csv", ",left,", ",right,"), "synth_ear has changed"),
        (lambda f: soundfile.write(f / "stimuli/tune0-long-violin-left.flac", [0.1], 8000), "audio: tune0"),
    ],
)
def test_an_edit_cannot_change_what_data_means(folder, change, named):
    with Store(load_study(folder)) as store:
        store.save_trial(join(store), 1, Response(values=[0] * 91))
    before = read_tables(folder).trials
    change(folder)
    with pytest.raises(SynthError, match=named):
        Store(load_study(folder))
    assert read_tables(folder).trials.equals(before)


def test_harmless_edits_are_allowed_and_each_consent_is_kept(folder):
    with Store(load_study(folder)):
        edit(folder, melodies=3)
    for text in ("First text", "Second text"):
        edit(folder, consent=text, title=text, code=text)
        with Store(load_study(folder)) as store:
            store.enrol()
    tables = read_tables(folder)
    assert tables.participants.merge(tables.consents)["text"].tolist() == ["First text", "Second text"]


def test_a_full_database_keeps_no_half_of_a_save(folder):
    with Store(load_study(folder)) as store:
        listeners, saved = [join(store) for _ in range(3)], 0
        store._db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(sqlite3.OperationalError, match="disk is full"):
            for saved in range(24):
                store.save_trial(listeners[saved // 8], saved % 8 + 1, Response(values=[0] * 91))
    assert study_status(folder).trials == len(read_tables(folder).trials) == saved


def test_simulated_data_is_apart_and_marked(folder):
    with Store(load_study(folder), simulated=True) as store:
        store.save_trial(join(store), 1, Response(values=[0] * 90 + [1]))
    assert study_status(folder).participants == 0
    (folder / "simulated.sqlite").rename(folder / "data.sqlite")
    tables = read_tables(folder)
    assert tables.simulated and tables.trials["simulated"].all()
    assert tables.samples.iloc[-1].tolist() == ["sim0001", 1, 4.5, 1, True]
    with pytest.raises(SynthError, match="cannot share a file"):
        Store(load_study(folder))


def test_a_newer_or_damaged_database_is_refused(folder, cli):
    with closing(sqlite3.connect(folder / "data.sqlite")) as db:
        db.execute("PRAGMA user_version = 3")
    for command in ("status", "export"):
        assert "upgrade synth" in cli("study", command, folder).error
    (folder / "data.sqlite").write_text("not a database" * 99)
    assert "restore a backup" in cli("study", "serve", folder, "--port", 0).error


def test_a_shared_commit_refuses_one_answer_alone_but_fails_as_a_whole(folder):
    def fail():
        raise sqlite3.OperationalError("database or disk is full")

    async def together(*jobs):
        commits = Commits(store)
        return [type(x) for x in await asyncio.gather(*map(commits.run, jobs), return_exceptions=True)]

    with Store(load_study(folder)) as store:
        listener = join(store)
        save = [partial(store.save_trial, listener, n, Response(values=[0] * 91)) for n in range(5)]
        assert asyncio.run(together(save[1], save[4], save[2])) == [type(None), Refused, type(None)]
        assert asyncio.run(together(save[3], fail)) == [sqlite3.OperationalError] * 2
    assert read_tables(folder).trials["trial"].tolist() == [1, 2]
