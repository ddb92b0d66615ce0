"""Regressors, against the sound that they describe and against a planted response."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from mtrf.model import TRF
from scipy.io import loadmat

import synth
from tests.release.material import RATE, syllables


@pytest.fixture
def tunes(cli):
    for number, melody in enumerate(synth.load_corpus("chorales").melodies[:6]):
        melody.save(f"tunes/{number}.mid")
    return "tunes"


@pytest.mark.parametrize("model", ["drex", "tonal"])
def test_a_planted_response_is_recovered_from_the_cnd_file(cli, tunes, model):
    options = ["--model", model, "--feature", "pitch,ioi"]
    notes = cli("surprisal", tunes, *options, "--regressors", 64, "--out", "dataStim.mat", "--json").json
    stim = loadmat("dataStim.mat")["stim"][0, 0]
    names = [name.item() for name in stim["names"][0]]
    assert (
        stim["data"].shape == (5, 6)
        and stim["fs"].item() == 64
        and stim["stimIdxs"].tolist() == [[*range(1, 7)]]
    )
    trials = [np.hstack(stim["data"][:, trial]) for trial in range(6)]
    assert all((trial >= 0).all() for trial in trials)

    # The simulated EEG is made from the notes' own times and values, and not from the regressors.
    random, eeg = np.random.default_rng(0), []
    for report, trial in zip(notes, trials, strict=True):
        time, signal = np.arange(len(trial)) / 64, random.normal(0, 0.1, len(trial))
        for onset, (pitch, ioi) in zip(report["onset_s"], np.array(report["surprisal"], float), strict=True):
            timing = 0 if np.isnan(ioi) else ioi + 5.64 * (model == "drex")
            for height, latency in ((1, 0.0625), (-np.nan_to_num(pitch), 0.125), (timing, 0.1875)):
                signal += height * np.exp(-(((time - onset - latency) / 0.02) ** 2))
        eeg.append(signal[:, None])
    trf = TRF()
    trf.train(trials, eeg, 64, 0, 0.23, 1e-6, verbose=False)
    for name, sign, latency in (("surprisal_pitch", -1, 0.125), ("surprisal_ioi", 1, 0.1875)):
        response = sign * trf.weights[names.index(name), :, 0] / 64
        assert trf.times[response.argmax()] == latency and response.max() == pytest.approx(1, abs=0.1)


def test_a_rendered_stimulus_lines_up_with_its_regressors_by_default(cli):
    Path("tune.csv").write_text(
        "onset,duration,pitch\n0.5,0.3,60\n1.25,0.3,64\n1.75,0.3,67\n3,0.3,65\n3.5,0.3,64\n"
    )
    cli("render", "tune.csv", "--out", "tune.wav")
    assert cli("surprisal", "tune.csv", "--regressors", 200, "--out", "a.csv").code == 0
    table = pd.read_csv("a.csv")
    assert table.query("onset == 1")["time_s"].tolist() == [0.5, 1.25, 1.75, 3, 3.5] and len(table) == 760
    sounding = table["envelope"] > 0.2 * table["envelope"].max()
    np.testing.assert_allclose(
        table["time_s"][sounding.diff() & sounding], [0.5, 1.25, 1.75, 3, 3.5], atol=0.02
    )

    cli("render", "tune.csv", "--out", "tune.wav", "--notes-per-second", 7, "--force")
    assert "would not line up" in cli("surprisal", "tune.csv", "--regressors", 200, "--out", "b.csv").error
    assert (
        cli("surprisal", "tune.csv", "--regressors", 200, "--notes-per-second", 7, "--out", "b.csv").code == 0
    )


def test_a_recording_is_transcribed_and_gives_its_envelope(cli):
    samples, onsets, pitches = syllables(1, np.random.default_rng(0))
    Path("in").mkdir()
    soundfile.write("in/voice.wav", samples, RATE)
    (report,) = synth.surprisal_reports("in", model="tonal", regressors=100, out="a.npz")
    np.testing.assert_allclose(report.series.values[:, 0], pitches, atol=0.2)
    with np.load("a.npz") as file:
        signals = dict(zip(file["names"], file["trial_0"].T, strict=True))
    np.testing.assert_allclose(np.flatnonzero(signals["onset"]) / 100, onsets, atol=0.04)
    by_hand = np.convolve(abs(samples), np.ones(160) / 160, "same")[::160]
    assert np.corrcoef(signals["envelope"], by_hand)[0, 1] > 0.98
    assert synth.surprisal_table((samples, RATE))["pitch"].round().tolist() == pitches.tolist()
    assert "own times" in cli("surprisal", "in", "--notes-per-second", 7).error


def test_no_file_shifts_its_trials_past_a_failure(cli, tunes):
    Path("tunes/3.mid").write_text("damaged")
    assert cli("surprisal", tunes, "--regressors", 64, "--out", "dataStim.mat").code == 1
    assert not Path("dataStim.mat").exists()
    assert "add --regressors" in cli("surprisal", "chorales/1", "--out", "a.npz").error


def test_a_composed_set_has_one_trial_for_each_tune(cli):
    cli("compose", "--count", 2, "--seed", 1, "--no-plot", "--out", "set")
    cli("surprisal", "set", "--model", "tonal", "--regressors", 64, "--out", "dataStim.mat")
    assert loadmat("dataStim.mat")["stim"][0, 0]["data"].shape[1] == 2
