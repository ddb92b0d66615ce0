"""A study's database as tidy tables. Only the database is read, so edits to the study change nothing."""

import json
import sqlite3
import sys
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd
from pydantic import TypeAdapter

from synth.arrays import Floats, Ints
from synth.files import PathLike
from synth.study.checks import ITEMS
from synth.study.database import database_path, snapshot, stored_design, unrecorded
from synth.study.participant import listener_name
from synth.study.questions import Questions
from synth.study.task import Task
from synth.study.tasks import task_named

_QUESTIONS: TypeAdapter[Questions] = TypeAdapter(Questions)


@dataclass(frozen=True)
class StudyTables:
    """See :func:`read_tables`."""

    task: str
    simulated: bool
    design: dict[str, Any]
    participants: pd.DataFrame
    checks: pd.DataFrame
    trials: pd.DataFrame
    samples: pd.DataFrame
    consents: pd.DataFrame
    questionnaires: pd.DataFrame
    unrecorded: dict[str, int]
    pilot: bool


def read_tables(source: PathLike, *, simulated: bool = False, pilot: bool = False) -> StudyTables:
    """The data of a study folder (or its ``simulated`` or ``pilot`` data), or of the database ``source``.

    Every table has a ``simulated`` column, and a pilot's have a ``pilot`` column. Listeners are p0001,
    p0002... or sim0001... or pilot0001... Times of day are UTC.

    ``participants``, one row for each person who consented:
        listener; condition ("" in a task without any); status (started, complete, screened_out,
        stopped, or withdrawn, which leaves no row in any other table);
        completed; passed_checks (missing until the checks are over); sides_passed and huggins_passed (missing
        if not taken), sides_attempts and huggins_attempts; repeat (the same ``person`` had already heard
        trials or failed the checks in another record; only 0.1.0 made such records); person (the
        recruiter's id, or ""); languages (joined by "; "); trials_planned; trials_done; started; last_seen;
        consent (its row in ``consents``); and ``url_NAME`` for each URL parameter.
    ``checks``, one row for each attempt:
        listener; name (volume, sides, huggins); attempt (1, 2); correct; items; passed; answers ([] for an
        attempt that was left part of the way through, which fails).
    ``trials``, one row for each stored trial:
        listener; trial (from 1, in the order heard); practice (which includes a demonstration);
        the stimulus's manifest columns, as numbers where they all are (one that shares a name with ours
        becomes ``stimulus_NAME``); rating (0 to 1; missing if the task asks none); rt_s (from the end of the
        sound); input (mouse, keys, touch, none); latency_s (the output delay, already allowed for; missing if
        the browser did not tell it); interrupted (the page was hidden, or the sound stalled); replayed (an
        earlier page began it); saved.
    ``samples``, the continuous responses, on the audio clock from the first sample of the sound:
        listener (categorical); trial; time_s; value.
    ``questionnaires``, one row for each listener who answered one:
        listener; ``before_NAME`` and ``after_NAME`` for each question (ticked options joined by "; ").

    ``unrecorded`` counts the people without a row: those who ``declined``, and the ``erased``.
    Each task's own columns and values are in ``help("synth.study.tasks.NAME")``.
    ``design`` holds the settings under which the data was collected, such as ``design["trials"]["pause_s"]``.
    """
    path = database_path(source, simulated=simulated, pilot=pilot) if Path(source).is_dir() else source
    with snapshot(path) as db:
        design, others = stored_design(db), unrecorded(db)
        simulated, pilot = map(bool, db.execute("SELECT simulated, pilot FROM study").fetchone())
        people = pd.read_sql("SELECT * FROM participants ORDER BY number", db)
        checks = pd.read_sql("SELECT * FROM checks ORDER BY participant, rowid", db)
        consents = pd.read_sql("SELECT id AS consent, text FROM consents", db)
        names = {
            number: listener_name(number, simulated=simulated, pilot=pilot) for number in people["number"]
        }
        questionnaires = _questionnaires(db, design, names)
        task = task_named(design["task"])
        fields = [name for name in task.response.model_fields if name != "values"]
        answers, values = _answers(db, fields)
    checks = checks.assign(
        listener=checks["participant"].map(names).astype(str),
        items=checks["name"].map(lambda name: ITEMS[name][0]),
        passed=checks["passed"].astype(bool),
    )[["listener", "name", "attempt", "correct", "items", "passed", "answers"]]
    participants = _participants(people.assign(listener=list(names.values())), checks)
    trials = _trials(task, design["trials"], answers, fields, names)
    samples = _samples(task, trials, answers["count"].to_numpy(dtype=int), values)
    marks = {"simulated": simulated} | ({"pilot": True} if pilot else {})
    frames = {"participants": participants, "checks": checks, "trials": trials, "samples": samples}
    frames |= {"consents": consents, "questionnaires": questionnaires}
    marked = {name: frame.assign(**marks) for name, frame in frames.items()}
    return StudyTables(design["task"], simulated, design, unrecorded=others, pilot=pilot, **marked)


