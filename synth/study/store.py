"""Writing a study's data. Once a method returns, its change is on the disk. A repeat changes nothing."""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Self

from synth.errors import SynthError
from synth.files import PathLike
from synth.study.checks import Attempt, right_answers, standing
from synth.study.database import database_path
from synth.study.datafile import DataFile
from synth.study.definition import Study, design
from synth.study.enrolment import free_place, mark_repeat, record_of, screen_out_repeats
from synth.study.participant import Participant
from synth.study.plans import Trial, plan
from synth.study.questions import Question, answered
from synth.study.removal import delete_answers
from synth.study.responses import Moved, Part, Refused, Response, Stranger, Superseded, fits

_NEXT_NUMBER = """
SELECT coalesce(max(number), 0) + 1 FROM (SELECT number FROM participants UNION ALL SELECT number FROM erased)
"""


class Store:
    """The database of ``study``, made if need be. Threads may share it. Trials are numbered from 1.

    ``simulated`` and ``pilot`` mark every record for good, and use another file. ``path`` overrides the file.

    >>> with Store(study, simulated=True) as store:
    ...     listener = store.enrol().number
    ...     while attempt := store.next_check(listener):
    ...         store.save_check(listener, attempt, right_answers(study.settings.seed, listener, attempt))
    ...     for number, trial in enumerate(store.trials(listener), 1):
    ...         store.save_trial(listener, number, Response(values=[0] * sample_count(study.settings, trial)))
    """

    def __init__(
        self, study: Study, *, simulated: bool = False, pilot: bool = False, path: PathLike | None = None
    ) -> None:
        self.study, self.simulated, self.pilot = study, simulated, pilot
        self.path = path or database_path(study.folder, simulated=simulated, pilot=pilot)
        self.design = design(study, with_audio=not simulated)
        self._lock, self._enrolling = threading.RLock(), threading.RLock()
        self._file = DataFile(self.design, self.path, simulated=simulated, pilot=pilot)
        self._db, self.id = self._file.db, self._file.study_id
        self._design_text = self._rows("SELECT design FROM study")[0][0]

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
            with self._file.transaction():
                yield

    def _rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            if not self._db.in_transaction:
                self._file.check_place()
            return self._db.execute(query, values).fetchall()

    def _update(self, listener: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._db.execute(
            f"UPDATE participants SET {assignments} WHERE number = ?", (*columns.values(), listener)
        )

    def participant(self, number: int) -> Participant:
        """The record of listener ``number``."""
        if not (rows := self._rows("SELECT * FROM participants WHERE number = ?", number)):
            raise Stranger("this record has been erased")
        return Participant.from_row(rows[0])

    def agreed_text(self, listener: int) -> str:
        """The consent text that the listener agreed to."""
        query = "SELECT text FROM participants JOIN consents ON consent = id WHERE number = ?"
        return str(self._rows(query, listener)[0][0])

    def owner(self, token: str, tab: str | None = None) -> int:
        """The listener whose record ``token`` opens. A ``tab`` must be the record's live one."""
        rows = self._rows("SELECT number, tab FROM participants WHERE token = ?", token)
        if not rows and self._rows("SELECT 1 FROM participants WHERE old_token = ?", token):
            raise Moved("this record has gone to another browser")
        if not rows:
            raise Stranger("this token opens no record")
        if tab not in (None, rows[0]["tab"]):
            raise Superseded("the study is open in another tab")
        return int(rows[0]["number"])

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

    def admit(self, ids: Mapping[str, str], request: str) -> tuple[Participant, bool]:
        """The one record of a person who has consented, and whether the browser that asks may have it.

        A record follows its id to another browser only until a trial has been heard. After that an id, which
        may be guessed or given out twice, must not be enough to add to someone's answers.
        """
        with self._enrolling:
            with self.transaction():
                self._db.execute("DELETE FROM declines WHERE request = ?", [request])
                if rows := self._rows("SELECT * FROM participants WHERE request = ?", request):
                    return Participant.from_row(rows[0]), True
                if row := record_of(self._db, self.study.settings.recruitment.person(ids)):
                    known = Participant.from_row(row)
                    if known.status != "started" or known.heard_trials:
                        return known, False
                    self._move(known, ids, request)
                    return self.participant(known.number), True
            return self.enrol(ids, request), True

    def decline(self, request: str) -> None:
        """Count a browser that has said no, unless it goes on to consent."""
        with self.transaction():
            self._db.execute("INSERT OR IGNORE INTO declines VALUES (?)", [request])

    def _move(self, participant: Participant, ids: Mapping[str, str], request: str) -> None:
        """Give a record to another browser. Failed attempts stand, but a pass was for other equipment."""
        listener = participant.number
        self.claim(listener, secrets.token_hex(16))
        if self.participant(listener).status == "started":
            self._db.execute("DELETE FROM checks WHERE participant = ? AND passed", [listener])
            self._update(listener, passed_checks=None)
        self._update(
            listener,
            token=secrets.token_urlsafe(32),
            old_token=participant.token,
            request=request,
            consent=self._consent(),
            ids=json.dumps(self.study.settings.recruitment.kept(ids)),
            last_seen=time.time(),
        )

    def _consent(self) -> int:
        """The row of today's consent text, added if need be."""
        text = self.study.settings.consent
        self._db.execute("INSERT OR IGNORE INTO consents (text) VALUES (?)", [text])
        return int(self._rows("SELECT id FROM consents WHERE text = ?", text)[0][0])

    def enrol(self, ids: Mapping[str, str] | None = None, request: str | None = None) -> Participant:
        """Add a record, with a condition and a plan. For a person who may have one, use :meth:`admit`."""
        recruitment, request = self.study.settings.recruitment, request or secrets.token_hex(16)
        kept, person = recruitment.kept(ids or {}), recruitment.person(ids or {})
        # Planning takes a moment, so it has a lock of its own and other listeners' saves need not wait.
        with self._enrolling:
            number = self._rows(_NEXT_NUMBER)[0][0]
            with self._lock:
                condition, rank = free_place(self._db, self.study.conditions)
            trials = [json.dumps(trial) for trial in plan(self.study, number, condition, rank)]
            with self.transaction():
                if not self._rows("SELECT 1 FROM study WHERE design = ?", self._design_text):
                    raise SynthError(f"{self.path}: another server has changed the study; restart this one")
                consent = self._consent()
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

    def claim(self, listener: int, tab: str) -> None:
        """Make ``tab`` the live one. A check that the last had begun has failed, and a trial is replayed."""
        with self.transaction():
            participant = self.participant(listener)
            if participant.tab == tab:
                return
            if participant.begun and participant.on_trials:
                self._update(listener, abandoned=True)
            elif participant.begun and (attempt := self.next_check(listener)):
                self._record_attempt(listener, attempt, answers=[], correct=0, passed=False)
            self._update(listener, tab=tab, begun=False)

    def begin(self, listener: int, step: Attempt | int) -> None:
        """Note that the live tab is about to play ``step``: an attempt at a check, or a trial's number."""
        with self.transaction():
            participant = self.participant(listener)
            due = participant.trials_done + 1 if participant.on_trials else self.next_check(listener)
            if participant.status != "started" or step != due:
                raise Refused("that is not the next step")
            self._update(listener, begun=True, last_seen=time.time())

    def save_languages(self, listener: int, languages: Sequence[str]) -> None:
        """Store the languages that the listener is fluent in. The first answer stands."""
        with self.transaction():
            self._db.execute(
                "UPDATE participants SET languages = ? WHERE number = ? "
                "AND languages IS NULL AND status = 'started'",
                (json.dumps(list(languages)), listener),
            )

    def questions(self, part: Part) -> list[Question]:
        """The questionnaire before or after the trials. Simulated listeners get none."""
        return [] if self.simulated else getattr(self.study.settings, part)

    def _has_answered(self, listener: int, part: Part) -> bool:
        return bool(
            self._rows("SELECT 1 FROM questionnaires WHERE participant = ? AND part = ?", listener, part)
        )

    def questionnaire_due(self, participant: Participant) -> Part | None:
        """The questionnaire that the listener must answer now, if any."""
        part: Part = "before" if participant.trials_left else "after"
        asked = participant.status == "started" and self.questions(part)
        return part if asked and not self._has_answered(participant.number, part) else None

    def save_questionnaire(self, listener: int, part: Part, answers: Mapping[str, object]) -> None:
        """Store the answers to a questionnaire. The first ones stand."""
        with self.transaction():
            if self._has_answered(listener, part):
                return
            if part != self.questionnaire_due(self.participant(listener)):
                raise Refused("that questionnaire is not the next step")
            if not answered(self.questions(part), answers):
                raise Refused("those are not answers to the questionnaire")
            self._db.execute(
                "INSERT INTO questionnaires VALUES (?, ?, ?)", (listener, part, json.dumps(answers))
            )
            self._update(listener, status="complete" if part == "after" else "started", last_seen=time.time())

    def stop(self, listener: int) -> None:
        """End the study early for a listener, and keep their answers."""
        with self.transaction():
            if self.participant(listener).status == "started":
                self._update(listener, status="stopped", begun=False, last_seen=time.time())

    def withdraw(self, listener: int) -> None:
        """Delete a listener's answers, from the file's bytes too. This cannot be part of a transaction."""
        with self._lock:
            with self.transaction():
                if self.participant(listener).status != "withdrawn":
                    delete_answers(self._db, listener)
                    self._update(listener, status="withdrawn", begun=False, last_seen=time.time())
            self._file.sweep()

    def checks(self, listener: int) -> list[dict]:
        """The listener's attempts so far, in order: ``name``, ``attempt``, ``correct`` and ``passed``."""
        rows = self._rows("SELECT * FROM checks WHERE participant = ? ORDER BY rowid", listener)
        return [dict(row) for row in rows]

    def next_check(self, listener: int) -> Attempt | None:
        """The check that the listener must take now, if any."""
        if self.participant(listener).status != "started":
            return None
        due = standing(self.study.settings, self.checks(listener))
        return due if isinstance(due, Attempt) else None

    def save_check(self, listener: int, attempt: Attempt, answers: Sequence[int]) -> None:
        """Mark and store an attempt at a check. The first answer stands."""
        with self.transaction():
            if any(Attempt(done["name"], done["attempt"]) == attempt for done in self.checks(listener)):
                return
            if attempt != self.next_check(listener):
                raise Refused("that check is not the next one")
            key = right_answers(self.study.settings.seed, listener, attempt)
            if len(answers) != len(key):
                raise Refused(f"that check needs {len(key)} answers")
            correct = sum(given == right for given, right in zip(answers, key, strict=True))
            self._record_attempt(listener, attempt, answers, correct, passed=correct == len(key))

    def _record_attempt(
        self, listener: int, attempt: Attempt, answers: Sequence[int], correct: int, passed: bool
    ) -> None:
        settings = self.study.settings
        mark_repeat(self._db, listener)
        self._db.execute(
            "INSERT INTO checks VALUES (?, ?, ?, ?, ?, ?)",
            (listener, attempt.name, attempt.number, json.dumps(answers), correct, passed),
        )
        outcome = standing(settings, self.checks(listener))
        passed_checks = None if isinstance(outcome, Attempt) else outcome
        self._update(listener, passed_checks=passed_checks, begun=False, last_seen=time.time())
        if outcome is False and settings.checks.on_failure == "stop":
            self._update(listener, status="screened_out")
            screen_out_repeats(self._db)

    def save_trial(self, listener: int, number: int, response: Response) -> None:
        """Store the answer to a trial. Trials come in order, after the checks. The first answer stands."""
        with self.transaction():
            participant, trial = self.participant(listener), self.trial(listener, number)
            if number <= participant.trials_done:
                return
            if not participant.on_trials or number != participant.trials_done + 1:
                raise Refused(f"trial {number} is not the next step")
            if not fits(response, self.study.settings, trial):
                raise Refused(f"that is not an answer to trial {number}")
            mark_repeat(self._db, listener)
            if participant.abandoned:
                response = response.model_copy(update={"replayed": True})
            now = time.time()
            self._db.execute(
                "INSERT INTO responses VALUES (?, ?, ?, ?)",
                (listener, number, response.model_dump_json(), now),
            )
            last = number == participant.trials_planned and not self.questions("after")
            status = "complete" if last else "started"
            self._update(
                listener, trials_done=number, status=status, begun=False, abandoned=False, last_seen=now
            )
