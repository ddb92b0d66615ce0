"""From measured pitch points to an unbroken track: strays dropped, octave errors undone, gaps bridged."""

from itertools import pairwise

import numpy as np

from synth.arrays import Floats

#: Seconds from one value of an unbroken track to the next.
STEP = 0.01

#: Points this close in time are a tracker's frames. Wider ones were placed by someone, and are trusted.
FRAME_SPACING = 0.025

#: A jump this wide, in semitones, between neighbouring voiced frames is taken for a tracker's error...
OCTAVE_JUMP = 10.5
#: ...if it can be undone by moving no more than these seconds, and this share of all voiced frames.
SECONDS_PER_JUMP, SHARE_PER_JUMP = 0.5, 0.3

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


def undo_octave_errors(pitches: Floats, spacing: float) -> Floats:
    """Move stretches of voiced frames by octaves, so that the fewest wide jumps and moved frames remain."""
    jumps = np.diff(pitches)
    cuts = np.flatnonzero(np.abs(jumps) > _BREAK)
    lengths = np.diff([0, *(cuts + 1), len(pitches)])
    prices = lengths * max(spacing / SECONDS_PER_JUMP, 1 / len(pitches) / SHARE_PER_JUMP)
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
        pitches = undo_octave_errors(pitches, spacing) if fix_octaves else pitches
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(pitches, 1, mode="edge"), 3)
        times, pitches = _without_strays(times, np.median(windows, axis=1), spacing)
    times = np.round(times - times[0], 7)
    grid = np.round(np.arange(round(times[-1] / STEP) + 1) * STEP, 7)
    return _bridged(grid, times, pitches, spacing) if tracked else np.interp(grid, times, pitches)
