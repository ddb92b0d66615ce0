"""Surprisal and generation as a notebook uses them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import synth
from synth.drex import Model, estimate_priors
from synth.melody.key import Key

CORPUS = synth.load_corpus("chorales")
NOISE = np.random.default_rng(0).normal(size=(30, 2))
#: In G major, with no seventh to say so. By its notes it is in C.
TUNE = [60, 64, 67, 72, 67, 64, 60, 62, 64, 67, 69, 71, 72, 67, 64, 60]


def test_any_melody_has_the_surprisal_of_its_pitches():
    melody = CORPUS.melodies[6]
    for given in ("chorales/7", melody, melody.pitches.tolist(), pd.Series(melody.pitches)):
        assert_allclose(synth.surprisal(given, D=3), synth.surprisal(melody.pitches, D=3))
    assert_allclose(synth.surprisal(["C4", "D4", "E4", "C4"]), synth.surprisal([60, 62, 64, 60]))


def test_arrays_and_frames_are_series():
    frame = pd.DataFrame({"time": np.arange(30) / 10, "a": NOISE[:, 0], "b": NOISE[:, 1]})
    flat, wide, named, bare = synth.surprisal_reports([NOISE[:, 0], NOISE, frame, pd.DataFrame(NOISE)])
    assert_allclose(flat.joint_surprisal, synth.surprisal(NOISE[:, 0]))
    for report in (wide, named, bare):
        assert_allclose(report.joint_surprisal, synth.surprisal(NOISE))
    assert named.series.features == ("a", "b") and named.series.onsets[3] == 0.3
    assert synth.surprisal_reports(CORPUS.melodies[0].table())[0].series.features == ("pitch",)


def test_objects_as_a_prior_leave_out_only_the_input_itself():
    a, b, c = (melody.pitches for melody in CORPUS.melodies[:3])
    first, second = synth.surprisal_reports([a, b], prior=[c, b])
    assert_allclose(first.joint_surprisal, synth.surprisal(a, priors=estimate_priors([c, b], Model())))
    assert_allclose(second.joint_surprisal, synth.surprisal(b, priors=estimate_priors([c], Model())))
    by_object, by_name = (synth.surprisal_table("chorales/1", prior=prior) for prior in (CORPUS, "chorales"))
    pd.testing.assert_frame_equal(by_object, by_name)


def test_failures_keep_their_order_and_leave_the_table():
    with pytest.raises(synth.BatchError) as raised:
        synth.surprisal_table([[60, 62], "gone.mid", TUNE], D=3)
    assert [str(failure).split(":")[0] for failure in raised.value.failures] == ["melody 1", "gone.mid"]
    assert raised.value.results["pitch"].tolist() == TUNE


def test_pairs_are_ranges():
    (typed,) = synth.generate(TUNE, D="1-3", K="2-4", range="60-72", seed=1)
    for span in ((60, 72), ("C4", "C5")):
        assert synth.generate(TUNE, D=(1, 3), K=(2, 4), range=span, seed=1)[0].pitches == typed.pitches


@pytest.mark.parametrize(
    "options",
    [
        {"melody": "C4 D4 E4 F4 G4 E4 C4 D4"},
        {"corpus": CORPUS},
        {"corpus": [TUNE, TUNE[::-1]]},
        {"melody": replace(synth.Melody.isochronous(TUNE), key=Key(1, "major")), "in_key": True},
    ],
)
def test_a_record_made_from_objects_repeats(options):
    (new,) = synth.generate(seed=1, **options)
    (again,) = synth.generate(**json.loads(json.dumps(new.settings)))
    assert (again.pitches, again.key) == (new.pitches, new.key)


def test_a_stated_key_is_kept_to_only_if_it_fits():
    def key(stated, shift=0, **options):
        melody = replace(synth.Melody.isochronous(np.add(TUNE, shift)), key=Key.parse(stated))
        return synth.generate(melody, in_key=True, seed=1, **options)[0].key

    assert key("G major") == "G major"
    assert key("E major") == key("G major", estimate_key=True) == key("G major", avoid=[]) == "C major"
    assert key("C major", shift=5) == "F major"


def test_results_show_and_save_themselves(tmp_path):
    made, reports = synth.generate(TUNE, seed=1), synth.surprisal_reports(TUNE)
    rows = synth.dichotic(tmp_path, melody=TUNE, seed=1, sample_rate=8000)
    for result in (made, reports, rows):
        assert len(repr(result)) < 100
        assert all(tag in result._repr_html_() for tag in ("<img", "<audio", "<table"))
    assert synth.load_melody(made[0].save(tmp_path / "a.mid")).pitches.tolist() == made[0].pitches
    assert pd.read_csv(reports[0].save(tmp_path / "a.csv"))["pitch"].tolist() == TUNE
    assert rows.table()["file"].tolist() == pd.read_csv(tmp_path / "manifest.csv")["file"].tolist()
