"""From measured pitch points to an unbroken track: strays dropped, octave errors undone, gaps bridged."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from synth.arrays import Bools, Floats, Ints
from synth.intonation.steps import NOTE_PRICE, SHORTEST_NOTE_FRAMES, level_steps

#: Seconds from one value of an unbroken track to the next.
STEP = 0.01

#: Points this close in time are a tracker's frames. Wider ones were placed by someone, and are trusted.
FRAME_SPACING = 0.025

#: A jump this wide, in semitones, between neighbouring voiced frames is taken for a tracker's error...
OCTAVE_JUMP = 10.5
#: ...if it can be undone by moving no more than these seconds, and this share of all voiced frames.
SECONDS_PER_JUMP, SHARE_PER_JUMP = 0.5, 0.3

#: A stretch this long, in seconds, may be a note or a syllable, and stays unless it bears an error's marks.
SHORTEST_LEAP = 0.1
#: A tracker slips from one frame to the next, to within these semitones of an octave or two...
_SLIP_SECONDS, _SLIP_SEMITONES = 0.035, 1.5
#: ...and on an instrument, for less than this share of a usual note for each end at which it slips.
_NOTE_SHARE_PER_SLIP = 0.2
#: A speaker may start again at any pitch after a pause of these seconds.
_PAUSE = 0.25
#: Wider jumps than these, in semitones, lead to a hiss or a partial.
_WIDEST_SPOKEN, _WIDEST_SUNG = 17, 25
#: Level notes stray by less than this share of a usual step, which counts as a whole tone at least.
_LEVEL, _WHOLE_TONE = 0.13, 2.0
#: An abrupt step goes this share of its way within three frames.
_ABRUPT = 0.8

_OCTAVES = np.array([0, -12, 12, -24, 24])
#: No voice glides this many semitones from one frame to the next.
_BREAK = 6
_STRAY_SECONDS, _STRAY_GAP = 0.055, 0.1
_SLOPE_SECONDS = 0.05


def _without_strays(times: Floats, pitches: Floats, spacing: float) -> tuple[Floats, Floats]:
    """Drop blips that stand apart in time or pitch, which trackers find in breaths, clicks and hisses."""
    apart = (np.diff(times) > _STRAY_GAP) | (np.abs(np.diff(pitches)) > _BREAK)
    island = np.cumsum(np.append(False, apart))
    keep = np.bincount(island)[island] * spacing > _STRAY_SECONDS
    return (times[keep], pitches[keep]) if keep.mean() >= 0.5 else (times, pitches)


class _Manner(NamedTuple):
    """Whether a track holds ``level`` notes, whether it steps ``abruptly``, and a usual note's length."""

    level: bool
    abruptly: bool
    note_seconds: float


def _manner(times: Floats, pitches: Floats, spacing: float) -> _Manner:
    """How a track moves, judged from its notes and those steps that are too narrow to be errors."""
    frames = (
        np.linspace(0, len(pitches) - 1, max(round(len(pitches) * spacing / STEP), 1)).round().astype(int)
    )
    times, pitches = times[frames], pitches[frames]
    starts = level_steps(pitches - pitches[0], NOTE_PRICE, SHORTEST_NOTE_FRAMES)
    lengths = np.diff(starts, append=len(pitches))
    levels = np.add.reduceat(pitches, starts) / lengths
    narrow = np.abs(np.diff(levels)) < _BREAK
    steps, borders = np.diff(levels)[narrow], starts[1:][narrow]
    usual_step = max(float(np.median(np.abs(steps))), _WHOLE_TONE) if len(steps) else _WHOLE_TONE
    level = bool(np.median(np.abs(pitches - levels.repeat(lengths))) < _LEVEL * usual_step)
    legato = times[borders + 1] - times[borders - 2] < 4.5 * STEP
    sudden = ((pitches[borders + 1] - pitches[borders - 2]) / steps)[legato] > _ABRUPT
    # With few steps to judge by, level notes get the benefit of the doubt.
    abruptly = (sudden.sum() + level) / (len(sudden) + 1) >= 0.7
    return _Manner(level, bool(abruptly), float(np.median(lengths)) * STEP)


def _ends(marked: Bools) -> Ints:
    """For each stretch, at how many of its two ends the jump is marked."""
    return np.convolve(marked, [1, 1])


