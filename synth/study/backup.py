"""Copies of a study's database."""

import os
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from synth.files import PathLike, atomic, check_free, check_not_input
from synth.options import Force, Option, public
from synth.results import Result
from synth.study.copies import note_copy
from synth.study.database import database_path, snapshot
from synth.study.definition import Pilot, StudyFolder


@dataclass(frozen=True, repr=False)
class Backup(Result):
    """A checked copy of a database, and what it holds."""

    file: Path
    participants: int
    trials: int

    def summary(self) -> str:
        return f"{self.participants} participant(s) and {self.trials} trial(s) in {self.file}"

    def rows(self) -> list[dict[str, Any]]:
        return [vars(self)]


def backup_path(database: Path) -> Path:
    """Where a copy of ``database`` that is made now goes by default."""
    return database.parent / "backups" / f"{database.stem}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.sqlite"


@public
def backup_study(
    folder: StudyFolder,
    *,
    out: Annotated[
        PathLike | None, Option("The copy. Default: in backups, in `folder`, named by the time.", "FILE")
    ] = None,
    pilot: Pilot = False,
    force: Force = False,
) -> Backup:
    """Copy the study's database, as it is at one moment, into a single file. Safe while the study runs.

    >>> backup_study("studies/illusion", out="safe.sqlite").file.name
    'safe.sqlite'
    """
    database = database_path(folder, pilot=pilot)
    out = backup_path(database) if out is None else Path(out)
    check_not_input([out], [database_path(folder), database_path(folder, pilot=True)])
    check_free(out, force=force)
    with snapshot(database) as db, TemporaryDirectory() as scratch:
        participants, trials = db.execute("SELECT count(*), total(trials_done) FROM participants").fetchone()
        # This reads every row, so damage shows now, and it leaves the unused space behind.
        rebuilt = Path(scratch, database.name)
        db.execute("VACUUM INTO ?", [str(rebuilt)])
        with rebuilt.open("rb") as source, atomic(out, force=force) as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            os.fsync(copy.fileno())
    note_copy(folder, out)
    return Backup(out, participants, int(trials))
