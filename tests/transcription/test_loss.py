import numpy as np
import pytest

from synth.melody.melody import Melody
from synth.pitches import midi_to_hz
from synth.transcription.loss import loss
from synth.transcription.parameter_search import Example, fit_parameters, loss_table
from synth.transcription.parameters import THESIS
from synth.transcription.tracks import Tracks

HEARD = Melody([0, 0.2], [0.1, 0.3], [60, 64])


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (HEARD, 0),
        (Melody([0, 0.2], [0.1, 0.3], [72, 40]), 0),
        (Melody([0, 0.1, 0.2], [0.1, 0.1, 5], [60, 66, 64]), 0),
        (Melody([0, 0.2], [0.1, 0.3], [66, 58]), 1),
        (Melody([], [], []), 1),
        # 10 frames a semitone off, 10 right, and 20 missed.
        (Melody([0, 0.2], [0.1, 0.1], [71, 64]), (10 / 6 + 20) / 40),
    ],
)
def test_loss_by_hand(found, expected):
    assert loss(HEARD, found) == pytest.approx(expected)


def test_baselines_by_hand():
    f0_hz = midi_to_hz([57.2] * 15 + [60.2] * 5)
    example = Example(
        [Tracks(np.arange(20) / 100 + 0.005, f0_hz, np.full(20, 70.0))], Melody([0], [0.2], [57])
    )
    table = loss_table([example], THESIS, split_steps=False)
    mean = pytest.approx({"normal": 2 * np.log2(f0_hz.mean() / 220), "quantised": 1 / 6})
    stable = pytest.approx({"normal": 0.2 / 6, "quantised": 0})
    assert table == {"naive": mean, "mean": mean, "stable": stable, "rule": stable}


def test_the_search_finds_a_known_minimum_of_all_seven():
    best = dict(zip(vars(THESIS), [1.2, 4.7, 2.0, 57, 0.08, 2.2, 15.4], strict=True))
    found, _ = fit_parameters(lambda trial: np.array([sum(abs(v - best[k]) for k, v in vars(trial).items())]))
    assert vars(found) == pytest.approx(best)


def test_held_out_loss_comes_from_recordings_left_out():
    # Each recording wants its own value, so the fit on one is 4 away on the other.
    _, held_out = fit_parameters(lambda trial: np.abs(trial.max_dip - np.array([2, 6])))
    assert held_out == 4
