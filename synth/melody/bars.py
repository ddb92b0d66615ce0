"""A melody as bars of written notes and rests. Times are in quarter notes from the start of the first bar.

Written rhythms come out exactly. Played ones are rounded to the simplest division of each beat that is near.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np

from synth.errors import SynthError
from synth.melody.key import Key
from synth.melody.melody import Melody
from synth.melody.metre import Metre, Tempo

MAX_NOTES = 20_000

#: Into how many parts a beat may fall, simplest first, when its times are exact and when they were played.
_EXACT_DIVISIONS, _PLAYED_DIVISIONS = (1, 2, 4, 3, 8, 6, 5, 16, 12, 7), (1, 2, 4, 3, 8, 16, 32)
#: How far off a time may be, in beats.
_EXACT, _PLAYED = 0.004, 0.09
#: A gap is articulation, and no rest, under this share of the time to the next note and this many quarters.
_DETACHED, _SHORTEST_REST = 0.3, 0.24
#: Plain and dotted values, longest first.
_VALUES = sorted(
    (dots * Fraction(2) ** power for power in range(-7, 4) for dots in (1, Fraction(3, 2))), reverse=True
)


@dataclass(frozen=True)
class Symbol:
    """One note head or rest. ``note`` is its note's index in the melody, and None for a rest.

    It is drawn as ``value`` quarter notes. In a tuplet, ``tuplet`` has the 3 and 2 of "3 in the time of 2".
    """

    note: int | None
    start: Fraction
    length: Fraction
    tuplet: tuple[int, int] | None = None

    @property
    def value(self) -> Fraction:
        return self.length * Fraction(*self.tuplet) if self.tuplet else self.length


@dataclass(frozen=True)
class Bars:
    """``lead_in`` is the part of the first bar that a pickup leaves out."""

    key: Key
    metre: Metre
    tempo: Tempo
    lead_in: Fraction
    bars: list[list[Symbol]]


def beat_of(metre: Metre) -> Fraction:
    """The felt beat, in quarter notes: a dotted one in 3/8, 6/8, 6/4 and the like."""
    is_compound = metre.beats % 3 == 0 and (metre.beats > 3 or metre.unit >= 8)
    return Fraction(4, metre.unit) * (3 if is_compound else 1)


def _likely_tempo(melody: Melody) -> Tempo:
    """The tempo from 70 to 140 at which the usual time between notes is a plain note value."""
    gaps = np.sort(np.diff(melody.onsets) if len(melody) > 1 else melody.durations)
    notes_a_minute = 60 / float(gaps[len(gaps) // 2])
    return Tempo((0.0,), (notes_a_minute / 2 ** math.floor(math.log2(notes_a_minute / 70)),))


def _division(onsets: list[float], ends: list[float]) -> int:
    """The simplest division of a beat that fits these times in it, and keeps its onsets apart."""

    def fits(parts: int, times: list[float], tolerance: float) -> bool:
        near = all(abs(time - round(time * parts) / parts) <= tolerance for time in times)
        return near and len({round(onset * parts) for onset in onsets}) == len(onsets)

    exact = (
        parts
        for parts in _EXACT_DIVISIONS
        if fits(parts, onsets + ends, _EXACT) and (parts < 12 or onsets[2:])
    )
    played = (parts for parts in _PLAYED_DIVISIONS if fits(parts, onsets, _PLAYED))
    return next(exact, None) or next(played, _PLAYED_DIVISIONS[-1])


def _on_a_grid(
    onsets: list[float], ends: list[float]
) -> tuple[list[tuple[Fraction, Fraction]], dict[int, int]]:
    """Each note's start and end, rounded, and the division of each beat. All are in the metre's units."""

    def by_beat(times: list[float]) -> dict[int, list[float]]:
        return {
            beat: [t - beat for t in own] for beat, own in groupby(times, lambda t: math.floor(t + _EXACT))
        }

    starts_in, ends_in = by_beat(onsets), by_beat(ends)
    divisions = {
        beat: _division(starts_in.get(beat, []), ends_in.get(beat, [])) for beat in starts_in | ends_in
    }

    def step(time: float | Fraction) -> Fraction:
        return Fraction(1, divisions.get(math.floor(time + _EXACT), 1))

    starts: list[Fraction] = []
    for onset in onsets:
        start = round(onset / step(onset)) * step(onset)
        if starts and start <= starts[-1]:  # It was rounded onto a beat that another note has.
            beat = math.floor(starts[-1])
            divisions[beat] = divisions.get(beat, 1) * (4 if divisions.get(beat, 1) == 1 else 1)
            start = starts[-1] + step(starts[-1])
        starts.append(start)
    rounded = (
        max(round(end / step(end)) * step(end), start + step(start))
        for start, end in zip(starts, ends, strict=True)
    )
    following = [*starts[1:], Fraction(10**9)]
    return list(zip(starts, map(min, rounded, following), strict=True)), divisions


def _reads_well(place: Fraction, value: Fraction, metre: Metre, is_rest: bool) -> bool:
    """Whether one symbol of this value, at this place in the bar, leaves the beats plain to see."""
    beat, bar = beat_of(metre), Fraction(metre.bar)
    if place % beat + value <= beat:
        return not is_rest or place % value == 0 or beat.numerator == 3
    if beat.numerator == 3:
        return place % beat == 0 and value % beat == 0
    if is_rest:
        return place % value == 0 and value % beat == 0 and (value == bar or metre.beats % 2 == 0)
    hides_the_middle = metre.beats == 4 and 0 < place < bar / 2 < place + value
    if place % beat == 0:
        return not hides_the_middle or value % beat == 0
    is_syncopation = value == beat or (value == 3 * beat / 2 and metre.beats % 2 == 0)
    return is_syncopation and place % (beat / 2) == 0 and not hides_the_middle


def _symbols(
    note: int | None, start: Fraction, end: Fraction, metre: Metre, tuplets: dict[int, int]
) -> Iterator[Symbol]:
    """The tied symbols of one note or rest. ``tuplets`` has the division of each unit that needs one."""
    unit, bar = unit_of(metre), Fraction(metre.bar)
    while start < end:
        cell, tuplet = int(start // unit), None
        if cell in tuplets and (start % unit or end < start + unit):
            odd = tuplets[cell] // math.gcd(tuplets[cell], 64)
            tuplet = odd, 2 ** (odd.bit_length() - 1)
            room = min(end, (cell + 1) * unit) - start
            length = next(value for value in _VALUES if value <= room * Fraction(*tuplet)) / Fraction(*tuplet)
        else:
            plain_until = end // unit * unit if int(end // unit) in tuplets else end
            room = min(plain_until - start, bar - start % bar)
            fitting = (value for value in _VALUES if value <= room)
            length = next(value for value in fitting if _reads_well(start % bar, value, metre, note is None))
        yield Symbol(note, start, length, tuplet)
        start += length


def unit_of(metre: Metre) -> Fraction:
    """What a tuplet divides, in quarter notes: the metre's unit, or a quarter note if that is shorter."""
    return min(Fraction(4, metre.unit), Fraction(1))


