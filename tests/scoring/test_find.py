import csv

import numpy as np
import pytest
import soundfile

from synth.audio.render import render_melody
from synth.melody import Melody
from synth.scoring.find import find
from synth.scoring.score import score

RATE = 16000


def line(seed, notes=45):
    pitches = np.random.default_rng(seed).integers(57, 80, notes)
    return render_melody(Melody.isochronous(pitches), sample_rate=RATE).samples[:, 0]


@pytest.fixture
def recordings(tmp_path):
    (tmp_path / "in").mkdir()
    soundfile.write(tmp_path / "in" / "mono.wav", line(0), RATE)
    soundfile.write(tmp_path / "in" / "pair.flac", np.column_stack([line(1), line(2)]), RATE)
    return tmp_path / "in"


def test_the_best_phrases_of_all_inputs_are_those_that_score_gives(recordings):
    curves = [(p.illusion, r.source, r.channel, p.start) for r in score(recordings) for p in r.phrases]
    best = sorted(curves, key=lambda point: -point[0])[:6]
    assert [(f.illusion, f.source, f.channel, f.start) for f in find(recordings, top=6)] == best
    assert len(find(recordings, top=1000)) == len(curves)


def test_exports_hold_the_samples_of_the_right_ear_and_time(cli, recordings, tmp_path):
    run = cli("find", "in", "--top", 15, "--out", "out", "--repetitions", 3, "--pause", 0.25, "--json")
    rows = list(csv.DictReader((tmp_path / "out" / "found.csv").read_text().splitlines()))
    assert [float(row["illusion"]) for row in rows] == [found["illusion"] for found in run.json]
    assert {row["channel"] for row in rows} == {"", "left", "right"}
    for row in rows:
        start, end = (round(float(row[edge]) * RATE) for edge in ("start_s", "end_s"))
        source = soundfile.read(row["source"], always_2d=True)[0][start:end, int(row["channel"] == "right")]
        clip, loop = (soundfile.read(tmp_path / "out" / row[kind])[0] for kind in ("file", "loop"))
        assert np.array_equal(clip[80:-80], source[80:-80])
        assert clip[0] == clip[-1] == 0
        pause = np.zeros(RATE // 4)
        assert np.array_equal(loop, np.concatenate([clip, pause, clip, pause, clip]))


def test_earlier_exports_are_kept_without_force_and_named_with_it(cli, recordings):
    assert cli("find", "in/mono.wav", "--top", 3, "--out", "out").code == 0
    assert "--force" in cli("find", "in/mono.wav", "--out", "out").error
    assert "earlier run" in cli("find", "in/mono.wav", "--top", 2, "--out", "out", "--force").err


def test_silence_finds_nothing_and_says_why(cli, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(RATE), RATE)
    run = cli("find", "quiet.wav", "--json")
    assert (run.code, run.json) == (0, [])
    assert "no notes" in run.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chorales/7"], "not a recording"),
        (["a.wav", "--top", 0], "top"),
        (["a.wav", "--pause", 1], "--out"),
        (["a.wav", "--out", "out", "--repetitions", 1], "repetitions"),
    ],
)
def test_refusals(cli, arguments, cause):
    assert cause in cli("find", *arguments).error
