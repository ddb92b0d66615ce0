"""Melodies in text and CSV files: a list of pitches, or a table with a pitch column."""

import logging
import re
from collections import Counter
from itertools import islice

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.files import PathLike
from synth.melody.melody import Melody
from synth.melody.parts import LEGATO, Note, Part, top_line
from synth.pitches import NOTE_NAME, hz_to_midi, parse_pitch
from synth.tables import Table, columns, read_table
from synth.tables.columns import DURATION, HERTZ, LOWEST_NOTE, MIDI, OFFSET, ONSET, PITCH, find_column
from synth.tables.names import column_key
from synth.tables.table import is_missing
from synth.tables.tools import is_visualiser_notes

log = logging.getLogger(__name__)

MAX_NOTES = 1_000_000

_INCIDENTAL = ("source", "index", "unnamed: 0", "velocity", "bar", "measure", "beat")
_RESTS = frozenset({"r", "rest"})
_MISTYPED_NOTE = re.compile(r"[A-H][#♯b♭]*|[A-Z][#♯b♭]*\d+", re.IGNORECASE)
_NAME_THE_COLUMNS = (
    "name them in a header, such as onset,duration,pitch for notes or time,f0 for a pitch track"
)

#: Equal rows of fewer numbers than this are columns of something, not a list that runs over several lines.
_SHORTEST_WRAPPED_LINE = 8
#: Rows that typically come this close together, in seconds, are a tracker's frames.
_LONGEST_FRAME = 0.035
#: Notes that typically come this far apart, in seconds, were timed in another unit.
_LONGEST_NOTE = 30


def holds_melody(source: Table | PathLike) -> bool:
    """Whether a text file is a melody, and not a table of other numbers.

    It is if it has note names, or a pitch column and the times of notes, or only a column of MIDI pitches.
    """
    table = source if isinstance(source, Table) else read_table(source, hints=PITCH)
    first_cells = (cell for _, cells in islice(table.ragged_rows(), 20) for cell in cells)
    if is_visualiser_notes(table.header) or any(map(NOTE_NAME.fullmatch, first_cells)):
        return True
    column = find_column(table, PITCH)
    if column is None or holds_frames(table):
        return False
    if columns.onset_column(table) or columns.time_columns(table, DURATION):
        return True
    expected = set(map(column_key, ("", table.header[column], *_INCIDENTAL)))
    if not expected.issuperset(map(column_key, table.header)):
        return False
    if any(cell.lower() in _RESTS for cell in table.text(column)):
        return True
    pitches = table.numbers(column)
    pitches = pitches[~columns.rest_marks(pitches)]
    return bool(((pitches >= 0) & (pitches <= 127)).all()) and not _may_be_hertz(table, column, pitches)


def holds_frames(table: Table) -> bool:
    """Whether the rows are a tracker's frames: too close together for notes, and with no lengths."""
    time = columns.onset_column(table)
    if time is None or columns.has_lengths(table):
        return False
    steps = np.diff(time.seconds(table))
    return bool(steps.size and (steps > 0).all() and np.median(steps) <= _LONGEST_FRAME)


def read_text_melody(path: PathLike) -> Melody:
    """The notes in a text file. Without onsets or durations they are isochronous, and not ``timed``."""
    table = read_table(path, hints=PITCH + HERTZ)
    _check_length(table, table.data.count(b"\n") - table.skipped_lines)
    if find_column(table, PITCH + HERTZ) is None and not is_visualiser_notes(table.header):
        pitches, times = _listed_pitches(table), None
    else:
        if "source" in table and len(set(table.text("source"))) > 1:
            raise SynthError(f"{table.path}: holds the notes of several sources; save one melody a file")
        if holds_frames(table):
            raise SynthError(
                f"{table.path}: holds the frames of a pitch track, not notes; "
                "give a row for each note, or find the notes of the recording with synth transcribe"
            )
        pitches, times = pitches_in(table), _times(table)
    if np.isnan(pitches).all():
        raise SynthError(f"{table.path}: holds no notes; check that it is the right file")
    if times is None:
        return Melody.isochronous(pitches[~np.isnan(pitches)], source=table.path)
    return _timed_melody(table, *times, pitches)


def pitches_in(table: Table) -> Floats:
    """The MIDI number of each row of a table of notes, with NaN for a row that sounds none."""
    column = find_column(table, PITCH)
    if column is None:
        pitches = _from_hertz(table)
    else:
        pitches = _parsed(table, [(line, row[column]) for line, row in islice(table.rows(), MAX_NOTES + 1)])
        if not any(map(NOTE_NAME.fullmatch, table.text(column))):
            _check_not_hertz(table, column, pitches)
    if (drums := table.find("is_drum")) is not None:
        pitches[table.scores(drums) > 0] = np.nan
    if "velocity" in table:
        released = np.isin(table.text("velocity"), ["0", "0.0"])
        pitches[released & ~released.all()] = np.nan
    return pitches


