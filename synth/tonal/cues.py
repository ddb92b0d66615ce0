"""What the network is told at each note: its recent past, and how the present resembles each earlier moment.

Arrays are melody × note, then × earlier note where they have a window. A window runs forwards in time and
ends with the present note. Each note in it is a candidate to be heard again next, so its cues compare what
led up to it with what has led up to now.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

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
LIKENESS_SCALE = 1 / np.array(
    [*np.repeat([1, 3, 4, 8], 4), *[1] * len(PERIODS), 32, 4, 4, 1], dtype=np.float32
)

#: Sums the classes of leap into pitch classes.
OCTAVES = (LEAPS[:, None] % 12 == np.arange(12)).astype(np.float32)

# Times are counted in twelfths of a pulse, which holds triplets and semiquavers.
_TICKS = 12
_TICKS_OF_RATIO = np.append(np.rint(RATIOS * _TICKS), 0).astype(np.intp)
_LENGTH_OF_RATIO = np.append(np.rint(2 * np.log2(RATIOS)).clip(-4, 6), 0).astype(np.int8)
_LONGEST_LAG = WINDOW * _TICKS_OF_RATIO.max()
_ON_PERIOD = sum(
    (np.arange(_LONGEST_LAG + 1) % (period * _TICKS) == 0).astype(np.int8) << bit
    for bit, period in enumerate(PERIODS)
)
_PERIOD_BITS = np.arange(len(PERIODS), dtype=np.int8)[:, None]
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


def tally(classes: Ints, weights: Singles, count: int) -> Singles:
    """The weights summed into ``count`` classes along the last axis. Class ``count`` is dropped."""
    rows = classes.shape[:-1]
    starts = (count + 1) * np.arange(np.prod(rows)).reshape(*rows, 1)
    weights = np.broadcast_to(weights, classes.shape)
    sums = np.bincount((classes + starts).ravel(), weights.ravel(), starts.size * (count + 1))
    return sums.reshape(*rows, count + 1)[..., :count].astype(np.float32)


def _windows(values: Singles, notes: int, width: int) -> Singles:
    """For each of the last ``notes``, the ``width`` values that end with it."""
    return sliding_window_view(values[:, -(notes + width - 1) :], width, axis=1)


def _pulse(gaps: Singles, notes: int) -> Singles:
    """The lower median of the latest gaps."""
    ordered = np.sort(_windows(gaps, notes, PULSE_NOTES), axis=-1)
    known = np.isfinite(ordered[0]).sum(axis=-1)
    return ordered[:, np.arange(notes), np.maximum(known - 1, 0) // 2]


def _held(line: Line, notes: int) -> tuple[Singles, Ints]:
    """Each note's length as if it were legato, and how many notes before it shared one articulation."""
    filled = np.minimum(line.lengths[:, :-1] - line.gaps[:, 1:], 0)
    recent = _windows(filled, notes, ARTICULATION_NOTES)
    articulation = np.fmax.reduce(recent, axis=-1)
    agreeing = (articulation[..., None] - recent < SAME_TIME).sum(axis=-1)
    return line.lengths[:, -notes:] - articulation, agreeing


def _matches(line: Line, leaps: Singles, notes: int, width: int) -> list[NDArray[np.int8]]:
    """How well the notes up to now match those before each earlier note, in pitch, leap, contour and rhythm.

    For each of the four: whether the last note matches, the log of the unbroken run of matches, and the
    number of matches in the last 4 and the last ``MATCH``.
    """
    rows = notes + MATCH - 1

    def differences(values: Singles) -> Singles:
        return np.abs(_windows(values[:, :-1], rows, width) - values[:, -rows:, None])

    leap_differences = differences(leaps)
    kinds = [
        differences(line.steps) == 0,
        leap_differences == 0,
        leap_differences <= 1,
        differences(line.gaps) < SAME_TIME,
    ]
    counts = {1: np.stack(kinds, axis=2).view(np.int8)}
    for span in (1, 2, 4, 8):
        counts[2 * span] = counts[span][:, span:] + counts[span][:, :-span]
    counts = {span: count[:, -notes:] for span, count in counts.items()}
    run = sum(((counts[span] == span).view(np.int8) for span in (2, 4, 8, MATCH)), counts[1])
    return [counts[1], run, counts[4], counts[MATCH]]


