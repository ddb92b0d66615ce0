"""Compiled loops that align two lines: edit distance and time warping."""

from collections.abc import Sequence

import numpy as np

from synth.arrays import Floats, Ints
from synth.jit import inner, kernel

#: Time warping may move a point by this share of the contour's length.
WARP_BAND = 0.25


def packed(sequences: Sequence[Floats]) -> tuple[Floats, Ints]:
    """Sequences as the loops here take them: end to end, and where each starts and the last one ends."""
    return np.concatenate(sequences), np.cumsum([0, *map(len, sequences)], dtype=np.int64)


@inner
def _edit(a: Floats, b: Floats, shift: float, tolerance: float, row: Floats) -> float:
    for j in range(len(b) + 1):
        row[j] = j
    for i in range(len(a)):
        diagonal, left = row[0], i + 1.0
        row[0] = left
        for j in range(len(b)):
            swap = diagonal + min(abs(a[i] - b[j] + shift) / tolerance, 1.0)
            diagonal = row[j + 1]
            left = min(min(swap, diagonal + 1), left + 1)
            row[j + 1] = left
    return row[len(b)]


@inner
def _comes_after(a: Floats, b: Floats) -> bool:
    for i in range(min(len(a), len(b))):
        if a[i] != b[i]:
            return bool(a[i] > b[i])
    return len(a) > len(b)


@kernel
def edit_distances(values: Floats, starts: Ints, pairs: Ints, tolerance: float, reach: int) -> Floats:
    """Levenshtein distances between ``pairs`` of :func:`packed` sequences.

    Replacing a value costs its difference over ``tolerance``, and at most 1, so that sung and spoken pitches
    need no rounding. If ``reach`` is above 0, one sequence is shifted by the best whole number up to that
    either way, which is then refined to a sixteenth.
    """
    distances, row = np.empty(len(pairs)), np.empty(len(values) + 1)
    for k in range(len(pairs)):
        a = values[starts[pairs[k, 0]] : starts[pairs[k, 0] + 1]]
        b = values[starts[pairs[k, 1]] : starts[pairs[k, 1] + 1]]
        if _comes_after(a, b):  # One order for both, so that ties between shifts cannot break the symmetry.
            a, b = b, a
        best, chosen = np.inf, 0.0
        centre, step, count = 0.0, 1.0, reach
        for stage in range(5 if reach else 1):
            for multiple in range(-count, count + 1, 2 if stage else 1):
                cost = _edit(a, b, centre + multiple * step, tolerance, row)
                if cost < best:
                    best, chosen = cost, centre + multiple * step
            centre, step, count = chosen, step / 2, 1
        distances[k] = best
    return distances


@inner
def _warp(a: Floats, b: Floats, cost: Floats) -> float:
    """Sakoe and Chiba's symmetric form: a diagonal step counts twice, so every path weighs n + m.

    ``cost`` has a row for each point of ``a`` and one more, or just two rows that are used in turn.
    """
    n, m = len(a), len(b)
    cost[0, 0] = 0.0
    for j in range(m):
        cost[0, j + 1] = np.inf
    for i in range(n):
        above, here = i % len(cost), (i + 1) % len(cost)
        left = cost[here, 0] = np.inf
        for j in range(m):
            if abs((2 * i + 1) * m - (2 * j + 1) * n) <= 2 * WARP_BAND * n * m:
                gap = abs(a[i] - b[j])
                left = min(min(cost[above, j] + 2 * gap, cost[above, j + 1] + gap), left + gap)
            else:
                left = np.inf
            cost[here, j + 1] = left
    return cost[n % len(cost), m] / (n + m)


@kernel
def warp_distances(values: Floats, starts: Ints, pairs: Ints) -> Floats:
    """The mean absolute difference along each pair's best warping path."""
    distances, cost = np.empty(len(pairs)), np.empty((2, len(values) + 1))
    for k in range(len(pairs)):
        a = values[starts[pairs[k, 0]] : starts[pairs[k, 0] + 1]]
        b = values[starts[pairs[k, 1]] : starts[pairs[k, 1] + 1]]
        distances[k] = _warp(a, b, cost)
    return distances


