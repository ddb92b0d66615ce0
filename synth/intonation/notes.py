"""Distances between contours taken as notes: edit distances, pitch classes, and overall size and speed."""

from collections.abc import Callable, Sequence

import numpy as np

from synth.arrays import Floats, Ints
from synth.intonation.alignment import aligned_slices, edit_distances, packed
from synth.intonation.contour import REFERENCE_PITCH, Contour
from synth.melody.melody import Melody

_EDITS = ("note_edit", "interval_edit", "direction_edit", "rhythm_edit")
FROM_NOTES = (*_EDITS, "pitch_class", "note_count", "range", "net_movement", "tempo", "duration")

#: Transpositions are tried this many semitones either way from the one that matches the middle pitches.
TRANSPOSITIONS = 6

#: The ways of slicing glides: the seconds that a slice lasts, roughly, and the fewest slices.
SLICES = ((0.1, 6), (0.14, 5), (0.2, 4), (0.28, 3))

#: What it costs, in semitones, to let one glide move on by a point while the other waits.
WARP_PRICE = 2.0

_CLASS_BINS = 96
_MOST_POINTS = 3000

Measure = Callable[[Ints], Floats]


def _owners(starts: Ints) -> Ints:
    """For each value of packed lines, the number of its line."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _from_middle(values: Floats, starts: Ints) -> Floats:
    """Packed lines, each less its median, taken as one of its values so that whole semitones stay whole."""
    owners = _owners(starts)
    middles = (starts[owners] + starts[owners + 1]) // 2
    return np.round(values - values[np.lexsort((values, owners))][middles], 7)


def _pitch_classes(pitches: Floats, seconds: Floats, starts: Ints) -> Floats:
    """Each line's time at each point of the octave, blurred over a semitone, as a vector of length 1."""
    profiles, reach = np.zeros((len(starts) - 1, _CLASS_BINS)), _CLASS_BINS // 12
    owners, (below, beyond) = _owners(starts), np.divmod(pitches * reach, 1)
    for step in range(1 - reach, reach + 1):
        cells = owners * _CLASS_BINS + (below.astype(np.int64) + step) % _CLASS_BINS
        np.add.at(profiles.ravel(), cells, seconds * (1 - np.abs(step - beyond) / reach))
    return profiles / np.linalg.norm(profiles, axis=1, keepdims=True)


def _summaries(pitches: Floats, seconds: Floats, starts: Ints) -> Floats:
    """For each line: its note count, range, net movement, tempo and duration, in doublings."""
    first, last, counts = starts[:-1], starts[1:] - 1, np.diff(starts)
    span = np.maximum.reduceat(pitches, first) - np.minimum.reduceat(pitches, first)
    net, duration = pitches[last] - pitches[first], np.add.reduceat(seconds, first)
    beat = np.divide(duration - seconds[last], counts - 1, out=duration.copy(), where=counts > 1)
    sizes = np.log2(np.column_stack([counts, 1 + span, 1 + np.abs(net), beat, duration]))
    sizes[:, 2] *= np.sign(net)
    return sizes


def _outlines(pitches: Floats, seconds: Floats, starts: Ints, register: bool) -> Measure:
    """From pairs of packed lines, whose notes are held for ``seconds``, to the measures with no alignment."""
    spectra = np.fft.rfft(
        _pitch_classes(pitches if register else _from_middle(pitches, starts), seconds, starts)
    )
    summaries = _summaries(pitches, seconds, starts)

    def measure(pairs: Ints) -> Floats:
        a, b = pairs.T
        overlap = np.fft.irfft(spectra[a] * spectra[b].conj())
        classes = 1 - (overlap[:, 0] if register else overlap.max(axis=1))
        return np.abs(np.column_stack([classes, summaries[a] - summaries[b]]))

    return measure


def _pitch_edits(pitches: Floats, starts: Ints, pairs: Ints, register: bool) -> list[Floats]:
    """The edit distances of packed lines of pitches, of their intervals, and of their directions."""
    intervals, firsts = np.delete(np.diff(pitches), starts[1:-1] - 1), starts - np.arange(len(starts))
    return [
        edit_distances(pitches, starts, pairs, 1.0, 0 if register else TRANSPOSITIONS),
        edit_distances(intervals, firsts, pairs, 2.0, 0),
        edit_distances(intervals.clip(-1, 1), firsts, pairs, 1.0, 0),
    ]