def _check_length(table: Table, notes: int) -> None:
    if notes > MAX_NOTES:
        raise SynthError(f"{table.path}: has more than the limit of {MAX_NOTES:,} notes; split it")


def _parsed(table: Table, cells: list[tuple[int, str]]) -> Floats:
    """The MIDI numbers of cells, each given with its line. A rest is NaN."""
    _check_length(table, len(cells))
    known: dict[str, float] = {}
    for line, cell in cells:
        if cell not in known:
            known[cell] = _pitch(table, line, cell)
    pitches = np.array([known[cell] for _, cell in cells])
    pitches[columns.rest_marks(pitches)] = np.nan
    if (pitches < 0).any():
        line = cells[int((pitches < 0).argmax())][0]
        raise table.error_at(line, "-1 may be a rest or an interval; write rest, or MIDI numbers (C4 is 60)")
    return pitches


def _pitch(table: Table, line: int, cell: str) -> float:
    if cell.lower() in _RESTS or is_missing(cell):
        return np.nan
    if re.fullmatch(r"[-−]1([.,]0*)?", cell):
        return -1
    try:
        return parse_pitch(cell.replace(",", "."))
    except SynthError as error:
        hint = ", or name a column of hertz f0" if "MIDI pitch" in str(error) else ""
        raise table.error_at(line, f"{error}{hint}") from error


def _from_hertz(table: Table) -> Floats:
    """The pitches of notes that are given in hertz, or as the values of Tony and Sonic Visualiser."""
    named = find_column(table, HERTZ)
    if not columns.has_lengths(table):
        raise SynthError(
            f"{table.path}: has hertz but no durations, so it may be notes or a pitch track; "
            "add a column named duration for notes"
        )
    values = table.numbers("value" if named is None else named)
    values[values <= 0] = np.nan
    if named is None and not (values > 127).any():
        if (values % 1 > 0).any() or _may_be_hertz(table, None, values):
            raise SynthError(
                f"{table.path}: its values may be hertz or MIDI numbers; "
                "give it the header time,f0,duration for hertz, or time,midi,duration"
            )
        return values
    pitches = hz_to_midi(values)
    if (wild := (pitches < LOWEST_NOTE) | (pitches > 127)).any():
        raise table.error(int(wild.argmax()), f"{values[wild][0]:g} Hz is no note; give 17 to 12,500 Hz")
    return pitches


def _may_be_hertz(table: Table, column: int | None, pitches: Floats) -> bool:
    """Whether numbers with no stated unit suit a low voice in hertz as well as they suit MIDI."""
    values = pitches[~np.isnan(pitches)]
    if not values.size or (column is not None and column == find_column(table, MIDI)):
        return False
    fractional, bare = np.mean(values % 1 > 0) > 0.5, not columns.has_lengths(table)
    # Few tunes lie above the piano's top C. Each sign of a pitch track lowers the limit by an octave.
    if np.median(values) > 108 - 12 * fractional - 12 * bare:
        return True
    if not fractional or values.min() < 40:
        return False
    glides = bare and len(values) >= 20 and np.median(np.abs(np.diff(values))) < 0.8 and values.min() > 50
    out_of_tune = np.abs((hz_to_midi(values) + 0.5) % 1 - 0.5)
    return bool(glides or (len(set(values)) > 3 and out_of_tune.max() < 0.02))


def _check_not_hertz(table: Table, column: int | None, pitches: Floats) -> None:
    if _may_be_hertz(table, column, pitches):
        raise SynthError(
            f"{table.path}: its pitches, around {np.nanmedian(pitches):.0f}, may be hertz or MIDI numbers; "
            "name their column midi, or name it f0 and add a column of time or duration"
        )


def _listed_pitches(table: Table) -> Floats:
    """The pitches in a file without a pitch column, read along its rows."""
    _check_heading(table)
    rows = [(line, " ".join(row).split()) for line, row in islice(table.ragged_rows(), MAX_NOTES + 1)]
    words = [(line, word) for line, row in rows for word in row]
    if table.delimiter == "," and len(rows) == 1 and not all(next(table.rows())[1]):
        raise table.error_at(
            rows[0][0], "a pitch is missing between two commas; fill it in or delete a comma"
        )
    numbers = [word for _, word in words if not NOTE_NAME.fullmatch(word) and word.lower() not in _RESTS]
    if numbers:
        _check_no_columns(table, [len(row) for _, row in rows], numbers)
    pitches = _parsed(table, words)
    inaudible = (pitches > 0) & (pitches < LOWEST_NOTE)
    if inaudible.any() and ((pitches[inaudible] % 1).any() or (pitches >= 3 * LOWEST_NOTE).any()):
        line, word = words[int(inaudible.argmax())]
        raise table.error_at(
            line, f"{word!r} is too low for a note, and may be a time; use columns, and {_NAME_THE_COLUMNS}"
        )
    if not any(NOTE_NAME.fullmatch(word) for _, word in words):
        _check_not_hertz(table, None, pitches)
    return pitches


