"""The SQLite file of a study: where it is, and how it is read."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from synth.errors import SynthError
from synth.files import PathLike
from synth.study.schema import SCHEMA_VERSION, migrate, schema_version
from synth.tables import name_key

#: How long a reader waits for a commit to end, and a commit for a reader.
_PATIENCE_S = 30
#: The byte of an SQLite file's header that is 2 if the file uses a write-ahead log.
_LOG_FLAG = slice(18, 19)


def database_path(folder: PathLike, *, simulated: bool = False, pilot: bool = False) -> Path:
    """Where a study keeps its participants' data, or apart from that, its simulated or its pilot data."""
    return Path(folder) / f"{'simulated' if simulated else 'pilot' if pilot else 'data'}.sqlite"


def has_data(path: PathLike) -> bool:
    """Whether there is a database at ``path``. A journal that has lost its database is refused.

    SQLite would delete such a journal, or apply it to the wrong file, and it may hold the only copy of data.
    """
    file = Path(path).resolve()
    log, journal = Path(f"{file}-wal"), Path(f"{file}-journal")
    exists = _has_bytes(file)
    if _has_bytes(log) and not (exists and _uses_log(file)):
        orphan = log
    elif not exists and _has_bytes(journal):
        orphan = journal
    else:
        return exists
    raise SynthError(
        f"{orphan}: is part of a {file.name} that has been moved or replaced, and may hold its answers; "
        "put that file back, or move this one beside it"
    )


def _has_bytes(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _uses_log(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(_LOG_FLAG.stop)[_LOG_FLAG] == b"\x02"


def connect(path: PathLike) -> sqlite3.Connection:
    """A connection whose transactions are begun by hand. The path "" gives a temporary database."""
    connection = sqlite3.connect(path, timeout=_PATIENCE_S, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    connection.create_function("name_key", 1, name_key, deterministic=True)
    return connection


@contextmanager
def explained(path: PathLike) -> Iterator[None]:
    """Turn SQLite's errors into one line."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise SynthError(
            f"{path}: cannot be used ({error}); check free space and permissions, or restore a backup"
        ) from error


@contextmanager
def snapshot(path: PathLike, *, brief: bool = False) -> Iterator[sqlite3.Connection]:
    """The data as it is at one moment, in the current schema, even while a server adds to it.

    Saves wait while the file is read, so the block gets a temporary copy unless it is ``brief``. An older
    schema is migrated in that copy, never in the file.
    """
    if not has_data(path):
        piloted = has_data(database_path(Path(path).parent, pilot=True))
        cure = "read the pilot's with `pilot=True`" if piloted else "collect some with synth study serve"
        raise SynthError(f"{path}: does not exist, so there is no data yet; {cure}")
    with explained(path), closing(connect(path)) as file, closing(connect("")) as copy:
        file.execute("BEGIN")
        version = schema_version(file, path)
        if not version:
            raise SynthError(
                f"{path}: holds no study; if it was parted from a {Path(path).name}-wal, put that beside it"
            )
        if brief and version == SCHEMA_VERSION:
            yield file
            return
        file.backup(copy)
        file.close()
        migrate(copy, path)
        yield copy


def stored_design(connection: sqlite3.Connection) -> dict[str, Any]:
    """The design under which the data was collected. See :func:`synth.study.definition.design`."""
    return dict(json.loads(connection.execute("SELECT design FROM study").fetchone()[0]))


def unrecorded(connection: sqlite3.Connection) -> dict[str, int]:
    """How many people have no record, because they ``declined`` or were ``erased``."""
    query = "SELECT (SELECT count(*) FROM declines) AS declined, (SELECT count(*) FROM erased) AS erased"
    return dict(connection.execute(query).fetchone())


def has_participants(path: PathLike) -> bool:
    """Whether there is a database at ``path`` that holds anyone's record."""
    if not has_data(path):
        return False
    with snapshot(path, brief=True) as db:
        return db.execute("SELECT 1 FROM participants").fetchone() is not None
