from itertools import combinations, pairwise

import numpy as np
import pytest

from synth.intonation.steps import equal_steps, level_steps


def test_equal_steps_are_the_means_of_a_ramp_and_of_a_jump():
    times, values = np.array([0.0, 2, 2, 3]), np.array([1.0, 5, -3, -3])
    assert equal_steps(times, values, 3) == pytest.approx([2, 4, -3])
    assert equal_steps(times, values, 2) == pytest.approx([2.5, (0.5 * 4.5 - 3) / 1.5])
    assert equal_steps(times, np.full(4, 0.1), 7).tolist() == [0.1] * 7


def test_level_steps_are_the_best_of_all_partitions():
    def cost(values, starts):
        return sum(part.var() * len(part) + 1.5 for part in np.split(values, starts[1:]))

    for values in np.random.default_rng(2).normal(size=(30, 15)).cumsum(axis=1):
        every = [(0, *cuts) for count in range(5) for cuts in combinations(range(3, 13), count)]
        legal = [starts for starts in every if all(b - a >= 3 for a, b in pairwise(starts))]
        assert tuple(level_steps(values, 1.5, 3)) == min(legal, key=lambda starts: cost(values, starts))
    assert level_steps(np.zeros(2), 1.5, 3).tolist() == [0]
