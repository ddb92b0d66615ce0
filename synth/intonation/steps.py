"""Compiled loops that read one line as level steps: equally long ones, or those that fit it best."""

import numpy as np

from synth.arrays import Floats, Ints
from synth.jit import kernel

#: What a further note must save when a track is read as notes, in squared semitones times frames.
NOTE_PRICE = 5.0
SHORTEST_NOTE_FRAMES = 8


@kernel
def equal_steps(times: Floats, values: Floats, count: int) -> Floats:
    """The mean of the line through these points, from time zero on, in each of ``count`` equal stretches."""
    means, width = np.empty(count), times[-1] / count
    # Heights count from the first value, so that a level line stays exactly level.
    point, passed, before = 0, 0.0, 0.0
    for step in range(count):
        edge = (step + 1) * width if step + 1 < count else times[-1]
        while point + 1 < len(times) and times[point + 1] <= edge:
            height = (values[point] + values[point + 1]) / 2 - values[0]
            passed += (times[point + 1] - times[point]) * height
            point += 1
        area, beyond = passed, edge - times[point]
        if beyond > 0:
            slope = (values[point + 1] - values[point]) / (times[point + 1] - times[point])
            area += beyond * (values[point] - values[0] + slope * beyond / 2)
        means[step], before = (area - before) / width + values[0], area
    return means


@kernel
def level_steps(values: Floats, penalty: float, shortest: int) -> Ints:
    """Where the pieces start in the best level fit: least squared error plus ``penalty`` for each piece.

    This is optimal partitioning. A start that is a whole penalty behind can never win, and is dropped.
    """
    n = len(values)
    sums, squares = np.zeros(n + 1), np.zeros(n + 1)
    best, previous = np.full(n + 1, np.inf), np.zeros(n + 1, np.int64)
    best[0] = 0.0
    beaten_at, oldest = np.full(n + 1, n), 0
    for end in range(1, n + 1):
        sums[end] = sums[end - 1] + values[end - 1]
        squares[end] = squares[end - 1] + values[end - 1] ** 2
        while beaten_at[oldest] + shortest <= end:
            oldest += 1
        for sweep in range(2):
            for start in range(oldest, end - shortest + 1):
                error = squares[end] - squares[start] - (sums[end] - sums[start]) ** 2 / (end - start)
                # The margin settles ties the same way whatever the rounding.
                if sweep == 0 and best[start] + error + penalty < best[end] - 1e-6:
                    best[end], previous[end] = best[start] + error + penalty, start
                elif sweep == 1 and best[start] + error > best[end]:
                    beaten_at[start] = min(beaten_at[start], end)
    starts, first = np.zeros(n + 1, np.int64), n + 1
    while n > 0:
        first -= 1
        n = starts[first] = previous[n]
    return starts[first:]
