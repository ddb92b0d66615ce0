from pathlib import Path

import numpy as np
import parselmouth
import pytest
import soundfile

from tests.transcription.voices import RATE, speech

# Only G major has the nearest notes, D, F#, G and C.
PITCHES, TARGETS = np.array([50.3, 53.7, 55.4, 47.7]), np.array([50, 54, 55, 48])
TIMES = 0.2 + 0.3 * np.arange(4)[:, None] + np.linspace(-0.06, 0.06, 7)


def contour(samples):
    pitch = parselmouth.Sound(samples, RATE).to_pitch()
    return 69 + 12 * np.log2(np.vectorize(pitch.get_value_at_time)(TIMES) / 440)


@pytest.fixture(autouse=True)
def recording(cli):
    soundfile.write("a.wav", speech(PITCHES, glide=3), RATE)


def test_the_three_levels_move_that_share_of_the_way(cli):
    original = soundfile.read("a.wav")[0]
    records = cli("autotune", "a.wav", "--json").json
    assert [record["amount"] for record in records] == [0.3, 0.6, 0.9]
    for record in records:
        samples, rate = soundfile.read(record["file"])
        assert (rate, len(samples)) == (RATE, len(original))
        assert samples.std() == pytest.approx(original.std(), rel=1e-3)
        assert record["voices"][0]["scale"] == "G major"
        wanted = contour(original) + record["amount"] * (TARGETS[:, None] - contour(original))
        assert contour(samples) == pytest.approx(wanted, abs=0.1)


def test_an_amount_is_a_share_or_a_percentage(cli):
    for index, amount in enumerate(["0.6", "60", "60%"]):
        assert "60%" in cli("autotune", "a.wav", "--amount", amount, "--out", f"{index}.wav").out
    assert len({Path(f"{index}.wav").read_bytes() for index in range(3)}) == 1


def test_stereo_stays_stereo_and_ears_are_tuned_apart(cli):
    voice = speech(PITCHES)
    soundfile.write("s.wav", np.c_[-0.5 * voice, voice], RATE)
    soundfile.write("d.wav", np.c_[voice, speech(PITCHES + 5)], RATE)
    for name in "sd":
        cli("autotune", f"{name}.wav", "--amount", 1, "--out", f"{name}2.wav")
    left, right = soundfile.read("s2.wav")[0].T
    assert left == pytest.approx(-0.5 * right, abs=2e-4)
    for ear, shift in zip(soundfile.read("d2.wav")[0].T, (0, 5), strict=True):
        assert np.abs(contour(ear) - TARGETS[:, None] - shift).max() < 0.1


def test_a_sound_that_would_clip_is_turned_down_and_says_so(cli):
    soundfile.write("loud.wav", 10 * speech(), RATE, subtype="FLOAT")
    run = cli("autotune", "loud.wav", "--json")
    assert "quieter" in run.err
    assert len({record["gain_db"] for record in run.json}) == 1
    assert run.json[0]["gain_db"] < -6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["silent.wav"], "no voiced syllables"),
        (["a.wav", "--amount", "120"], "percentage"),
        (["a.wav", "--amount", "nan"], "percentage"),
        (["a.wav", "--amount", "lots"], "percentage"),
        (["a.wav", "--out", "a.wav", "--force"], "one of the inputs"),
        (["a.wav", "--out", "silent.wav"], "exists already"),
        (["a.wav", "silent.wav", "--out", "b.wav"], "give --out a folder"),
        (["a.wav", "--key", "H"], "name it like"),
        (["a.wav", "--key", "C major", "--monotone"], "give one of them"),
        (["a.wav", "--out", "a.mp3"], "WAV or FLAC"),
    ],
)
def test_refusals(cli, arguments, cause):
    soundfile.write("silent.wav", np.zeros(RATE), RATE)
    assert cause in cli("autotune", *arguments).error


@pytest.mark.parametrize(
    ("arguments", "targets"),
    [
        (["--key", "Bb major", "--amount", "1"], [50, 53, 55, 48]),
        (["--melody", "tune.txt"], [57, 52, 48, 55]),
        (["--melody", "E3"], [52] * 4),
        (["--melody", "high.txt"], [52, 47, 52, 47]),
    ],
)
def test_a_chosen_key_or_melody_is_what_is_heard(cli, arguments, targets):
    Path("tune.txt").write_text("A3 E3 C3 G3")
    Path("high.txt").write_text("E5 B4")
    run = cli("autotune", "a.wav", *arguments, "--json")
    (record,) = run.json
    assert record["voices"][0]["targets"] == targets
    assert np.abs(contour(soundfile.read(record["file"])[0]).T - targets).max() < 0.1
    assert ("starts again" in run.err and "-24 semitones" in run.err) == ("high.txt" in arguments)


def test_a_monotone_is_flat_at_the_median_and_as_loud(cli):
    cli("autotune", "a.wav", "--monotone")
    original, flat = (soundfile.read(name)[0] for name in ("a.wav", "synth-out/a-monotone-100.wav"))
    assert np.ptp(contour(flat)) < 0.1
    median_hz = parselmouth.praat.call(
        parselmouth.Sound(original, RATE).to_pitch(), "Get quantile", 0, 0, 0.5, "Hertz"
    )
    assert contour(flat).mean() == pytest.approx(69 + 12 * np.log2(median_hz / 440), abs=0.5)
    assert (len(flat), flat.std()) == (len(original), pytest.approx(original.std(), rel=1e-3))


def test_a_folder_gives_a_result_or_a_failure_for_each_recording(cli):
    for name, samples in {"x/a.wav": speech(), "x/a.flac": speech(), "y/a.wav": np.zeros(RATE)}.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(Path("in", name), samples, RATE)
    run = cli("autotune", "in", "a.wav", "--out", "out", "--amount", "60", "--json")
    names = ["in/x/a.flac-autotune-60.wav", "in/x/a.wav-autotune-60.wav", "a-autotune-60.wav"]
    assert [Path(record["file"]) for record in run.json] == [Path("out", name) for name in names]
    assert run.code and "y/a.wav: has no voiced" in run.err
    cli("autotune", "a.wav", "--out", "alone.wav", "--amount", "60")
    assert Path("alone.wav").read_bytes() == Path("out", names[-1]).read_bytes()
