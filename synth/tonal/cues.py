"""What the network is told at each note: its recent past, and how the present resembles each earlier moment.

Arrays are melody × note, then × earlier note where they have a window. A window runs forwards in time and
ends with the present note. Each note in it is a candidate to be heard again next, so its cues compare what
led up to it with what has led up to now.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from synth.arrays import Bools, Ints
from synth.tonal.scales import LEAPS, RATIOS, SAME_TIME, Singles, leap_class, ratio_class

#: The earlier notes that can be recalled one by one, and the longest match that is counted.
WINDOW, MATCH = 96, 16
#: The cues of a note depend on no more than this many before it.
HISTORY = WINDOW + MATCH
#: The latest notes from which the pulse and the articulation are judged.
PULSE_NOTES, ARTICULATION_NOTES = 24, 4
#: How much of a pitch histogram is left after each note.
DECAYS = (0.8, 0.98)
#: Accents are remembered for this many pulses, and these periods, in pulses, are listened for.
ACCENT_PULSES, PERIODS = 32, (1, 2, 3, 4, 6, 8, 16)
#: Notes are counted up to this.
COUNTED = 24

_LEAP, _RATIO = len(LEAPS) + 1, len(RATIOS) + 1
#: The number of values of each of ``Cues.symbols`` and ``Cues.held``.
SYMBOLS = (*[_LEAP] * 7, *[_RATIO] * 4, COUNTED + 1)
HELD = (_RATIO, _RATIO, ARTICULATION_NOTES + 1)
PROFILE = len(DECAYS) * (len(LEAPS) + 12) + ACCENT_PULSES
#: What brings each of ``Cues.likeness`` to about 0 to 1. The last one depends on the present note's length.
LIKENESS_SCALE: Singles = np.reciprocal(
    np.array([*np.repeat([1, 3, 4, 8], 4), *[1] * len(PERIODS), 32, 4, 4, 1], dtype=np.float32)
)

#: Sums the classes of leap into pitch classes.
OCTAVES = (LEAPS[:, None] % 12 == np.arange(12)).astype(np.float32)

_AGES = np.arange(WINDOW)[::-1]
_LOG_AGES = np.rint(8 * np.log2(1 + _AGES))
_DECAYED = [(1 - decay) * decay**_AGES for decay in DECAYS]

# Times are counted in twelfths of a pulse, which holds triplets and semiquavers.
_TICKS = 12
_TICKS_OF_RATIO = np.append(np.rint(RATIOS * _TICKS), 0).astype(np.intp)
_LENGTH_OF_RATIO = np.append(np.rint(2 * np.log2(RATIOS)).clip(-4, 6), 0).astype(np.int8)
_ACCENT_OF_RATIO = np.append(_LENGTH_OF_RATIO[:-1] + 5, 0) / 8
_LONGEST_LAG = WINDOW * _TICKS_OF_RATIO.max()
_PERIOD_BITS = (1 << np.arange(len(PERIODS), dtype=np.uint8))[:, None]
_ON_PERIOD = np.packbits(
    np.arange(_LONGEST_LAG + 1)[:, None] % (np.array(PERIODS) * _TICKS) == 0, -1, "little"
)
_ACCENT_PLACE = np.full(_LONGEST_LAG + 1, ACCENT_PULSES)
_ACCENT_PLACE[_TICKS * np.arange(1, ACCENT_PULSES + 1)] = np.arange(ACCENT_PULSES)


class Line(NamedTuple):
    """Whole semitones from the first note, and the log2 of the time since the last onset and of the length.

    Each array opens with ``HISTORY`` earlier notes, which are NaN before the melody began.
    """

    steps: Singles
    gaps: Singles
    lengths: Singles


@dataclass(frozen=True)
class Cues:
    """The network's input. ``held`` and the last ``likeness`` depend on the present note's length."""

    #: For each note, how many came before it.
    position: Ints
    symbols: Ints
    profile: Singles
    held: Ints
    #: Melody × note × cue × earlier note.
    likeness: NDArray[np.int8]
    #: Note × earlier note: whether there was one.
    exists: Bools
    #: The class of leap that would repeat the earlier note's pitch, or the leap to it; of ratio, its gap.
    same_pitch: Ints
    same_leap: Ints
    same_gap: Ints


def tally(classes: Ints, weights: ArrayLike, count: int) -> Singles:
    """The weights summed into ``count`` classes along the last axis. Class ``count`` is dropped."""
    rows = classes.shape[:-1]
    size = math.prod(rows) * (count + 1)
    places = classes + np.arange(0, size, count + 1).reshape(*rows, 1)
    each = np.empty(classes.shape)
    each[...] = weights
    sums = np.bincount(places.ravel(), each.ravel(), size)
    return sums.reshape(*rows, count + 1)[..., :count].astype(np.float32)


def _windows(values: Singles, notes: int) -> Singles:
    """The window of each new note and of the ``MATCH`` - 1 before them, with one more note at its start."""
    return sliding_window_view(values, WINDOW + 1, axis=1)[:, -(notes + MATCH - 1) :]


def _pulse(gaps: Singles, position: Ints) -> Singles:
    """The lower median of the latest gaps. The note at ``position`` 0 has none."""
    ordered = np.sort(gaps[..., -PULSE_NOTES:], axis=-1)
    known = np.minimum(position, PULSE_NOTES)
    return ordered[:, np.arange(len(position)), np.maximum(known - 1, 0) // 2]


def _held(line: Line, notes: int) -> tuple[Singles, Ints]:
    """Each note's length as if it were legato, and how many notes before it shared one articulation."""
    filled = np.minimum(line.lengths[:, :-1] - line.gaps[:, 1:], 0)
    recent = np.array([filled[:, HISTORY - 1 - back :][:, :notes] for back in range(ARTICULATION_NOTES)])
    articulation = np.fmax.reduce(recent)
    agreeing = (articulation - recent < SAME_TIME).sum(axis=0)
    return line.lengths[:, -notes:] - articulation, agreeing