def in_bars(melody: Melody) -> Bars:
    """``melody`` in its own key, metre and tempo; or in the likeliest key and tempo, and 4/4."""
    if not 1 <= len(melody) <= MAX_NOTES:
        raise SynthError(f"{melody.name}: notation takes 1 to {MAX_NOTES:,} notes; use an excerpt")
    melody = melody.from_zero() if melody.onsets[0] < 0 or not melody.tempo else melody
    metre = melody.metre if melody.metre and melody.metre.unit.bit_count() == 1 else Metre(4, 4)
    tempo, unit, bar = melody.tempo or _likely_tempo(melody), unit_of(metre), Fraction(metre.bar)
    key = (melody.key or Key.of(melody.pitches)).with_mode_of(melody.pitches)

    unheard = -metre.pickup % metre.bar
    starts, stops = tempo.quarters(melody.onsets) + unheard, tempo.quarters(melody.offsets) + unheard
    following = np.append(starts[1:], np.inf)
    is_joined = following - stops < np.minimum(_DETACHED * (following - starts), _SHORTEST_REST)
    onsets, ends = (np.array([starts, np.where(is_joined, following, stops)]) / float(unit)).tolist()
    if ends[-1] > 16 * MAX_NOTES:
        raise SynthError(f"{melody.name}: has too many bars for notation; use an excerpt")
    spans, divisions = _on_a_grid(onsets, ends)
    tuplets = {cell: parts for cell, parts in divisions.items() if parts.bit_count() > 1}

    lead_in = min(Fraction(round(unheard * 8), 8), spans[0][0] * unit)
    lead_in = lead_in // unit * unit if int(lead_in // unit) in tuplets else lead_in
    edges = [lead_in, *(time * unit for span in spans for time in span)]
    # The last bar is filled with rests, unless it and the pickup make up a bar.
    edges.append(edges[-1] if edges[-1] % bar == lead_in else math.ceil(edges[-1] / bar) * bar)
    symbols = (
        symbol
        for number, (start, end) in enumerate(pairwise(edges))
        for symbol in _symbols(number // 2 if number % 2 else None, start, end, metre, tuplets)
    )
    bars = [list(own) for _, own in groupby(symbols, lambda symbol: symbol.start // bar)]
    return Bars(key, replace(metre, pickup=float(-lead_in % bar)), tempo, lead_in, bars)