def _questionnaires(db: sqlite3.Connection, design: dict[str, Any], names: dict[int, str]) -> pd.DataFrame:
    asked = {part: _QUESTIONS.validate_python(design.get(part, [])) for part in ("before", "after")}
    rows: dict[int, dict[str, Any]] = {}
    for number, part, answers in db.execute("SELECT * FROM questionnaires ORDER BY participant"):
        row = rows.setdefault(number, {"listener": names[number]})
        given = json.loads(answers)
        row |= {f"{part}_{each.name}": each.cell(given.get(each.name)) for each in asked[part]}
    columns = [f"{part}_{question.name}" for part, questions in asked.items() for question in questions]
    return pd.DataFrame(rows.values(), columns=["listener", *columns]).convert_dtypes()


def _time(seconds: pd.Series) -> pd.Series:
    return pd.to_datetime(seconds.astype(float).round(), unit="s", utc=True)


def _participants(people: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    table = people[["listener", "condition", "status"]].assign(
        completed=people["status"] == "complete", passed_checks=people["passed_checks"].astype("boolean")
    )
    for name in ("sides", "huggins"):
        tries = checks[checks["name"] == name].groupby("listener")["passed"]
        table[f"{name}_passed"] = tries.any().astype("boolean").reindex(table["listener"]).array
        table[f"{name}_attempts"] = tries.size().reindex(table["listener"], fill_value=0).to_numpy()
    table = table.assign(
        repeat=people["repeat"].astype(bool),
        person=people["person"],
        languages=["; ".join(json.loads(text)) for text in people["languages"].fillna("[]")],
        trials_planned=people["trials_planned"],
        trials_done=people["trials_done"],
        started=_time(people["started"]),
        last_seen=_time(people["last_seen"]),
        consent=people["consent"],
    )
    return table.join(pd.DataFrame([json.loads(ids) for ids in people["ids"]]).add_prefix("url_"))


def _answers(db: sqlite3.Connection, fields: list[str]) -> tuple[pd.DataFrame, Floats]:
    """A row for each trial, and all continuous responses end to end: ``count`` values for each."""
    rows, values = [], array("d")
    for participant, trial, stimulus, saved, text in db.execute(
        "SELECT participant, trial, stimulus, saved, response "
        "FROM responses JOIN plans USING (participant, trial) ORDER BY participant, trial"
    ):
        response = orjson.loads(text)
        values.fromlist(response["values"])
        stored = (participant, trial, sys.intern(stimulus), saved, len(response["values"]))
        rows.append((*stored, *map(response.get, fields)))
    columns = ["participant", "trial", "stimulus", "saved", "count", *fields]
    return pd.DataFrame(rows, columns=columns), np.asarray(values)


def _stimuli(task: Task, texts: pd.Series) -> pd.DataFrame:
    """Listeners share their stimuli, so each is parsed once."""
    codes, distinct = pd.factorize(texts)
    stimuli = task.tidy(pd.DataFrame([json.loads(text) for text in distinct]))
    if len(stimuli):
        stimuli = stimuli.astype(dict.fromkeys(stimuli.columns[stimuli.isna().all()], float))
    return stimuli.take(codes).reset_index(drop=True)


def _trials(
    task: Task, section: dict[str, Any], answers: pd.DataFrame, fields: list[str], names: dict[int, str]
) -> pd.DataFrame:
    stimuli = _stimuli(task, answers["stimulus"])
    given = answers[fields].astype(
        {"rating": float, "rt_s": float, "latency_s": float, "interrupted": bool, "replayed": bool}
    )
    given = task.tidy_answers(given, section)
    ours = ["listener", "trial", *given.columns, "saved", "simulated", "pilot"]
    parts = [
        answers["participant"].map(names).astype(str).rename("listener"),
        answers["trial"].astype(int),
        stimuli.rename(columns={name: f"stimulus_{name}" for name in ours}).astype({"practice": bool}),
        given,
        _time(answers["saved"]),
    ]
    return pd.concat(parts, axis=1)


def _samples(task: Task, trials: pd.DataFrame, counts: Ints, values: Floats) -> pd.DataFrame:
    """Millions of rows, so each column is made once, in a compact type."""
    clock = (np.arange(counts.max(initial=0)) * (task.step_s or 0)).round(3)
    columns = {
        "listener": pd.Categorical(trials["listener"]).repeat(counts),
        "trial": trials["trial"].to_numpy(dtype=np.int32).repeat(counts),
        "time_s": np.concatenate([[], *(clock[:count] for count in counts)]),
        "value": values,
    }
    return pd.DataFrame(columns, copy=False)