def _matches(steps: Singles, leaps: Singles, gaps: Singles, width: int) -> list[NDArray[np.int8]]:
    """How well the notes up to now match those before each earlier note, in pitch, leap, contour and rhythm.

    For each of the four: whether the last note matches, the log of the unbroken run of matches, and the
    number of matches in the last 4 and the last ``MATCH``.
    """
    notes = steps.shape[1] - MATCH + 1
    before, now = np.s_[..., -width - 1 : -1], np.s_[..., -1:]
    leap_differences = np.abs(leaps[before] - leaps[now])
    kinds = [
        steps[before] == steps[now],
        leap_differences == 0,
        leap_differences <= 1,
        np.abs(gaps[before] - gaps[now]) < SAME_TIME,
    ]
    counts = {1: np.stack(kinds, axis=2).view(np.int8)}
    for span in (1, 2, 4, 8):
        counts[2 * span] = counts[span][:, span:] + counts[span][:, :-span]
    counts = {span: count[:, -notes:] for span, count in counts.items()}
    run = sum(((counts[span] == span).view(np.int8) for span in (2, 4, 8, MATCH)), counts[1])
    return [counts[1], run, counts[4], counts[MATCH]]


def _symbols(steps: Singles, leaps: Singles, gaps: Singles, pulse: Singles, position: Ints) -> Ints:
    """The last few pitches and gaps relative to the present, the first pitch, and the count of notes."""
    step, gap = steps[..., -1:], gaps[..., -1:]
    # Steps count from the first note, which is forgotten once it leaves the window.
    to_first = np.where(position[:, None] < WINDOW, -step, np.nan)
    pitches = np.concatenate([steps[..., -6:-1] - step, leaps[..., -2:-1], to_first], axis=-1)
    times = np.concatenate([gaps[..., -3:-1] - gap, gaps[..., -2:] - pulse[..., None]], axis=-1)
    counted = np.full(step.shape, np.minimum(position, COUNTED)[:, None])
    return np.concatenate([leap_class(pitches), ratio_class(times), counted], axis=-1)


def _profile(same_pitch: Ints, in_pulses: Ints, lags: Ints) -> Singles:
    """Decaying histograms of pitch and pitch class, and the length of the note each whole pulse ago."""
    pitches = [tally(same_pitch, weights[-lags.shape[-1] :], len(LEAPS)) for weights in _DECAYED]
    histograms = np.concatenate([*pitches, *(counts @ OCTAVES for counts in pitches)], axis=-1)
    accents = tally(_ACCENT_PLACE.take(lags), _ACCENT_OF_RATIO.take(in_pulses), ACCENT_PULSES)
    return np.concatenate([2 * np.sqrt(histograms), accents], axis=-1)


def _timing(in_pulses: Ints, lags: Ints, as_held: Bools) -> NDArray[np.int8]:
    """Of each earlier note: the periods that fit the time since, its age, and the lengths around it."""
    melodies, notes, width = lags.shape
    cues = np.zeros((melodies, notes, len(PERIODS) + 4, width), np.int8)
    cues[:, :, :-4] = (_ON_PERIOD.take(lags)[:, :, None] & _PERIOD_BITS) > 0
    cues[:, :, -4] = _LOG_AGES[-width:]
    cues[:, :, -3] = length_before = _LENGTH_OF_RATIO.take(in_pulses)
    cues[:, :, -2, :-1] = length_before[..., 1:]
    cues[:, :, -1] = as_held
    return cues


def cues_of(line: Line, heard: int) -> Cues:
    """The cues at each note of ``line`` after its history. ``heard`` notes came before the first of them."""
    notes = line.steps.shape[1] - HISTORY
    position = heard + np.arange(notes)
    width = min(WINDOW, heard + notes)
    series = line.steps, line.steps[:, 1:] - line.steps[:, :-1], line.gaps
    windows = [_windows(values, notes) for values in series]
    steps, leaps, gaps = (values[:, -notes:] for values in windows)
    earlier_gaps, gap = gaps[..., -width:], gaps[..., -1]

    pulse = _pulse(gaps, position)
    in_pulses = ratio_class(earlier_gaps - pulse[..., None])
    # The ticks from the note before each earlier one to the present note.
    lags = np.empty_like(in_pulses)
    _TICKS_OF_RATIO.take(in_pulses)[..., ::-1].cumsum(axis=-1, out=lags[..., ::-1])
    held, agreeing = _held(line, notes)
    as_held = np.abs(earlier_gaps - held[..., None]) < SAME_TIME
    same_pitch = leap_class(steps[..., -width:] - steps[..., -1:])
    matches = _matches(windows[0], windows[1], windows[2], width)
    return Cues(
        position=position,
        symbols=_symbols(steps, leaps, gaps, pulse, position),
        profile=_profile(same_pitch, in_pulses, lags),
        held=np.stack([ratio_class(held - gap), ratio_class(held - pulse), agreeing], axis=-1),
        likeness=np.concatenate([*matches, _timing(in_pulses, lags, as_held)], axis=2),
        exists=_AGES[-width:] <= position[:, None],
        same_pitch=same_pitch,
        same_leap=leap_class(leaps[..., -width:]),
        same_gap=ratio_class(earlier_gaps - gap[..., None]),
    )
