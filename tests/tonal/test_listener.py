import numpy as np
import pytest
from numpy.testing import assert_allclose

import synth
from synth import tonal
from synth.expectation.tonal import Tonal
from synth.melody import Melody
from tests.tonal.test_model import tune


def melody_of(pitches, onsets, durations):
    return Melody(onsets, durations, pitches)


def test_the_command_gives_the_models_numbers_for_a_midi_file(cli):
    notes = tune(40)
    melody_of(*notes).save("tune.mid")
    command = "surprisal tune.mid --model tonal --feature ioi,pitch --entropy --predictions --json"
    (report,) = cli(*command.split()).json
    scores = tonal.score(*notes)
    surprisal, entropy = (np.array(report[name], float) for name in ("surprisal", "entropy"))
    assert_allclose(surprisal, np.transpose([scores.time_surprisal, scores.pitch_surprisal]), atol=1e-4)
    assert_allclose(entropy, np.transpose([scores.time_entropy, scores.pitch_entropy]), atol=1e-4)
    assert_allclose(report["predictions"][0]["unit_s"][2:], np.diff(notes[1]), atol=0.003)


def test_predictions_give_the_surprisal_of_both_features():
    melody = melody_of(*tune(40))
    (report,) = synth.surprisal_reports(melody, model="tonal", features=["pitch", "ioi"], predictions=True)
    for prediction, values, bits in zip(
        report.predictions, report.series.values.T, report.surprisal.T, strict=True
    ):
        assert_allclose(prediction.surprisal(values)[2:], bits[2:], atol=1e-4)


def test_a_hearing_goes_on_past_the_end_of_its_melody():
    pitches = tune(12)[0]
    hearing = Tonal().start(Melody.isochronous(pitches[:5]), 5)
    assert_allclose(hearing.hear(pitches)[1:], tonal.score(pitches).pitch_surprisal[1:], atol=1e-4)


@pytest.mark.parametrize("keep_rhythm", [False, True])
def test_the_gain_is_that_of_the_file_that_was_written(tmp_path, keep_rhythm):
    options = {"model": "tonal", "keep_rhythm": keep_rhythm, "K": 2, "seed": 1, "audio": False}
    original = synth.load_melody("chorales/3")[:30]
    (new,) = synth.generate(original, out=tmp_path, **options)
    written = synth.load_melody(new.files["midi"])
    control = Melody(written.onsets, written.durations, new.original)
    new_bits, old_bits = (synth.surprisal(each, model="tonal") for each in (written, control))
    assert new.gain_bits == pytest.approx((new_bits - old_bits)[new.onset :].mean(), abs=1e-3)


def test_notes_without_a_context_are_neither_impulses_nor_the_peak():
    scale = Melody(np.arange(5) / 2, np.full(5, 0.5), [60, 62, 64, 65, 67])
    (report,) = synth.surprisal_reports(scale, model="tonal", features="pitch,ioi", regressors=10)
    signals = report.regressors.signals
    for measure in ("surprisal", "entropy"):
        assert np.flatnonzero(signals[f"{measure}_pitch"]).tolist() == [5, 10, 15, 20]
        assert np.flatnonzero(signals[f"{measure}_ioi"]).tolist() == [10, 15, 20]
    bits = tonal.score(scale.pitches).pitch_surprisal[1:]
    (report,) = synth.surprisal_reports(scale, model="tonal")
    assert report.mean_and_peak() == pytest.approx((bits.mean(), bits.max()), abs=1e-4)
