"""A table as a time series: which columns were measured, and which only say when."""

import logging
import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.tables import columns
from synth.tables.columns import HERTZ, OFFSET, ONSET, PITCH, VOICING, TimeColumn, find_column
from synth.tables.names import column_key
from synth.tables.table import Table

log = logging.getLogger(__name__)

#: Row numbers and dates, where they rise. pandas calls row labels Unnamed: 0, and R ...1.
_COUNTER = re.compile(
    r"(row|frame|sample|step|trial|time_?step|time_?point|obs|observation|event|tick|scan)s?"
    r"(_?(id|idx|index|n[or]\.?|num|number))?|index|idx|id|[in#]|n[or]\.?|unnamed:_\d+|level_0|\.\.\.1|year|day"
)
_ALWAYS_LABELS = ("Unnamed: 0", "date", "datetime")
_DATE_OR_CLOCK = re.compile(r"\d+([-/:]\d|\.\d+\.\d).*")
#: Seconds since 1970 stay under this for three thousand years, so larger times are in a finer unit.
_LATEST_SECOND = 1e11
#: So many values do not rise in even steps by chance.
_SHORTEST_RAMP = 8


def read_series(table: Table, features: Sequence[str] = ()) -> tuple[list[str], Floats, Floats | None]:
    """The names and values of ``features``, or of every measured column, and the times in seconds if any.

    Rests and unvoiced frames among pitches are missing values.
    """
    time = columns.onset_column(table) if table.width > 1 else None
    track = None if time is None else _track_column(table)
    if features:
        names, values = list(features), table.matrix(features)
    else:
        names, values = _measured(table, time, is_track=track is not None)
    if len(set(names)) < len(names):
        raise SynthError(f"{table.path}: has several columns with one name; rename all but one")
    keys = list(map(column_key, names))
    pitch = find_column(table, PITCH + HERTZ) if track is None else track
    if pitch is not None and (key := column_key(table.header[pitch])) in keys:
        pitches = values[:, keys.index(key)]
        if track is not None:
            pitches[:] = columns.voiced_pitches(table, track)
        elif key not in ("frequency", "freq", "notes"):  # These may be counts.
            pitches[columns.rest_marks(pitches)] = np.nan
    return names, values, None if time is None else _onsets(table, time)


def _track_column(table: Table) -> int | None:
    """The pitch column of a tracker, which says that it is one by the name f0 or a column of voicing."""
    judged = find_column(table, VOICING) is not None
    column = find_column(table, HERTZ + PITCH if judged else ("f0", "f0 hz", "pitch hz"))
    if column is None:
        return None
    values = table.numbers(column)
    # An f0 that is centred on zero is in semitones or standard scores, and its low values are voiced.
    return None if ((values > 0) & (values < 10)).any() else column


def _unmeasured(table: Table, time: TimeColumn | None) -> set[int]:
    """The columns of times and row numbers."""
    if table.width == 1:
        return set()
    certain = {find_column(table, [name]) for name in _ALWAYS_LABELS} | {time and time.position}
    labels = {position for position in certain if position is not None}
    likely = {column.position for column in columns.time_columns(table, ONSET + OFFSET)}
    likely |= set(columns.in_unknown_units(table, ONSET + OFFSET))
    likely |= {n for n, name in enumerate(table.header) if _COUNTER.fullmatch(column_key(name))}
    return labels | {position for position in likely - labels if columns.rises(table, position)}


def _measured(table: Table, time: TimeColumn | None, *, is_track: bool) -> tuple[list[str], Floats]:
    left_out = _unmeasured(table, time)
    if is_track:
        left_out |= {position for name in VOICING if (position := find_column(table, [name])) is not None}
    try:
        names, values = table.series(without=left_out)
    except SynthError as error:
        choice = ", or choose the columns with `features`" if table.header[1:] else ""
        raise SynthError(f"{error}{choice}") from error
    if others := [table.header[position] for position in sorted(left_out - {time and time.position})]:
        log.info(f"{table.path}: left out {', '.join(others)} (time, row number or voicing)")
    filled = np.count_nonzero(~np.isnan(values), axis=0) > 0
    if filled.any() and not filled.all():
        log.warning(f"{table.path}: left out its empty columns ({', '.join(compress(names, ~filled))})")
        names, values = list(compress(names, filled)), values[:, filled]
    if time is None and len(names) > 1 and _is_ramp(values[:, 0]):
        raise SynthError(
            f"{table.path}: its column {names[0]!r} rises in even steps, and may be a time or row number; "
            "name it time or index in a header, or name the columns to model with `features`"
        )
    return names, values


def _is_ramp(values: Floats) -> bool:
    """Whether values rise evenly, but for rounding."""
    steps = np.diff(values)
    return len(values) >= _SHORTEST_RAMP and bool(steps.min() > 0 and np.ptp(steps) <= 0.25 * steps.mean())


def _onsets(table: Table, time: TimeColumn) -> Floats | None:
    """The times in seconds. Dates, clock times and stamps in an unknown unit only order the rows."""
    if not _DATE_OR_CLOCK.fullmatch(next(table.rows())[1][time.position]):
        seconds = time.seconds(table, required=False)
        if not (seconds > _LATEST_SECOND).any():
            return seconds
    log.info(f"{table.path}: its {table.header[time.position]} is not in seconds, so rows have no onsets")
    return None
