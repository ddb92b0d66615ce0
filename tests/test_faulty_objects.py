"""Objects that are not quite a melody, a sound or a series are refused in one line."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import synth
from synth.audio.sound import Sound
from synth.melody import Melody

NOTES = {"onsets": [0, 1, 2], "durations": [1, 1, 1], "pitches": [60, 62, 64]}
TUNE = [60, 62, 64, 65, 67, 65, 64, 62]
SILENCE = (np.zeros(800), 8000)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pitches": ["C4", "D4", "E4"]}, "pitches must be numbers"),
        ({"onsets": [0, [1, 2], 3]}, "onsets must be numbers"),
        ({"durations": np.ones(3) * 1j}, "not complex"),
        ({"key": 3}, "key cannot be"),
        ({"metre": (3, 4)}, "like 3/4"),
        ({"metre": "3/4", "pickup": "one"}, "pickup"),
        ({"tempo": "fast"}, "tempo must be numbers"),
        ({"tempo": -60}, "above 0"),
        ({"tempo": 60, "tempo_changes": [1]}, "pairs"),
        ({"tempo": 60, "tempo_changes": [[2, 90], [1, 80]]}, "in order"),
    ],
)
def test_a_faulty_record_of_a_melody_is_named(change, cause):
    with pytest.raises(synth.SynthError, match=f"^mine: .*{cause}"):
        synth.load_melody(NOTES | change | {"source": "mine"})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: synth.load_melody([60, [1, 2]]), "not a pitch"),
        (lambda: synth.load_melody(TUNE)[0], "slice"),
        (lambda: Melody.isochronous(["C4"]), "must be numbers"),
        (lambda: Sound(["a"], 8000), "must be numbers"),
        (lambda: Sound([0], "fast"), "whole rate"),
        (lambda: synth.read_sound(([[0.1], [0.1, 0.2]], 8000)), "differ in length"),
        (lambda: synth.read_sound(SILENCE, start_s=np.nan), "`start_s`"),
        (lambda: synth.read_sound(SILENCE, start_s=-1), "`start_s`"),
        (lambda: synth.read_sound(SILENCE, duration_s=np.inf), "`duration_s`"),
        (lambda: synth.surprisal(np.array(TUNE) * 1j), "not complex"),
        (lambda: synth.surprisal(TUNE, priors=3), "`priors`"),
        (lambda: synth.surprisal([[60, 62], [64]], model="tonal"), "rows of one length"),
        (lambda: synth.surprisal_reports(np.array([])), "has no values"),
        (lambda: synth.surprisal_reports(Melody([], [], []), model="tonal", regressors=64), "has no notes"),
        (lambda: synth.surprisal_reports(TUNE, features=1), "has no feature '1'"),
        (lambda: synth.surprisal_reports(TUNE, out="x" * 300 + ".csv"), "choose another name"),
        (lambda: synth.show_corpus("x" * 300), "neither a folder nor a corpus"),
        (lambda: synth.similarity_pairs(3), "`pairs`"),
    ],
)
def test_a_faulty_argument_is_refused(call, cause):
    with pytest.raises(synth.SynthError, match=cause):
        call()


def test_two_melodies_are_not_one_piece_for_being_unnamed():
    mine = Melody.isochronous(TUNE, source="recording 1")
    prior = [Melody.isochronous([70, 60, top], source=f"recording {n}") for n, top in enumerate((65, 66), 1)]
    (report,) = synth.surprisal_reports(mine, model="ppm", prior=prior)
    assert report.prior_from == "the given melodies"


@pytest.mark.parametrize("kind", [bool, int, float])
def test_events_are_a_series_whatever_their_type(kind):
    events = np.random.default_rng(0).random(40) < 0.3
    (report,) = synth.surprisal_reports(events.astype(kind), distribution="poisson")
    assert report.series.melody is None
    assert_allclose(report.joint_surprisal, synth.surprisal(events.astype(float), distribution="poisson"))
