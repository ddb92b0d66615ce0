import json
from pathlib import Path

import numpy as np
import parselmouth
import pretty_midi
import pytest
import soundfile
from parselmouth.praat import call

from synth.melody.corpus import load_melody
from synth.transcription.transcribe import transcribe
from tests.transcription.voices import RATE, speech

PITCHES = [50.3, 54.6, 52.4, 47.7]


@pytest.fixture(autouse=True)
def recording(cli):
    soundfile.write("a.wav", speech(PITCHES), RATE)


def column(record, name):
    return [note[name] for note in record["notes"]]


def test_every_format_holds_the_same_notes(cli):
    (record,) = cli(
        "transcribe", "a.wav", "--json", "--out", "o", "--out", "tune.wav", "--plot", "a.png"
    ).json
    onsets, pitches = column(record, "onset"), column(record, "pitch")
    assert record["source"] == "a.wav"
    assert onsets == pytest.approx([0.1, 0.4, 0.7, 1.0], abs=0.021)
    assert pitches == pytest.approx(PITCHES, abs=0.15)
    assert json.loads(Path("o/a.json").read_text()) == [record]
    assert load_melody("o/a.csv").pitches.tolist() == pitches
    notes = pretty_midi.PrettyMIDI("o/a.mid").instruments[0].notes
    assert [note.start for note in notes] == pytest.approx(onsets, abs=1e-3)
    assert load_melody("o/a.mid").pitches == pytest.approx(pitches, abs=0.01)
    grid = parselmouth.read("o/a.TextGrid")
    labels = [
        call(grid, "Get label of interval", 1, call(grid, "Get interval at time", 1, t + 0.1)) for t in onsets
    ]
    assert list(map(float, labels)) == pytest.approx(pitches, abs=0.006)
    assert grid.xmax == soundfile.info("tune.wav").duration == 1.3
    assert transcribe("tune.wav")[0].melody.pitches == pytest.approx(pitches, abs=0.1)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("frames", [0, 320, RATE])
def test_silence_gives_no_notes_in_every_format(cli, frames):
    soundfile.write("s.wav", np.zeros(frames), RATE)
    run = cli(
        "transcribe", "s.wav", "--bayes", "--json", "--out", "o", "--format", "json,csv,mid,TextGrid,wav,svg"
    )
    assert (run.code, run.json[0]["notes"], len(list(Path("o").iterdir()))) == (0, [], 6)


def test_quantised_and_bayesian_pitches(cli):
    (record,) = cli("transcribe", "a.wav", "--quantise", "--bayes", "--json").json
    assert column(record, "pitch") == [50, 55, 52, 48]
    assert column(record, "bayes_pitch") == [50, 55, 52, 48]
    assert (record["bayes"]["key"], record["bayes"]["exact"]) == ("C major", True)


def test_a_dichotic_file_goes_ear_by_ear(cli):
    soundfile.write("d.wav", np.c_[speech(PITCHES), speech(np.add(PITCHES, 5))], RATE)
    left, right = cli("transcribe", "d.wav", "--json", "--out", "d.mid").json
    assert (left["channel"], right["files"]) == ("left", ["d-right.mid"])
    assert load_melody("d-right.mid").pitches - column(left, "pitch") == pytest.approx([5] * 4, abs=0.15)


def test_a_batch_keeps_namesakes_apart_and_outlives_a_bad_file(cli):
    for name in "in/x/a.wav", "in/y/a.wav", "in/y/a.flac":
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(name, speech(), RATE)
    Path("in/bad.wav").write_text("not sound")
    run = cli("transcribe", "in", "--out", "o", "--format", "csv", "--json")
    assert "bad.wav" in run.error
    assert len(run.json) == 3
    assert {path.as_posix() for path in Path("o").rglob("*.csv")} == {
        "o/x/a.csv",
        "o/y/a.wav.csv",
        "o/y/a.flac.csv",
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "a.wav", "--force"], "one of the inputs"),
        (["--out", "taken.csv"], "exists already"),
        (["--out", "a.xlsx"], "extension"),
        (["--plot", "a.csv"], "extension"),
        (["--format", "csv"], "name one as --out"),
        (["--instrument", "flute"], "none is asked for"),
        (["--instrument", "kazoo", "--out", "a.mid"], "kazoo"),
        (["--method", "best"], "rule, stable, mean"),
        (["b.wav", "--out", "a.mid"], "a folder"),
        (["--fit", "taken.csv", "--bayes"], "--bayes"),
        (["--fit", "taken.csv", "--out", "p.txt"], ".json"),
    ],
)
def test_refusals(cli, arguments, cause):
    Path("taken.csv").write_text("mine")
    assert cause in cli("transcribe", "a.wav", *arguments).error
    assert sorted(path.name for path in Path().iterdir()) == ["a.wav", "taken.csv"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "upgrade synth"),
        ({"format": "other"}, "no transcription parameters"),
        ({"parameters": {"maxDip": 1}}, "'maxDip'"),
        ({"parameters": {"max_dip": "1"}}, "use a number"),
        ({"parameters": {"min_length": -1}}, "0 or more"),
        ({"fitted_on": {"split_steps": "no"}}, "true or false"),
        ({"fitted_on": {"method": "median"}}, "use one of"),
    ],
)
def test_bad_parameter_files(cli, changes, cause):
    good = {"format": "synth transcription parameters", "version": 1, "parameters": {}}
    Path("p.json").write_text(json.dumps(good | changes))
    assert cause in cli("transcribe", "a.wav", "--parameters", "p.json").error


