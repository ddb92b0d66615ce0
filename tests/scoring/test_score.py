import csv
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import butter, sosfilt

from synth.audio.render import render_melody
from synth.errors import BatchError, SynthError
from synth.features.table import NAMES
from synth.learn.models import TrainedModel, save_model
from synth.learn.predictors import Linear, Predictor, Scaler
from synth.melody import Melody
from synth.melody.corpus import load_melody
from synth.scoring.results import choose_models
from synth.scoring.score import musicality_of, score

RATE = 16000
TIME = np.arange(2 * RATE) / RATE
# Written for these tests: scales and broken chords in D major.
TUNE = [
    62,
    64,
    66,
    67,
    69,
    71,
    69,
    67,
    66,
    69,
    74,
    73,
    71,
    69,
    67,
    66,
    64,
    66,
    67,
    71,
    76,
    74,
    73,
    71,
    69,
    67,
]
TUNE += [66, 64, 62, 66, 69, 74, 76, 78, 76, 74]
LEAPS = np.random.default_rng(0).permutation(TUNE)


def voice(pitches):
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitches - 69) / 12)) / RATE
    return sum(np.sin(k * phase) / k for k in range(1, 6)) / 5


def babble(seconds, seed=0):
    """Syllables of 0.2 s that glide, with a gap after each."""
    random, envelope = np.random.default_rng(seed), np.hanning(2400) ** 0.5
    glides = [random.normal(52, 2) + np.linspace(0, random.normal(-1.5, 2), 2400) for _ in range(seconds * 5)]
    return np.concatenate([np.pad(voice(glide) * envelope, (0, 800)) for glide in glides])


def played(pitches, instrument="violin"):
    return render_melody(Melody.isochronous(pitches), instrument=instrument).samples[:, 0]


@pytest.fixture
def wav(tmp_path):
    def write(samples, rate=RATE, name="sound.wav"):
        soundfile.write(tmp_path / name, samples, rate, subtype="FLOAT" if name.endswith(".wav") else None)
        return tmp_path / name

    return write


def one_feature_model(task, name):
    scaler = Scaler(mean=[0.0], scale=[1.0])
    predictor = Predictor(features=(name,), scaler=scaler, estimator=Linear(weights=[0.1]))
    return TrainedModel(task=task, fitted_on="nothing", predictors=(predictor,))


def test_the_thesis_model_has_the_weights_of_table_c1():
    (predictor,) = choose_models("thesis")["illusion"].predictors
    assert dict(zip(predictor.features, predictor.estimator.weights, strict=True)) == {
        **{"stability": -0.411, "num_jumps": -0.488, "percent_pitched": 0.703, "i_p5": 0.047},
        **{"bayesian_distance": -0.453, "last_note_length": -0.545, "last_note_lowest": 0.217},
        **{"mean_diss_3": -0.323, "sd_d_order_2": -0.194},
    }


def test_a_tune_beats_its_shuffle_and_speech(wav):
    tune, leaps, speech = score([Melody.isochronous(TUNE), Melody.isochronous(LEAPS), wav(babble(4))])
    assert tune.musicality > 0.7
    assert leaps.musicality < 0.35
    assert speech.musicality < 0.5
    assert tune.illusion is None
    assert "notated" in tune.reason
    assert tune.features["stability"] is None
    assert speech.reason is None
    assert musicality_of(Melody.isochronous(TUNE)) == tune.musicality


@pytest.mark.parametrize("instrument", ["violin", "clarinet"])
def test_an_instrument_scores_as_the_notation_does(wav, instrument):
    (result,) = score(wav(played(TUNE, instrument), 44100))
    assert result.musicality == pytest.approx(musicality_of(Melody.isochronous(TUNE)), abs=0.1)
    assert result.features["num_jumps"] == 8