def _histograms(same_pitch: Ints, ages: Ints) -> list[Singles]:
    """Decaying histograms of pitch and of pitch class, relative to the present note."""
    weights = [(1 - decay) * decay**ages for decay in DECAYS]
    pitches = [tally(same_pitch, weight, len(LEAPS)) for weight in weights]
    return [2 * np.sqrt(histogram) for histogram in (*pitches, *(counts @ OCTAVES for counts in pitches))]


def cues_of(line: Line, heard: int) -> Cues:
    """The cues at each note of ``line`` after its history. ``heard`` notes came before the first of them."""
    notes = line.steps.shape[1] - HISTORY
    width = min(WINDOW, heard + notes)
    position = heard + np.arange(notes)
    ages = np.arange(width)[::-1]
    leaps = line.steps[:, 1:] - line.steps[:, :-1]
    step, gap = line.steps[:, -notes:, None], line.gaps[:, -notes:, None]

    same_pitch = leap_class(_windows(line.steps, notes, width) - step)
    earlier_gaps = _windows(line.gaps, notes, width)
    pulse = _pulse(line.gaps, notes)
    in_pulses = ratio_class(earlier_gaps - pulse[..., None])
    lags = _TICKS_OF_RATIO.take(in_pulses[..., ::-1]).cumsum(axis=-1)[..., ::-1]
    length_before = _LENGTH_OF_RATIO.take(in_pulses)
    own_length = np.zeros_like(length_before)
    own_length[..., :-1] = length_before[..., 1:]
    accents = tally(_ACCENT_PLACE.take(lags), (in_pulses < len(RATIOS)) * (length_before + 5), ACCENT_PULSES)
    held, agreeing = _held(line, notes)

    latest_steps, latest_gaps = _windows(line.steps, notes, 6), _windows(line.gaps, notes, 3)
    latest_leaps = _windows(leaps, notes, 2)
    # Steps count from the first note, which is forgotten once it leaves the window.
    to_first = np.where(position[:, None] < WINDOW, -step, np.nan)
    pitch_symbols = [latest_steps[..., :-1] - step, latest_leaps[..., :1], to_first]
    time_symbols = [latest_gaps[..., :-1] - gap, latest_gaps[..., 1:] - pulse[..., None]]
    counted = np.broadcast_to(np.minimum(position, COUNTED)[:, None], step.shape)
    symbols = [
        leap_class(np.concatenate(pitch_symbols, -1)),
        ratio_class(np.concatenate(time_symbols, -1)),
        counted,
    ]

    others = [
        np.broadcast_to(np.rint(8 * np.log2(1 + ages)).astype(np.int8), lags.shape),
        length_before,
        own_length,
        (np.abs(earlier_gaps - held[..., None]) < SAME_TIME).view(np.int8),
    ]
    periods = (_ON_PERIOD.take(lags)[:, :, None] >> _PERIOD_BITS) & 1
    return Cues(
        symbols=np.concatenate(symbols, axis=-1),
        profile=np.concatenate([*_histograms(same_pitch, ages), accents / 8], axis=-1),
        held=np.stack([ratio_class(held - gap[..., 0]), ratio_class(held - pulse), agreeing], axis=-1),
        likeness=np.concatenate([*_matches(line, leaps, notes, width), periods, np.stack(others, 2)], axis=2),
        exists=ages <= position[:, None],
        same_pitch=same_pitch,
        same_leap=_windows(leap_class(leaps), notes, width),
        same_gap=ratio_class(earlier_gaps - gap),
    )