@kernel
def _warp_costs(a: Floats, b: Floats) -> Floats:
    cost = np.empty((len(a) + 1, len(b) + 1))
    _warp(a, b, cost)
    return cost


def warp_path(a: Floats, b: Floats) -> Ints:
    """The indices into ``a`` and ``b`` that the best warping matches, in order: steps x 2."""
    cost, path = _warp_costs(a, b), []
    i, j = len(a), len(b)
    while i and j:
        path.append((i - 1, j - 1))
        gap = abs(a[i - 1] - b[j - 1])
        back = np.argmin([cost[i - 1, j - 1] + gap, cost[i - 1, j], cost[i, j - 1]])
        i, j = i - int(back != 2), j - int(back != 1)
    return np.array(path[::-1])


@inner
def _progress(a: Floats, b: Floats, price: float, cost: Floats, reached: Floats) -> None:
    """Warp two lines of one length, paying ``price`` for each step that only one of them takes.

    ``reached[s]`` becomes how far ``a`` has come when the two have come ``s`` points between them.
    """
    n = len(a)
    band = int(WARP_BAND * n)
    for i in range(n + 1):
        for j in range(max(i - band - 1, 0), min(i + band + 1, n) + 1):
            if i == 0 or j == 0 or abs(i - j) > band:
                cost[i, j] = 0.0 if i == j else np.inf
            else:
                gap = abs(a[i - 1] - b[j - 1])
                cost[i, j] = gap + min(cost[i - 1, j - 1] + gap, min(cost[i - 1, j], cost[i, j - 1]) + price)
    i = j = n
    reached[0] = 0.0
    while i:
        reached[i + j] = i
        together = cost[i - 1, j - 1] + abs(a[i - 1] - b[j - 1])
        if together <= min(cost[i - 1, j], cost[i, j - 1]) + price + 1e-9:
            reached[i + j - 1] = i - 0.5
            i, j = i - 1, j - 1
        elif cost[i - 1, j] <= cost[i, j - 1]:
            i -= 1
        else:
            j -= 1


@inner
def _mean_between(line: Floats, start: float, end: float) -> float:
    if end - start < 1e-9:
        return line[min(int(start), len(line) - 1)]
    total = 0.0
    for i in range(int(start), min(int(end) + 1, len(line))):
        total += line[i] * (min(end, i + 1) - max(start, i))
    return total / (end - start)


@kernel
def aligned_slices(
    values: Floats, starts: Ints, pairs: Ints, counts: Ints, price: float
) -> tuple[Floats, Floats]:
    """Cut both lines of each pair, which are equally long, into slices that correspond.

    ``counts`` is pairs x ways: each pair is aligned once, and cut in each of the ways.
    Returns the slices' means and their lengths in points: each is 2 x all the pairs' slices, end to end.
    Which line of a pair goes in which row depends on their values, never on their order.
    """
    longest = total = 0
    for k in range(len(pairs)):
        longest = max(longest, starts[pairs[k, 0] + 1] - starts[pairs[k, 0]])
        for count in counts[k]:  # Numba's own sum would import SciPy whenever this is loaded.
            total += count
    cost, reached = np.empty((longest + 1, longest + 1)), np.empty(2 * longest + 1)
    means, lengths, column = np.empty((2, total)), np.empty((2, total)), 0
    for k in range(len(pairs)):
        a = values[starts[pairs[k, 0]] : starts[pairs[k, 0] + 1]]
        b = values[starts[pairs[k, 1]] : starts[pairs[k, 1] + 1]]
        if _comes_after(a, b):
            a, b = b, a
        _progress(a, b, price, cost, reached)
        for count in counts[k]:
            from_a = from_b = 0.0
            for piece in range(1, count + 1):
                both = 2 * len(a) * piece / count
                step = min(int(both), 2 * len(a) - 1)
                to_a = reached[step] + (both - step) * (reached[step + 1] - reached[step])
                to_b = both - to_a
                means[0, column], lengths[0, column] = _mean_between(a, from_a, to_a), to_a - from_a
                means[1, column], lengths[1, column] = _mean_between(b, from_b, to_b), to_b - from_b
                from_a, from_b, column = to_a, to_b, column + 1
    return means, lengths
