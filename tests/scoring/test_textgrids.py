from pathlib import Path

import numpy as np
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call

from tests.transcription.voices import RATE, speech


@pytest.fixture(autouse=True)
def recordings(cli):
    first, second = (speech(pitches) for pitches in np.random.default_rng(0).uniform(48, 58, (2, 20)))
    Path("in").mkdir()
    soundfile.write("in/long.wav", first, RATE)
    soundfile.write("in/ears.wav", np.c_[first, second], RATE)
    soundfile.write("in/silent.wav", np.zeros(RATE), RATE)


def tiers(path):
    """The start, end and value of each labelled interval, as Praat reads them."""
    grid, found = parselmouth.read(path), {}
    assert grid.xmax == pytest.approx(soundfile.info(f"in/{Path(path).stem}.wav").duration)
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        intervals = [
            [
                call(grid, f"Get {what} of interval", tier, n + 1)
                for what in ("start time", "end time", "label")
            ]
            for n in range(call(grid, "Get number of intervals", tier))
        ]
        found[call(grid, "Get tier name", tier)] = np.array([each for each in intervals if each[2]], float)
    return found


def assert_holds(records, source, channel, names):
    grid = tiers(f"grids/{Path(source).stem}.TextGrid")
    for name in names:
        wanted = np.array(sorted([each["start"], each["end"], each[name]] for each in records))
        assert grid[f"{name} ({channel})" if channel else name] == pytest.approx(wanted, abs=5.1e-4)


def test_score_marks_every_phrase_of_the_recordings_that_can_be_read(cli):
    Path("in/bad.wav").write_text("not sound")
    run = cli("score", "in", "chorales/7", "--textgrid", "grids", "--json")
    assert run.code and len(list(Path("grids").iterdir())) == 3
    assert [(record["channel"], len(record["phrases"]) > 1) for record in run.json[:3]] == [
        ("left", True),
        ("right", True),
        (None, True),
    ]
    for record in run.json[:4]:
        assert_holds(record["phrases"], record["source"], record["channel"], ["illusion", "musicality"])


def test_find_marks_the_phrases_that_it_keeps(cli):
    found = cli("find", "in", "--top", 5, "--textgrid", "grids", "--json").json
    assert len(found) == 5
    for source, channel in [("in/long.wav", None), ("in/ears.wav", "left"), ("in/ears.wav", "right")]:
        own = [each for each in found if (each["source"], each["channel"]) == (source, channel)]
        assert_holds(own, source, channel, ["rank", "illusion"])


def test_a_file_holds_one_recording_and_is_not_replaced(cli):
    assert "give --textgrid a folder" in cli("find", "in", "--textgrid", "a.TextGrid").error
    assert "no input is one" in cli("score", "chorales/7", "--textgrid", "a.TextGrid").error
    assert "extension" in cli("score", "in/long.wav", "--textgrid", "a.txt").error
    cli("score", "in/long.wav", "--textgrid", "long.TextGrid")
    assert list(tiers("long.TextGrid")) == ["illusion", "musicality"]
    assert "exists" in cli("score", "in/long.wav", "--textgrid", "long.TextGrid").error
