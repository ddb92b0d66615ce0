from functools import cache

import numpy as np
import pytest

from synth.intonation.alignment import (
    aligned_slices,
    edit_distances,
    packed,
    warp_distances,
    warp_path,
)

BOTH_WAYS = np.array([[0, 1], [1, 0]])


def edit(a, b, tolerance=1.0, reach=0):
    return edit_distances(*packed([np.array(a, float), np.array(b, float)]), BOTH_WAYS, tolerance, reach)


def test_edit_distances_worked_by_hand():
    assert edit(list(b"kitten"), list(b"sitting")).tolist() == [3, 3]
    assert edit([], [1, 2]).tolist() == [2, 2]
    assert edit([0, 1, 5], [0, 1.5, 5], tolerance=2.0).tolist() == [0.25, 0.25]
    assert edit([0, 2, 4, 7], [3.25, 5.25, 10.25], reach=6).tolist() == [1, 1]


def test_the_search_for_a_shift_is_symmetric():
    rng = np.random.default_rng(0)
    for _ in range(200):
        there, back = edit(*(rng.integers(-12, 12, rng.integers(1, 6)) / 4 for _ in "ab"), reach=6)
        assert there == back


def test_time_warping_agrees_with_its_recursion():
    rng = np.random.default_rng(1)
    for n, m in [(9, 9), (8, 21), (30, 7)]:
        a, b = rng.normal(size=n), rng.normal(size=m)

        @cache
        def cost(i, j, a=a, b=b):
            if min(i, j) < 0:
                return 0 if i == j else np.inf
            gap = abs(a[i] - b[j]) if abs((i + 0.5) / len(a) - (j + 0.5) / len(b)) < 0.2500001 else np.inf
            return min(cost(i - 1, j - 1) + 2 * gap, cost(i - 1, j) + gap, cost(i, j - 1) + gap)

        expected = cost(n - 1, m - 1)
        assert warp_distances(*packed([a, b]), BOTH_WAYS) == pytest.approx([expected / (n + m)] * 2)
        path = warp_path(a, b)
        weights = np.diff(path, axis=0, prepend=-1).sum(axis=1)
        assert weights @ np.abs(a[path[:, 0]] - b[path[:, 1]]) == pytest.approx(expected)


def test_slices_follow_a_late_step_unless_warping_is_too_dear():
    lines = packed([np.repeat([0.0, 6], [6, 6]), np.repeat([0.0, 6], [8, 4])])
    means, lengths = aligned_slices(*lines, BOTH_WAYS, np.array([[12], [12]]), 1.0)
    np.testing.assert_allclose(means[0], means[1])
    assert (means * lengths).sum(axis=1).tolist() == [2 * 24, 2 * 36]
    means, lengths = aligned_slices(*lines, BOTH_WAYS[:1], np.array([[3]]), 100.0)
    assert (means.tolist(), lengths.tolist()) == ([[0, 0, 6], [0, 3, 6]], [[4] * 3] * 2)
