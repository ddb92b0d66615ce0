"""Where a study's data has been copied to: exports, analyses and backups, in its folder or elsewhere."""

import os
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from synth.files import PathLike
from synth.study.definition import STIMULI_FOLDER
from synth.tables import name_key

#: Lists the places outside a study's folder that have been written to, one on each line.
LIST = "copies.txt"
_SQLITE = b"SQLite format 3\0"


def _noted(folder: Path) -> list[Path]:
    listed = folder / LIST
    lines = listed.read_text(encoding="utf-8", errors="surrogateescape") if listed.is_file() else ""
    return [Path(line) for line in lines.splitlines() if line]


def note_copy(folder: PathLike, place: PathLike) -> None:
    """Remember a file or folder that data has gone to. A study that cannot be written to keeps no list."""
    folder, place = Path(folder).resolve(), Path(place).resolve()
    with suppress(OSError):
        if not place.is_relative_to(folder) and place not in _noted(folder):
            with (folder / LIST).open("a", encoding="utf-8", errors="surrogateescape") as listed:
                print(place, file=listed)


def _files(folder: Path) -> Iterator[Path]:
    yield from (path for path in folder.rglob("*") if not path.is_relative_to(folder / STIMULI_FOLDER))
    for place in _noted(folder):
        yield from place.glob("*") if place.is_dir() else [place]


def _records(path: Path) -> list[tuple[str, int, str]]:
    """The study, number and person of each record in a database. Nothing is written, not even a journal."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as db,
    ):
        return db.execute("SELECT id, number, person FROM study, participants").fetchall()
    return []


def copies_holding(
    database: Path, study_id: str, listeners: dict[int, str], persons: Collection[str]
) -> list[Path]:
    """The tables and other databases that hold any of ``listeners``, and the reports made from such tables.

    ``listeners`` has our id for each number. In another study's database, only ``persons`` are looked for.
    """
    names = re.compile(rf"\b({'|'.join(listeners.values())})\b".encode())
    keys = {name_key(person) for person in persons} - {""}

    def holds(path: Path) -> bool:
        with path.open("rb") as file:
            if file.read(len(_SQLITE)) == _SQLITE:
                return any(
                    (study == study_id and number in listeners) or name_key(person) in keys
                    for study, number, person in _records(path)
                )
        return path.suffix in (".csv", ".json", ".html") and bool(names.search(path.read_bytes()))

    found = set()
    for path in _files(database.parent):
        if path.is_file() and os.access(path, os.R_OK) and not path.samefile(database) and holds(path):
            # A report and its figures draw on everyone in its tables, without naming them.
            report = [*path.parent.glob("report.html"), *path.parent.glob("*.pdf")]
            found |= {path, *(report if path.name == "listeners.csv" else ())}
    return sorted(found)