def test_parameters_bring_the_method_that_they_were_fitted_with(cli):
    soundfile.write("b.wav", speech([50, 53, 48], glide=12), RATE)
    stored = {"format": "synth transcription parameters", "version": 1, "parameters": {}}
    Path("p.json").write_text(json.dumps(stored | {"fitted_on": {"method": "mean"}}))

    def pitches(*options):
        return column(cli("transcribe", "b.wav", "--no-clean", *options, "--json").json[0], "pitch")

    assert pitches("--parameters", "p.json") == pitches("--method", "mean") != pitches()
    assert pitches("--parameters", "p.json", "--method", "rule") == pitches()


def test_a_fit_learns_that_this_listener_hears_the_end_of_a_glide(cli):
    Path("heard").mkdir()
    for name, pitches in ("b", [50, 53, 48]), ("c", [52, 47, 51]):
        soundfile.write(f"{name}.wav", speech(pitches, glide=4), RATE)
        rows = [f"{0.12 + 0.3 * index:.2f},0.16,{pitch + 1}\n" for index, pitch in enumerate(pitches)]
        Path(f"heard/{name}.csv").write_text("onset,duration,pitch\n" + "".join(rows))
    fit = cli("transcribe", "b.wav", "c.wav", "--fit", "heard", "--out", "p.json", "--json").json
    assert fit["thesis_loss"] == pytest.approx(1 / 6, abs=0.02)
    assert max(fit["loss"], fit["held_out_loss"]) < 0.02
    (record,) = cli("transcribe", "c.wav", "--parameters", "p.json", "--json").json
    assert column(record, "pitch") == pytest.approx([53, 48, 52], abs=0.15)


@pytest.mark.parametrize(
    "out", [["all.csv"], *(["o", "--format", kind] for kind in ("csv", "mid", "textgrid"))]
)
def test_our_own_output_is_an_annotation_with_no_loss(cli, out):
    soundfile.write("b.wav", speech([60, 57]), RATE)
    cli("transcribe", "a.wav", "b.wav", "--no-clean", "--out", *out)
    run = cli("transcribe", "b.wav", "a.wav", "--fit", out[0])
    assert "6 notes found, 6 annotated" in run.out
    assert "Loss 0.000" in run.out


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "onset,duration,pitch\n100,200,50\n", "in seconds"),
        ("a.csv", "onset,duration,pitch\n0.1,0.2,220\n", "not a MIDI pitch"),
        ("a.txt", "50 52 54", "no timed notes"),
        ("a.TextGrid", "nonsense", "not a TextGrid"),
        ("other.csv", "onset,duration,pitch\n0.1,0.2,50\n", "no annotation for a.wav"),
    ],
)
def test_bad_annotations(cli, name, text, cause):
    Path("heard").mkdir()
    Path("heard", name).write_text(text)
    assert cause in cli("transcribe", "a.wav", "--fit", "heard").error


def test_a_pitch_tier_covers_a_long_recording_and_labels_can_be_names(cli):
    soundfile.write("long.wav", np.r_[speech(PITCHES), np.zeros(70 * RATE), speech(PITCHES)], RATE)
    options = "--out", "a.PitchTier", "--out", "a.TextGrid", "--labels", "names", "--quantise"
    assert "as speech" in cli("transcribe", "long.wav", "--style", "speech", *options).out
    tier = parselmouth.read("a.PitchTier")
    assert call(tier, "Get time from index", call(tier, "Get number of points")) == pytest.approx(
        72.5, abs=0.03
    )
    assert call(parselmouth.read("a.TextGrid"), "Get label of interval", 1, 2) == "D3"
