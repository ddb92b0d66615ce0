"""Writing a study's data. Once a method returns, its change is on the disk. A repeat changes nothing."""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from synth.errors import SynthError
from synth.files import PathLike
from synth.study.allocation import free_place, mark_repeat
from synth.study.checks import Attempt, right_answers, standing
from synth.study.database import database_path
from synth.study.definition import Study, design
from synth.study.opening import open_for
from synth.study.plans import Trial, plan
from synth.study.responses import Refused, Response, Stranger, fits


@dataclass(frozen=True)
class Participant:
    """A listener's record. ``status`` is started, complete or screened_out."""

    number: int
    token: str
    condition: str
    ids: dict[str, str]
    has_languages: bool
    status: str
    passed_checks: bool | None
    trials_planned: int
    trials_done: int

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        return cls(
            number=row["number"],
            token=row["token"],
            condition=row["condition"],
            ids=json.loads(row["ids"]),
            has_languages=row["languages"] is not None,
            status=row["status"],
            passed_checks=None if row["passed_checks"] is None else bool(row["passed_checks"]),
            trials_planned=row["trials_planned"],
            trials_done=row["trials_done"],
        )


class Store:
    """The database of ``study``, made if need be. Threads may share it. Trials are numbered from 1.

    ``simulated`` marks every record for good, and uses another file. ``path`` overrides the file.

    >>> with Store(study, simulated=True) as store:
    ...     listener = store.enrol().number
    ...     while attempt := store.next_check(listener):
    ...         store.save_check(listener, attempt, right_answers(study.settings.seed, listener, attempt))
    ...     for number, trial in enumerate(store.trials(listener), 1):
    ...         store.save_trial(listener, number, Response(values=[0] * sample_count(study.settings, trial)))
    """

    def __init__(self, study: Study, *, simulated: bool = False, path: PathLike | None = None) -> None:
        self.study = study
        self.path = path or database_path(study.folder, simulated=simulated)
        self.design = design(study, with_audio=not simulated)
        self._lock, self._enrolling = threading.RLock(), threading.Lock()
        self._db = open_for(self.design, self.path, simulated=simulated)
        self.id, self._design_text = self._rows("SELECT id, design FROM study")[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit every save in the block together, at its end, or none of them."""
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield

    def _rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def participant(self, number: int) -> Participant:
        """The record of listener ``number``."""
        return Participant.from_row(self._rows("SELECT * FROM participants WHERE number = ?", number)[0])

    def owner(self, token: str) -> int:
        """The listener whose record ``token`` opens."""
        rows = self._rows("SELECT number FROM participants WHERE token = ?", token)
        if not rows:
            raise Stranger("this token opens no record")
        return int(rows[0][0])

    def trials(self, listener: int) -> list[Trial]:
        """The listener's plan."""
        rows = self._rows("SELECT stimulus FROM plans WHERE participant = ? ORDER BY trial", listener)
        return [json.loads(row[0]) for row in rows]

    def trial(self, listener: int, number: int) -> Trial:
        """One trial of the listener's plan."""
        rows = self._rows("SELECT stimulus FROM plans WHERE participant = ? AND trial = ?", listener, number)
        if not rows:
            raise Refused(f"there is no trial {number}")
        return dict(json.loads(rows[0][0]))

    def enrol(self, ids: Mapping[str, str] | None = None, request: str | None = None) -> Participant:
        """Add a listener who has consented, with a condition and a plan. One ``request`` makes one."""
        settings, request = self.study.settings, request or secrets.token_hex(16)
        kept = {name: ids[name] for name in settings.recruitment.parameters if ids and ids.get(name)}
        person = next((kept[name] for name in settings.recruitment.person_ids if name in kept), "")
        # Planning takes a moment, so it has a lock of its own and other listeners' saves need not wait.
        with self._enrolling:
            if rows := self._rows("SELECT * FROM participants WHERE request = ?", request):
                return Participant.from_row(rows[0])
            number = self._rows("SELECT coalesce(max(number), 0) + 1 FROM participants")[0][0]
            with self._lock:
                condition, rank = free_place(self._db, self.study.conditions)
            trials = [json.dumps(trial) for trial in plan(self.study, number, condition, rank)]
            with self.transaction():
                if not self._rows("SELECT 1 FROM study WHERE design = ?", self._design_text):
                    raise SynthError(f"{self.path}: another server has changed the study; restart this one")
                self._db.execute("INSERT OR IGNORE INTO consents (text) VALUES (?)", (settings.consent,))
                consent = self._rows("SELECT id FROM consents WHERE text = ?", settings.consent)[0][0]
                identity = (number, secrets.token_urlsafe(32), request, consent, condition, rank, person)
                self._db.execute(
                    "INSERT INTO participants (number, token, request, consent, condition, rank, person, "
                    "ids, trials_planned, started, last_seen) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (*identity, json.dumps(kept), len(trials), time.time(), time.time()),
                )
                self._db.executemany(
                    "INSERT INTO plans VALUES (?, ?, ?)", [(number, *trial) for trial in enumerate(trials, 1)]
                )
                mark_repeat(self._db, number)
        return self.participant(number)

    def save_languages(self, listener: int, languages: Sequence[str]) -> None:
        """Store the languages that the listener is fluent in. The first answer stands."""
        with self.transaction():
            self._db.execute(
                "UPDATE participants SET languages = ? WHERE number = ? AND languages IS NULL",
                (json.dumps(list(languages)), listener),
            )

    def checks(self, listener: int) -> list[dict]:
        """The listener's attempts so far, in order: ``name``, ``attempt``, ``correct`` and ``passed``."""
        rows = self._rows("SELECT * FROM checks WHERE participant = ? ORDER BY rowid", listener)
        return [dict(row) for row in rows]

    def next_check(self, listener: int) -> Attempt | None:
        """The check that the listener must take now, if any."""
        due = standing(self.study.settings, self.checks(listener))
        return due if isinstance(due, Attempt) else None

    def save_check(self, listener: int, attempt: Attempt, answers: Sequence[int]) -> None:
        """Mark and store an attempt at a check. The first answer stands."""
        settings = self.study.settings
        with self.transaction():
            if any(Attempt(done["name"], done["attempt"]) == attempt for done in self.checks(listener)):
                return
            if attempt != self.next_check(listener):
                raise Refused("that check is not the next one")
            key = right_answers(settings.seed, listener, attempt)
            if len(answers) != len(key):
                raise Refused(f"that check needs {len(key)} answers")
            mark_repeat(self._db, listener)
            correct = sum(given == right for given, right in zip(answers, key, strict=True))
            self._db.execute(
                "INSERT INTO checks VALUES (?, ?, ?, ?, ?, ?)",
                (listener, attempt.name, attempt.number, json.dumps(answers), correct, correct == len(key)),
            )
            outcome = standing(settings, self.checks(listener))
            stopped = outcome is False and settings.checks.on_failure == "stop"
            self._db.execute(
                "UPDATE participants SET passed_checks = ?, status = ?, last_seen = ? WHERE number = ?",
                (
                    None if isinstance(outcome, Attempt) else outcome,
                    "screened_out" if stopped else "started",
                    time.time(),
                    listener,
                ),
            )

    def save_trial(self, listener: int, number: int, response: Response) -> None:
        """Store the answer to a trial. Trials come in order, after the checks. The first answer stands."""
        with self.transaction():
            participant, trial = self.participant(listener), self.trial(listener, number)
            if number <= participant.trials_done:
                return
            ready = participant.status == "started" and participant.passed_checks is not None
            if not ready or number != participant.trials_done + 1:
                raise Refused(f"trial {number} is not the next step")
            if not fits(response, self.study.settings, trial):
                raise Refused(f"that is not an answer to trial {number}")
            mark_repeat(self._db, listener)
            now = time.time()
            self._db.execute(
                "INSERT INTO responses VALUES (?, ?, ?, ?)",
                (listener, number, response.model_dump_json(), now),
            )
            self._db.execute(
                "UPDATE participants SET trials_done = ?, status = ?, last_seen = ? WHERE number = ?",
                (number, "complete" if number == participant.trials_planned else "started", now, listener),
            )