def _between_melodies(melodies: Sequence[Melody], register: bool) -> Measure:
    """From pairs of indices into ``melodies`` to their ``FROM_NOTES``."""
    pitches, starts = packed([notes.pitches for notes in melodies])
    held = np.concatenate([np.diff(notes.onsets, append=notes.offsets[-1]) for notes in melodies])
    counts, outlines = np.diff(starts), _outlines(pitches, held, starts, register)
    pitches = pitches if register else _from_middle(pitches, starts)
    # Rhythms are in half doublings of the time from onset to onset, so that whole shifts are fine enough.
    firsts = starts - np.arange(len(starts))
    rhythms = _from_middle(2 * np.log2(np.delete(held, starts[1:] - 1)), firsts)

    def measure(pairs: Ints) -> Floats:
        edits = [
            *_pitch_edits(pitches, starts, pairs, register),
            edit_distances(rhythms, firsts, pairs, 2.0, 2),
        ]
        return np.column_stack([*(edits / counts[pairs].max(axis=1)), outlines(pairs)])

    return measure


def _slice_edits(lines: tuple[Floats, Ints], pairs: Ints, counts: Ints, register: bool) -> Floats:
    """The four edit distances between corresponding slices, as means over the ways in ``counts``' columns.

    Rhythm is how the slices' lengths differ.
    """
    means, lengths = aligned_slices(*lines, pairs, counts, WARP_PRICE)
    starts = np.append(0, np.tile(counts.ravel(), 2).cumsum())
    rows = np.arange(2 * counts.size).reshape(2, -1).T.copy()
    stretch = -np.log2(np.maximum(lengths.min(axis=0) / lengths.max(axis=0), 0.5))
    rhythm = np.add.reduceat(stretch, starts[: counts.size])
    edits = np.column_stack([*_pitch_edits(means.ravel().round(7), starts, rows, register), rhythm])
    return (edits.reshape(*counts.shape, -1) / counts[..., None]).mean(axis=1)


def _slice_outlines(contours: Sequence[Contour], counts: Ints, register: bool) -> Measure:
    """:func:`_outlines` of the contours, each as its ``counts`` notes of equal length."""
    semitones, starts = packed(list(map(Contour.sampled, contours, counts.tolist())))
    seconds = np.repeat([contour.duration for contour in contours] / counts, counts)
    return _outlines(semitones + REFERENCE_PITCH, seconds, starts, register)


def _between_slices(contours: Sequence[Contour], pairs: Ints, register: bool) -> Measure:
    """From any of ``pairs`` to their ``FROM_NOTES``, with both sides cut into equally many slices."""
    doublings = np.log2([contour.duration for contour in contours])

    def cuts(pairs: Ints) -> Ints:
        """Each side's contour and the pair's mean length in half doublings, as one number."""
        length = np.rint(doublings[pairs].sum(axis=1, keepdims=True) + 1e-6).astype(np.int64)
        return length * len(contours) + pairs

    needed = np.unique(cuts(pairs))
    chosen = [contours[index] for index in needed % len(contours)]
    seconds = 2 ** (needed // len(contours) / 2)
    ways = [
        np.clip(np.rint(seconds / each), fewest, _MOST_POINTS).astype(np.int64) for each, fewest in SLICES
    ]
    outlines = [_slice_outlines(chosen, counts, register) for counts in ways]
    points = np.clip(4 * ways[0], 60, _MOST_POINTS)
    values, starts = packed(list(map(Contour.sampled, chosen, points.tolist())))
    levels = 0 if register else np.repeat(np.add.reduceat(values, starts[:-1]) / points, points)
    lines, counts = (np.round(values - levels, 7), starts), np.column_stack(ways)

    def measure(pairs: Ints) -> Floats:
        rows = np.searchsorted(needed, cuts(pairs))
        edits = _slice_edits(lines, rows, counts[rows[:, 0]], register)
        return np.column_stack([edits, np.mean([each(rows) for each in outlines], axis=0)])

    return measure


def note_measures(contours: Sequence[Contour], pairs: Ints, register: bool) -> Measure:
    """A function from any of ``pairs``, rows of two indices into ``contours``, to their ``FROM_NOTES``.

    Notes are compared as they are if both contours are steady. A glide has no notes: steps fitted to it
    would say more about its steepness than its direction, and would change abruptly. So it is compared slice
    by slice. In between, the two results are mixed by the lower steadiness.
    """
    steadiness = np.array([contour.steadiness for contour in contours])
    gliding = pairs[steadiness[pairs].min(axis=1) < 1]
    as_notes = _between_melodies([contour.notes for contour in contours], register)
    as_slices = _between_slices(contours, gliding, register) if len(gliding) else as_notes

    def measure(pairs: Ints) -> Floats:
        steady, total = steadiness[pairs].min(axis=1), np.zeros((len(pairs), len(FROM_NOTES)))
        for share, way in ((steady, as_notes), (1 - steady, as_slices)):
            if (used := share > 0).any():
                total[used] += share[used, None] * way(pairs[used])
        return total

    return measure
