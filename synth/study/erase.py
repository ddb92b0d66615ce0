"""Removing one person from a study's data."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from synth.errors import SynthError
from synth.options import Option, public
from synth.results import Result
from synth.study.copies import copies_holding
from synth.study.database import database_path, explained, snapshot
from synth.study.datafile import DataFile
from synth.study.definition import Pilot, StudyFolder
from synth.study.participant import listener_name
from synth.study.removal import delete_record
from synth.tables import name_key

_RECORDS = """
SELECT number, person, trials_done FROM participants
UNION ALL SELECT number, '', 0 FROM erased ORDER BY number
"""


@dataclass(frozen=True, repr=False)
class Erasure(Result):
    """``listeners`` are our ids for the person. ``copies`` are the files that still hold their data."""

    listeners: list[str]
    trials: int
    database: Path
    copies: list[Path]

    def summary(self) -> str:
        return f"{' and '.join(self.listeners)}, with {self.trials} trial(s), from {self.database}"

    def rows(self) -> list[dict[str, Any]]:
        return [{"copy": path} for path in self.copies]


def _records_of(records: list[sqlite3.Row], given: str, path: Path, pilot: bool) -> list[sqlite3.Row]:
    """Every record of the one person whom ``given`` names."""
    key = name_key(given)

    def whose(record: sqlite3.Row) -> str | int:
        return name_key(record["person"]) or int(record["number"])

    def names(record: sqlite3.Row) -> set[str]:
        ours, theirs = listener_name(record["number"], pilot=pilot), name_key(record["person"])
        return {ours, f"listener:{ours}", *([theirs, f"person:{theirs}"] if theirs else [])}

    people = {whose(record) for record in records if key in names(record)}
    if not people:
        raise SynthError(
            f"{path}: has nobody called {given!r}; give a listener such as p0001, or a recruiter's id"
        )
    if len(people) > 1:
        raise SynthError(
            f"{path}: {given} is our id for one person and the recruiter's for another; "
            f"write listener:{given} or person:{given}"
        )
    return [record for record in records if whose(record) in people]


@public
def erase_participant(
    folder: StudyFolder,
    participant: Annotated[str, Option("Our id, such as p0001, or the recruiter's.", "ID")],
    *,
    pilot: Pilot = False,
    force: Annotated[bool, Option("Erase without asking.")] = False,
    confirm: Annotated[Callable[[str], bool] | None, Option("Is asked, unless `force` is set.")] = None,
) -> Erasure:
    """Remove all that the database has of one person, for good. Safe while the study runs.

    Exports, analyses and backups are not changed: the result names those that still hold the person.

    >>> import shutil
    >>> erase_participant(shutil.copytree("studies/illusion", "fewer"), "p0002", force=True).listeners
    ['p0002']
    """
    path = database_path(folder, pilot=pilot)
    with snapshot(path, brief=True) as db:
        records = _records_of(db.execute(_RECORDS).fetchall(), participant, path, pilot)
    listeners = {record["number"]: listener_name(record["number"], pilot=pilot) for record in records}
    trials, person = sum(record["trials_done"] for record in records), records[0]["person"]
    who = " and ".join(listeners.values()) + (f" ({person!r})" if person else "")
    if not force and not (confirm and confirm(f"Erase {who}, with {trials} trial(s), for good?")):
        raise SynthError(f"{path}: {who} was not erased; confirm it, or use `force=True`")
    with explained(path), closing(DataFile(None, path, pilot=pilot)) as file:
        with file.transaction():
            for number in listeners:
                delete_record(file.db, number)
        file.sweep()
    copies = copies_holding(path, file.study_id, listeners, [person])
    return Erasure(list(listeners.values()), trials, path, copies)
