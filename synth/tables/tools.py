"""What particular programs leave unsaid in their tables: the names of columns, or a unit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from synth.tables.names import column_key
from synth.tables.table import Table

_AUBIO_NOTE = re.compile(r"\d+\.0{6}(\t\d+\.\d{6}){2}")
#: aubio prints the time alone where a note ends that never began.
_AUBIO_STRAY_TIME = r"\d+\.\d{6}"
#: Tony and Sonic Visualiser write times to the nanosecond, and the value between them to six digits.
_TONY_NOTE = re.compile(r"\d+\.\d{9}([,\t])[\d.]{1,8}\1\d+\.\d{9}(\1.*)?")

#: The header of CREPE, which counts in seconds, and of PESTO, which counts in milliseconds.
CREPE_HEADER = ("time", "frequency", "confidence")
#: A step between frames in this range is neither seconds nor a count of frames.
_FRAME_MILLISECONDS = (2, 100)


def unheaded_notes(path: str, data: bytes, lines: Sequence[str]) -> Table | None:
    """The notes from aubio, Tony or Sonic Visualiser, if the first ``lines`` are spelt just as theirs are."""
    rows = [line.strip() for line in lines if line.strip()]
    notes = [row for row in rows if not re.fullmatch(_AUBIO_STRAY_TIME, row)]
    if notes and all(map(_AUBIO_NOTE.fullmatch, notes)):
        stray = re.compile(rf"(^\ufeff?|[\r\n]) *{_AUBIO_STRAY_TIME}[ \t]*(?![^\r\n])")
        return Table(path, stray.sub(r"\1", data.decode()).encode(), "\t", ("midi", "onset", "offset"), 3, 0)
    if rows and all(map(_TONY_NOTE.fullmatch, rows)):
        delimiter = rows[0].lstrip("0123456789.")[0]
        return Table(path, data, delimiter, ("time", "value", "duration", "label"), 4, 0, open_ended=True)
    return None


def is_visualiser_notes(header: Sequence[str]) -> bool:
    """Whether these are the columns of a layer of notes in Tony or Sonic Visualiser."""
    keys = list(map(column_key, header))
    return keys[:3] == ["time", "value", "duration"] and keys[3:] in (["label"], ["level", "label"])


def is_open_ended(header: Sequence[str]) -> bool:
    """Whether the last column takes any number of cells, as the pitch bends of basic-pitch do."""
    return len(header) > 3 and (column_key(header[-1]) == "pitch_bend" or is_visualiser_notes(header))


def with_pesto_units(table: Table) -> Table:
    """``table`` with the units of PESTO in its names. Only the file's name tells that it holds semitones."""
    if tuple(map(column_key, table.header)) != CREPE_HEADER:
        return table
    time, pitch, confidence = table.header
    starts = [table.number(cells[0], line) for line, cells in islice(table.rows(), 2)]
    if len(starts) == 2 and _FRAME_MILLISECONDS[0] <= starts[1] - starts[0] <= _FRAME_MILLISECONDS[1]:
        time = f"{time} (ms)"
    if Path(table.path).stem.lower().endswith(".semitones"):
        pitch = "midi"
    return replace(table, header=(time, pitch, confidence))