def _real(times: Floats, pitches: Floats, cuts: Ints, spacing: float) -> Bools:
    """Which of the stretches between the jumps after the frames ``cuts`` were sung or spoken as tracked."""
    seconds = np.diff([0, *(cuts + 1), len(pitches)]) * spacing + 1e-6
    widths, gaps = np.abs(np.diff(pitches)[cuts]), np.diff(times)[cuts]
    at_once = gaps < _SLIP_SECONDS
    slips = at_once & (np.minimum(np.abs(widths - 12), np.abs(widths - 24)) < _SLIP_SEMITONES)
    manner = _manner(times, pitches, spacing)
    within_reach = _ends(widths <= _WIDEST_SUNG) > 0
    if manner.abruptly:
        # An instrument leaps as suddenly as a tracker slips, so only the length tells them apart.
        shortest = min(SHORTEST_LEAP, 0.6 * manner.note_seconds)
        longest_slip = _NOTE_SHARE_PER_SLIP * manner.note_seconds * _ends(slips)
        return within_reach & (seconds >= np.maximum(shortest, longest_slip))
    if manner.level:
        # A singer glides to a note, or stops before it.
        return within_reach & (seconds >= SHORTEST_LEAP) & (_ends(slips) == 0)
    # Speech glides on while it is unvoiced, so any wide jump over a consonant may hide a slip.
    hidden = ~at_once & (gaps < _PAUSE) & (widths > OCTAVE_JUMP)
    return (seconds >= SHORTEST_LEAP) & (_ends(slips | hidden | (widths > _WIDEST_SPOKEN)) == 0)


def undo_octave_errors(times: Floats, pitches: Floats, spacing: float) -> Floats:
    """Move stretches of voiced frames by octaves, so that the fewest wide jumps and moved frames remain.

    Stretches that are taken for real leaps stay where they are.
    """
    jumps = np.diff(pitches)
    cuts = np.flatnonzero(np.abs(jumps) > _BREAK)
    if not len(cuts):
        return pitches
    lengths = np.diff([0, *(cuts + 1), len(pitches)])
    prices = lengths * max(spacing / SECONDS_PER_JUMP, 1 / len(pitches) / SHARE_PER_JUMP)
    prices[_real(times, pitches, cuts, spacing)] = len(cuts) + 1  # More than all the jumps together.
    moved = np.sqrt(np.abs(_OCTAVES) / 12)
    total, origins = prices[0] * moved, []
    for jump, price in zip(jumps[cuts], prices[1:], strict=True):
        paths = total[:, None] + (np.abs(jump + _OCTAVES - _OCTAVES[:, None]) > OCTAVE_JUMP)
        origins.append(paths.argmin(axis=0))
        total = paths.min(axis=0) + price * moved
    states = [total.argmin()]
    for origin in reversed(origins):
        states.append(origin[states[-1]])
    return pitches + np.repeat(_OCTAVES[states[::-1]], lengths)


def _bridged(grid: Floats, times: Floats, pitches: Floats, spacing: float) -> Floats:
    """Each side of a gap goes on at its slope to the middle, but never leaves the range between the two.

    So a glide with a hole in it is whole again, and no glide is invented between two level notes.
    """
    track = np.interp(grid, times, pitches)
    runs = np.split(np.arange(len(times)), np.flatnonzero(np.diff(times) > 3.5 * spacing) + 1)
    reach = max(round(_SLOPE_SECONDS / spacing), 1)
    for before, after in pairwise(runs):
        ends = [before[-1], after[0]]
        start, middle, stop = np.searchsorted(grid, [times[ends[0]], times[ends].mean(), times[ends[1]]])
        inward = (before[-reach - 1 :][0], after[: reach + 1][-1])
        for edge, inner, half in zip(ends, inward, (np.s_[start:middle], np.s_[middle:stop]), strict=True):
            slope = (pitches[edge] - pitches[inner]) / (times[edge] - times[inner] or 1)
            onward = pitches[edge] + slope * (grid[half] - times[edge])
            track[half] = onward.clip(pitches[ends].min(), pitches[ends].max())
    return track


def unbroken(times: Floats, pitches: Floats, *, fix_octaves: bool = True) -> Floats:
    """Semitones every 10 ms from the first of the voiced points to the last. ``times`` must rise."""
    spacing = float(np.median(np.diff(times))) if len(times) >= 10 else np.inf
    tracked = spacing <= FRAME_SPACING and np.mean(np.diff(times) <= FRAME_SPACING) >= 0.6
    if tracked:
        pitches = undo_octave_errors(times, pitches, spacing) if fix_octaves else pitches
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(pitches, 1, mode="edge"), 3)
        times, pitches = _without_strays(times, np.median(windows, axis=1), spacing)
    times = np.round(times - times[0], 7)
    grid = np.round(np.arange(round(times[-1] / STEP) + 1) * STEP, 7)
    return _bridged(grid, times, pitches, spacing) if tracked else np.interp(grid, times, pitches)