def _check_heading(table: Table) -> None:
    """Refuse one column whose heading is a faulty note, or says that it holds no pitches."""
    if len(table.header) != 1:
        return
    if _MISTYPED_NOTE.fullmatch(table.header[0]):
        problem = (
            f"{table.header[0]!r} is neither a clear header nor a note; write pitch, or a note such as C#4"
        )
        raise table.error_at(table.skipped_lines, problem)
    if columns.time_columns(table, ONSET + DURATION + OFFSET) or find_column(table, _INCIDENTAL) is not None:
        raise SynthError(f"{table.path}: has only the column {table.header[0]!r}; add one named pitch")


def _check_no_columns(table: Table, widths: list[int], numbers: list[str]) -> None:
    """Refuse rows of numbers that form columns, since any of those could be the pitch."""
    width, count = Counter([width for width in widths if width > 1] or [1]).most_common(1)[0]
    headed = len(table.header) > 1 and (len(widths) > 1 or table.delimiter != " ")
    # Times have fractions, and a stray line among them does not make them a list.
    aligned = count > 1 and (count == len(widths) or any("." in word or "," in word for word in numbers))
    if (headed and max(widths) > 1) or (aligned and 1 < width < _SHORTEST_WRAPPED_LINE):
        raise SynthError(
            f"{table.path}: has {max(widths)} columns, and none is named pitch; {_NAME_THE_COLUMNS}"
        )


def _seconds(table: Table, names: tuple[str, ...]) -> Floats | None:
    """The times in a column with one of ``names``. Passing over an unknown unit would give another rhythm."""
    if found := columns.time_columns(table, names):
        return found[0].seconds(table)
    if unknown := columns.in_unknown_units(table, names):
        heading = table.header[unknown[0]]
        raise SynthError(f"{table.path}: the unit of {heading[:40]!r} is unknown; give it in s, ms or beats")
    return None


def _times(table: Table) -> tuple[Floats, Floats] | None:
    """Onsets and durations in seconds, each worked out from the other where only one is given."""
    start = columns.onset_column(table)
    onsets = start.seconds(table) if start else _seconds(table, ONSET)
    durations, offsets = _seconds(table, DURATION), _seconds(table, OFFSET)
    if onsets is None:
        return _end_to_end(table, durations, offsets)
    if durations is None and offsets is not None:
        durations = offsets - onsets
    elif durations is None:
        _check_order(table, onsets)
        gaps = np.diff(onsets)
        durations = np.append(gaps, gaps[-1] if gaps.size else 1)
    return onsets, durations


def _end_to_end(
    table: Table, durations: Floats | None, offsets: Floats | None
) -> tuple[Floats, Floats] | None:
    """The times of notes without onsets. In music21 an offset is a start, and elsewhere an end."""
    ambiguous = SynthError(
        f"{table.path}: its offset may be where notes start or end; add or rename it onset"
    )
    if durations is None:
        if offsets is not None:
            raise ambiguous
        return None
    with np.errstate(over="ignore"):
        onsets = np.append(0, np.cumsum(durations[:-1]))
    if offsets is not None and not any(
        np.allclose(offsets, end, atol=0.01) for end in (onsets, onsets + durations)
    ):
        raise ambiguous
    return onsets, durations


def _check_order(table: Table, onsets: Floats) -> None:
    if (early := np.flatnonzero(np.diff(onsets) <= 0)).size:
        raise table.error(
            early[0] + 1, "starts no later than the note above; sort the rows and remove chords"
        )


def _timed_melody(table: Table, onsets: Floats, durations: Floats, pitches: Floats) -> Melody:
    """The notes in order of time. With velocities they were played, and give their top line as MIDI does."""
    if (empty := (durations <= 0) & ~np.isnan(pitches)).any():
        raise table.error(int(empty.argmax()), "the note has no length; give it one in seconds")
    if len(durations) > 2 and np.median(durations) > _LONGEST_NOTE:
        raise SynthError(
            f"{table.path}: its notes would last {np.median(durations):g} s each; "
            "give seconds, or put the unit in each name, as in onset_ms"
        )
    order = np.argsort(onsets, kind="stable")
    order = order[~np.isnan(pitches[order])]
    starts, ends = onsets[order], onsets[order] + durations[order]
    if (ends[:-1] - starts[1:] > LEGATO).any() or not np.diff(starts).all():
        if "velocity" not in table:
            _check_order(table, onsets)
        else:
            notes = list(map(Note, starts, ends, pitches[order]))
            line = top_line([Part("", notes, played=True)], table.path)
            if len(line) < len(notes):
                log.info(f"{table.path}: has chords, so the top line is used")
                return line
    return Melody(starts, durations[order], pitches[order], table.path)
