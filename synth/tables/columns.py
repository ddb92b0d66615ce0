"""What the columns of a table mean: times, pitches and voicing, under the names that programs give them."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from synth.arrays import Bools, Floats
from synth.errors import SynthError
from synth.tables.names import name_key
from synth.tables.table import Table

log = logging.getLogger(__name__)

_CLOCK = ("time", "times", "timestamp", "timestamps", "frame time", "elapsed time")
ONSET = ("onset", "onsets", "onset time", "note onset", "start", "start time", *_CLOCK)
DURATION = ("duration", "durations", "dur", "note duration")
OFFSET = ("offset", "offsets", "offset time", "note offset", "end", "end time")
#: These are times only where they rise: ``t`` may be a temperature, and ``ms`` a reaction time.
_MAYBE_ONSET = ("t", "elapsed", "")

MIDI = ("pitch midi", "midi", "midi pitch", "midi note", "midi number", "midi note number", "note midi")
#: MIDI numbers or names, unless the values say otherwise.
PITCH = ("pitch", "pitches", *MIDI, "note number", "note name", "note", "notes")
HERTZ = ("f0", "f0 hz", "pitch hz", "note hz", "hz", "freq", "freq hz", "frequency", "frequency hz")

#: In order of authority: a tracker's own decision, and then its confidence.
_DECISIONS = ("voiced", "voiced flag", "is voiced", "vuv", "voicing")
_CONFIDENCES = ("confidence", "conf", "pitch confidence", "f0 confidence", "periodicity", "probability")
#: pYIN and Praat decide along a path, and give voiced frames low values of these too.
_PATH_SCORES = ("voiced prob", "voiced probs", "voiced probability", "voicing probability", "strength")
VOICING = (*_DECISIONS, *_CONFIDENCES, *_PATH_SCORES)
MIN_CONFIDENCE = 0.5

#: MIDI numbers under this are below 16 Hz, and are not heard as notes.
LOWEST_NOTE = 12

_SECONDS_IN = {
    **dict.fromkeys(["", "s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 0.001),
    **dict.fromkeys(["beat", "beats"], 60 / 120),  # At 120 a minute, as in a score with no tempo.
}
_WITH_UNIT = re.compile(r"(.+?)(\s*[(\[].+[)\]]|[ _-](ticks?|samples?|frames?|min|minutes|h|hours|[unμ]s))")


class TimeColumn(NamedTuple):
    """A column's position, and the seconds in its unit."""

    position: int
    unit_s: float

    def seconds(self, table: Table, *, required: bool = True) -> Floats:
        """Its values in seconds."""
        return table.numbers(table.header[self.position], required=required) * self.unit_s


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name_key(name))


def find_column(table: Table, names: Sequence[str]) -> int | None:
    """The first of ``names`` that is a column, however it is punctuated: ``F0 (Hz)`` is ``f0 hz``."""
    headings = {_letters(heading): heading for heading in reversed(table.header) if _letters(heading)}
    found = next((headings[key] for key in map(_letters, names) if key in headings), None)
    return None if found is None else table.find(found)


def rises(table: Table, column: int) -> bool:
    """Whether a column holds numbers that go up and never down."""
    with suppress(SynthError):
        steps = np.diff(table.numbers(column))
        return bool((steps >= 0).all() and steps.any())
    return False


def time_columns(table: Table, names: Sequence[str]) -> list[TimeColumn]:
    """The columns with one of ``names``, bare or with a unit that converts to seconds."""
    units = {_letters(name + unit): seconds for name in names for unit, seconds in _SECONDS_IN.items()}
    present = set(map(_letters, table.header))
    found = [(find_column(table, [name]), seconds) for name, seconds in units.items() if name in present]
    return [TimeColumn(position, seconds) for position, seconds in found if position is not None]


def onset_column(table: Table) -> TimeColumn | None:
    """The column that says when each row starts."""
    if named := time_columns(table, ONSET):
        return named[0]
    in_time = (time for time in time_columns(table, _MAYBE_ONSET) if rises(table, time.position))
    return next((time for time in in_time if _letters(table.header[time.position]) != "beat"), None)


def in_unknown_units(table: Table, names: Sequence[str]) -> list[int]:
    """The columns with one of ``names`` and a unit, such as ticks, that does not convert to seconds."""
    known = {time.position for time in time_columns(table, names)}
    split = (_WITH_UNIT.fullmatch(name_key(heading)) for heading in table.header)
    return [
        position
        for position, parts in enumerate(split)
        if parts and _letters(parts[1]) in map(_letters, names) and position not in known
    ]


def has_lengths(table: Table) -> bool:
    """Whether the rows say how long they last, as notes do and a tracker's frames do not."""
    return bool(time_columns(table, DURATION + OFFSET))


def rest_marks(pitches: Floats) -> Bools:
    """Where 0 or -1 stands for a rest. Among other low numbers, such as pitch classes, it is a value."""
    marks = np.isin(pitches, (0, -1))
    return marks & (not (pitches[~marks] <= LOWEST_NOTE).any())


def voiced_pitches(table: Table, column: int) -> Floats:
    """A tracker's pitches, with NaN where they, or a column of voicing or confidence, say unvoiced."""
    pitches = table.numbers(column)
    pitches[pitches <= 0] = np.nan
    decided = np.isnan(pitches).any()
    judge = find_column(table, _DECISIONS + _CONFIDENCES if decided else VOICING)
    if judge is None:
        return pitches
    name, scores = table.header[judge], table.scores(judge)
    if (scores > 1.5).any():
        raise table.error(int((scores > 1.5).argmax()), f"{name} is above 1; give it from 0 to 1")
    if not scores.any() and judge != find_column(table, _DECISIONS):
        return pitches  # A method with no measure of confidence writes 0 throughout.
    doubted = (scores < MIN_CONFIDENCE) & ~np.isnan(pitches)
    pitches[doubted] = np.nan
    if doubted.any() and np.isnan(pitches).all():
        raise SynthError(
            f"{table.path}: no frame has a {name} of {MIN_CONFIDENCE} or more; "
            "track a clearer recording, or delete that column to use every frame"
        )
    if doubted.any():
        log.info(f"{table.path}: {doubted.sum():,} of {len(pitches):,} frames are unvoiced by their {name}")
    return pitches