@pytest.mark.parametrize(
    ("gain", "rate", "silence", "name"),
    [(1e-3, RATE, 0, "b.wav"), (1, 48000, 0, "b.flac"), (1, 8000, 0, "b.wav"), (1, RATE, 4, "b.wav")],
)
def test_level_sample_rate_and_silence_change_nothing(wav, gain, rate, silence, name):
    speech = np.pad(babble(2), RATE // 10)
    changed = soxr.resample(np.pad(speech, silence * RATE) * gain, RATE, rate)
    before, after = score([wav(speech), wav(changed, rate, name)])
    assert (after.illusion, after.musicality) == pytest.approx((before.illusion, before.musicality), abs=0.02)


def test_the_summary_is_the_mean_of_the_curve_and_does_not_follow_length(wav):
    short, long = score([wav(babble(7)), wav(np.tile(babble(7), 5), name="long.wav")])
    assert (long.illusion, long.musicality) == pytest.approx((short.illusion, short.musicality), abs=0.1)
    assert long.illusion == pytest.approx(np.mean([phrase.illusion for phrase in long.phrases]))
    assert np.mean([phrase.end - phrase.start for phrase in long.phrases]) == pytest.approx(1.3, abs=0.15)
    assert long.phrases[-1].end == pytest.approx(35, abs=0.1)


NOISE = np.random.default_rng(0).normal(size=len(TIME)) / 10
NO_MELODY = {
    "no samples": TIME[:0],
    "silence": 0 * TIME,
    "white noise": NOISE,
    "brown noise": NOISE.cumsum() / 100,
    "narrow noise": sosfilt(butter(2, [400, 600], "band", fs=RATE, output="sos"), NOISE),
    "20 ms": voice(60 + 0 * TIME)[:320],
    "one note": voice(60 + 0 * TIME),
    "one note with vibrato": voice(60 + np.sin(10 * np.pi * TIME)) * (1 + 0.4 * np.sin(6.2 * np.pi * TIME)),
}


@pytest.mark.parametrize("name", NO_MELODY)
def test_sound_without_a_melody_gets_a_reason(wav, name):
    (result,) = score(wav(NO_MELODY[name]))
    assert (result.illusion, result.musicality, result.phrases) == (None, None, [])
    assert result.reason
    assert not any(value is not None and math.isnan(value) for value in result.features.values())


@pytest.mark.parametrize("pitches", [[], [60], [60] * 40])
def test_notation_without_a_melody_has_no_musicality(pitches):
    assert musicality_of(Melody.isochronous(pitches)) is None


def test_a_dichotic_file_is_scored_ear_by_ear_and_plain_stereo_once(wav):
    left, right = played(TUNE), played(LEAPS, "clarinet")
    pair = wav(np.column_stack([left, right]), 44100, "pair.wav")
    ears = score(pair)
    assert [ear.channel for ear in ears] == ["left", "right"]
    assert ears[0].musicality - ears[1].musicality > 0.4
    (stereo,) = score(wav(np.column_stack([left, left / 2]), 44100))
    assert (stereo.channel, stereo.musicality) == (None, ears[0].musicality)


def test_the_illusion_score_does_not_follow_length(wav):
    speech = babble(8)
    scores = [score(wav(speech[: syllables * 3200]))[0].illusion for syllables in (5, 8, 10, 14, 16, 24, 40)]
    assert min(scores) > 0 and max(scores) - min(scores) < 0.2
    loops = [score(wav(np.tile(babble(1), times)))[0].illusion for times in (1, 2, 3, 4, 8)]
    assert loops == pytest.approx([loops[0]] * 5, abs=0.1)


def test_long_silence_changes_no_score(wav):
    short, long = score([wav(babble(2)), wav(np.pad(babble(2), (0, 40 * RATE)), name="long.wav")])
    assert (long.illusion, long.musicality) == pytest.approx((short.illusion, short.musicality))


TWINKLE = [60, 60, 67, 67, 69, 69, 67, 65, 65, 64, 64, 62, 62, 60]
AIMLESS = {
    "chromatic scale": range(60, 74),
    "major scale": [60, 62, 64, 65, 67, 69, 71, 72, 71, 69, 67, 65, 64, 62] * 3,
    "loop": [60, 64, 62, 67, 65] * 8,
    "walk": 66 + np.random.default_rng(0).choice([-2, -1, 1, 2], 40).cumsum(),
    "repeated notes": np.repeat([60, 62, 67], 12),
}


@pytest.mark.parametrize("name", AIMLESS)
def test_a_nursery_tune_beats_an_aimless_line(name):
    assert musicality_of(Melody.isochronous(AIMLESS[name])) < 0.3
    assert musicality_of(Melody.isochronous(TWINKLE)) > 0.6


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
def test_a_repeated_note_lowers_the_chorale_that_it_replaces(share):
    chorale = load_melody("chorales/7")
    stuck = chorale.pitches[np.minimum(np.arange(len(chorale)), int(share * len(chorale)))]
    assert musicality_of(replace(chorale, pitches=stuck)) < musicality_of(chorale) - 0.1


def test_tempo_and_transposition_hardly_move_musicality():
    versions = [
        Melody.isochronous(np.add(TUNE, shift), rate) for shift, rate in ((0, 1), (-20.3, 4), (7, 12))
    ]
    assert np.ptp([musicality_of(version) for version in versions]) < 0.02


def test_a_phrase_on_one_pitch_has_musicality_but_no_illusion(wav, tmp_path):
    path = wav(played(TUNE[:18] + [69] * 18, "clarinet"), 44100)
    (result,) = score(path, textgrid=tmp_path / "a.TextGrid", plot=tmp_path / "a.svg")
    assert (result.phrases[-1].illusion, result.phrases[-1].musicality < 0.5) == (None, True)
    assert result.phrases[0].illusion is not None


@pytest.mark.parametrize("command", ["score", "find", "similarity"])
def test_a_recording_beyond_the_method_says_so_in_a_field_and_a_notice(cli, wav, command):
    whistle = np.sin(2 * np.pi * 3000 * TIME[:8000]) / 3
    wav(np.concatenate([babble(2), whistle]), name="high.wav"), wav(babble(2), name="plain.wav")
    for name, limits in (("high.wav", ["out of range"]), ("plain.wav", [])):
        run = cli(command, name, *["plain.wav"] * (command == "similarity"), "--json")
        assert (run.json if isinstance(run.json, dict) else run.json[0])["limits"] == limits
        assert run.err.count(f"{name}: a pitch lies outside") == len(limits)


def test_wild_leaps_are_not_musical():
    assert musicality_of(Melody.isochronous([48, 84] * 9)) < 0.25


def test_a_model_file_replaces_the_score_of_its_task_alone(wav, tmp_path):
    path = wav(babble(2))
    model = save_model(tmp_path / "model.json", one_feature_model("illusion", "length"))
    (shipped,), (own,) = score(path), score(path, model=model)
    assert own.illusion == pytest.approx(own.features["length"] / 10)
    assert own.drivers["illusion"] == {"length": pytest.approx(own.illusion)}
    assert own.musicality == shipped.musicality
    with pytest.raises(SynthError, match="two models"):
        score(path, model=[model, model])
    with pytest.raises(SynthError, match="similarity"):
        score(path, model=save_model(tmp_path / "other.json", one_feature_model("similarity", "length")))


def test_a_batch_keeps_its_order_and_its_good_files_on_any_number_of_cores(wav, tmp_path):
    wav(babble(2), name="1.ogg")
    (tmp_path / "2.txt").write_text(" ".join(map(str, TUNE)))
    wav(babble(2, seed=1), name="3.mp3")
    (tmp_path / "4.m4a").write_bytes(b"not sound")
    (tmp_path / "transcript.txt").write_text("the words that were said\n")
    found = []
    for jobs in (1, 2):
        with pytest.raises(BatchError, match=r"4\.m4a.*ffmpeg") as error:
            score(tmp_path, jobs=jobs)
        found.append([(result.source, result.illusion, result.musicality) for result in error.value.results])
    assert [source for source, *_ in found[0]] == [
        str(tmp_path / name) for name in ("1.ogg", "2.txt", "3.mp3")
    ]
    assert found[0] == found[1]


def test_the_command_prints_and_writes_the_same_scores(cli, wav, tmp_path):
    wav(babble(4), name="=a$b$.wav")
    wav(0 * TIME, name="silence.wav")
    inputs = ["=a$b$.wav", "silence.wav", "chorales/7"]
    run = cli("score", *inputs, "--json", "--out", "all.csv", "--phrases", "each.csv", "--plot", "all.png")
    speech, silence, chorale = run.json
    assert tuple(speech["features"]) == NAMES
    assert (silence["illusion"], chorale["illusion"]) == (None, None)
    rows, phrases = (
        list(csv.DictReader((tmp_path / name).read_text().splitlines())) for name in ("all.csv", "each.csv")
    )
    assert [row["musicality"] for row in rows] == [str(speech["musicality"]), "", str(chorale["musicality"])]
    assert not rows[0]["source"].startswith("=")
    assert len(phrases) == len(speech["phrases"]) + len(chorale["phrases"])
    assert (tmp_path / "all.png").read_bytes().startswith(b"\x89PNG")
    text = " ".join(cli("score", *inputs).out.split())
    for part in (f"{speech['illusion']:.2f}", next(iter(speech["drivers"]["illusion"])), silence["reason"]):
        assert part in text
    assert "not a probability" in text


@pytest.mark.parametrize("count", [7, 81])
def test_large_batches_are_plotted(tmp_path, count):
    score([Melody.isochronous(TUNE[:8])] * count, plot=tmp_path / "batch.svg")
    assert ("81 scored" if count == 81 else "melody") in (tmp_path / "batch.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.wav"], "missing.wav"),
        (["sound.wav", "--out", "scores.xlsx"], ".csv"),
        (["sound.wav", "--out", "a.csv", "--phrases", "a.csv"], "two names"),
        (["sound.wav", "--out", "taken.csv"], "--force"),
        (["sound.wav", "--part", "2"], "--part"),
        (["sound.wav", "--model", "taken.csv"], "JSON"),
    ],
)
def test_refusals(cli, wav, tmp_path, arguments, cause):
    wav(0 * TIME)
    (tmp_path / "taken.csv").write_text("mine")
    assert cause in cli("score", *arguments).error
    assert (tmp_path / "taken.csv").read_text() == "mine"


def test_scoring_loads_no_heavy_library(wav):
    code = "import sys, synth; synth.score(sys.argv[1]); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code, wav(babble(1))], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "pandas", "librosa", "matplotlib", "numba"} & set(run.stdout.split())
