import json
import os
import subprocess
import sys

import pytest
import soundfile

from synth.installation import doctor
from synth.melody.melody import Melody
from synth.melody.midi import midi_bytes


@pytest.fixture(autouse=True)
def tunes(tmp_path):
    (tmp_path / "tune.txt").write_text("C4 D4 E4 G4")
    (tmp_path / "my tune.mid").write_bytes(midi_bytes(Melody([0, 0.5, 2], [0.5, 1, 1], [60, 62, 64])))


@pytest.mark.parametrize(
    ("options", "rate", "frames"),
    [
        ([], 44100, 132300),
        (["--notes-per-second", 7], 44100, 18900),
        (["--keep-rhythm"], 44100, 132300),
        (["--notes-per-second", 4, "--sample-rate", 48000, "--out", "a.flac"], 48000, 36000),
    ],
)
def test_timing(cli, options, rate, frames):
    info = soundfile.info(cli("render", "my tune.mid", "--json", *options).json["file"])
    assert (info.samplerate, info.frames, info.channels) == (rate, frames, 1)


def test_a_file_is_replaced_only_by_force(cli):
    assert "chorales-7-violin.wav" in cli("render", "chorales/7").out
    assert "--force" in cli("render", "chorales/7").error
    assert cli("render", "chorales/7", "--force").code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--keep-rhythm"], "no rhythm"),
        (["--keep-rhythm", "--notes-per-second", 7], "only one"),
        (["--notes-per-second", 0], "--notes-per-second"),
        (["--notes-per-second", "nan"], "--notes-per-second"),
        (["--out", "a.mp3"], "WAV or FLAC"),
        (["--instrument", "violn"], "violin"),
    ],
)
def test_refusals(cli, tmp_path, options, message):
    assert message in cli("render", "tune.txt", *options).error
    assert len(list(tmp_path.iterdir())) == 2


def test_fluidsynth_prints_nothing_even_in_ci(tmp_path):
    (found,) = [check for check in doctor() if check.name == "FluidSynth"]
    if found.status != "ok":
        pytest.skip(found.detail)
    command = [sys.executable, "-m", "synth", "render", "tune.txt", "--instrument", "73", "--json"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env={**os.environ, "CI": "1"})
    assert (json.loads(run.stdout)["instrument"], run.stderr) == ("flute", "")
