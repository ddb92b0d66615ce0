import numpy as np

from experiments.tonal.corpus import overlapping
from synth.melody import Melody


def test_overlap_is_found_in_any_key_and_inside_a_longer_tune():
    random = np.random.default_rng(0)
    test, other = random.integers(50, 80, 30), random.integers(50, 80, 400)
    tunes = [test + 5, np.concatenate([other, test - 2]), test[:15], other]
    found = overlapping([Melody.isochronous(pitches) for pitches in tunes], [Melody.isochronous(test)])
    assert found == [True, True, True, False]
