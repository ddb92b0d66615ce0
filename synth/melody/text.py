"""Melodies in text and CSV files: a list of pitches, or a table with a pitch column."""

import re
from itertools import islice

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.files import PathLike
from synth.melody.melody import Melody
from synth.melody.names import NOTE_NAME, parse_pitch
from synth.melody.notation import DEFAULT_TEMPO
from synth.tables import Table, read_table
from synth.tables.names import column_key

MAX_NOTES = 1_000_000

_PITCH = ("pitch", "pitches", "pitch (midi)", "midi", "midi pitch", "midi note", "note name", "note", "notes")
_ONSET = ("onset", "onsets", "onset time", "start", "start time", "time")
_DURATION = ("duration", "durations", "dur")
_OFFSET = ("offset", "end", "end time")
_INCIDENTAL = ("", "source", "index", "velocity", "bar", "measure", "beat")
_SECONDS_IN = {
    **dict.fromkeys(["", "s", "sec", "secs", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "milliseconds"], 0.001),
    **dict.fromkeys(["beat", "beats"], 60 / DEFAULT_TEMPO),
}
_WITH_UNIT = re.compile(r"(\w+?)_?[(\[].+[)\]]|(\w+)_(?:ticks?|samples?|frames?|min|minutes)")
_RESTS = frozenset({"r", "rest"})
_MISTYPED_NOTE = re.compile(r"[A-H][#♯b♭]*|[A-Z][#♯b♭]*\d+", re.IGNORECASE)

#: Equal rows of fewer numbers than this are columns of something, not a list that runs over several lines.
_SHORTEST_WRAPPED_LINE = 8


def holds_melody(source: Table | PathLike) -> bool:
    """Whether a text file is a melody, and not a table of other numbers.

    It is if it has note names, or a pitch column and times, or nothing but a column of MIDI pitches.
    """
    table = source if isinstance(source, Table) else read_table(source, hints=_PITCH)
    if any(NOTE_NAME.fullmatch(cell) for _, cells in islice(table.ragged_rows(), 20) for cell in cells):
        return True
    column = table.find(*_PITCH)
    if column is None:
        return False
    if time_column(table, _ONSET) or time_column(table, _DURATION):
        return True
    if not set(map(column_key, table.header)) <= set(map(column_key, _PITCH + _INCIDENTAL)):
        return False
    if any(row[column].lower() in _RESTS for _, row in table.rows()):
        return True
    pitches = table.numbers(column)
    return bool(((pitches >= 0) & (pitches <= 127)).all())


def read_text_melody(path: PathLike) -> Melody:
    """The notes in a text file. Without onsets or durations they are isochronous, and not ``timed``."""
    table = read_table(path, hints=_PITCH)
    _check_length(table, table.data.count(b"\n") - table.skipped_lines)
    column = table.find(*_PITCH)
    if column is None:
        pitches = _pitches(table, _listed(table))
    else:
        if "source" in table and len(set(table.text("source"))) > 1:
            raise SynthError(f"{table.path}: holds the notes of several sources; save one melody a file")
        pitches = _pitches(table, [(line, row[column]) for line, row in islice(table.rows(), MAX_NOTES + 1)])
    notes = ~np.isnan(pitches)
    if not notes.any():
        raise SynthError(f"{table.path}: holds no notes; check that it is the right file")
    times = None if column is None else _times(table)
    if times is None:
        return Melody.isochronous(pitches[notes], source=table.path)
    return Melody(times[0][notes], times[1][notes], pitches[notes], table.path)


def _check_length(table: Table, notes: int) -> None:
    if notes > MAX_NOTES:
        raise SynthError(f"{table.path}: has more than the limit of {MAX_NOTES:,} notes; split it")


def _listed(table: Table) -> list[tuple[int, str]]:
    """The line and text of each pitch in a file without a pitch column."""
    if len(table.header) == 1 and _MISTYPED_NOTE.fullmatch(table.header[0]):
        problem = (
            f"{table.header[0]!r} is neither a clear header nor a note; write pitch, or a note such as C#4"
        )
        raise table.error_at(table.skipped_lines, problem)
    rows = [(line, " ".join(row).split()) for line, row in islice(table.ragged_rows(), MAX_NOTES + 1)]
    words = [(line, word) for line, row in rows for word in row or [""]]
    if table.delimiter == "," and len(rows) == 1 and not all(next(table.rows())[1]):
        raise table.error_at(
            rows[0][0], "a pitch is missing between two commas; fill it in or delete a comma"
        )
    if len(rows) > 1 and (widest := max(len(row) for _, row in rows)) > 1:
        numbers = [word for _, word in words if not NOTE_NAME.fullmatch(word) and word.lower() not in _RESTS]
        even = len(words) == widest * len(rows)
        if numbers and (len(table.header) > 1 or (even and widest < _SHORTEST_WRAPPED_LINE)):
            raise SynthError(
                f"{table.path}: has {widest} columns, and none is named pitch; name it in a header"
            )
    return words


def _pitches(table: Table, cells: list[tuple[int, str]]) -> Floats:
    """MIDI numbers, with NaN for a rest."""
    _check_length(table, len(cells))
    known: dict[str, float] = {}
    for line, cell in cells:
        if cell not in known:
            try:
                known[cell] = np.nan if cell.lower() in _RESTS else parse_pitch(cell.replace(",", "."))
            except SynthError as error:
                raise table.error_at(line, str(error)) from error
    return np.array([known[cell] for _, cell in cells])


def time_column(table: Table, names: tuple[str, ...] = _ONSET) -> tuple[str, float] | None:
    """The onset column, or another of ``names``, bare or with a unit, and the seconds in that unit."""
    for name in names:
        for unit, seconds in _SECONDS_IN.items():
            column = table.find(f"{name} {unit}", f"{name} ({unit})", f"{name}({unit})", f"{name} [{unit}]")
            if column is not None:
                return table.header[column], seconds
    return None


def _check_units(table: Table) -> None:
    """Refuse times in a unit that we cannot convert. Passing over them would give another rhythm."""
    for names in _ONSET, _DURATION, _OFFSET:
        for heading in () if time_column(table, names) else table.header:
            found = _WITH_UNIT.fullmatch(column_key(heading))
            if found and (found[1] or found[2]) in map(column_key, names):
                raise SynthError(
                    f"{table.path}: the unit of {heading[:40]!r} is unknown; give it in s, ms or beats"
                )


def _times(table: Table) -> tuple[Floats, Floats] | None:
    """Onsets and durations in seconds, each worked out from the other where only one is given."""
    _check_units(table)
    onsets, durations, offsets = (
        table.numbers(found[0], required=True) * found[1] if (found := time_column(table, names)) else None
        for names in (_ONSET, _DURATION, _OFFSET)
    )
    if onsets is None:
        if durations is None:
            return None
        with np.errstate(over="ignore"):
            onsets = np.append(0, np.cumsum(durations[:-1]))
    elif (early := np.flatnonzero(np.diff(onsets) <= 0)).size:
        raise table.error(
            early[0] + 1, "starts no later than the note above; sort the rows and remove chords"
        )
    if durations is None and offsets is not None:
        durations = offsets - onsets
    elif durations is None:
        gaps = np.diff(onsets)
        durations = np.append(gaps, gaps[-1] if gaps.size else 1)
    if (durations <= 0).any():
        raise table.error(int((durations <= 0).argmax()), "the note has no length; give it one in seconds")
    return onsets, durations
