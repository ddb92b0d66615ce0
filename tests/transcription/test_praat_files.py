import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from synth.melody.melody import Melody
from synth.transcription.textgrid import (
    LABELS,
    pitch_points,
    pitchtier_bytes,
    read_textgrid,
    textgrid_bytes,
    tiers_bytes,
)
from synth.transcription.tracks import Tracks


@pytest.mark.parametrize("labels", LABELS)
def test_any_pitch_reads_back_to_a_cent(tmp_path, labels):
    melody = Melody.isochronous(np.append(np.random.default_rng(0).uniform(0, 127, 200), [0.2, 60.5, 61]))
    (tmp_path / "a.TextGrid").write_bytes(textgrid_bytes(melody, melody.offsets[-1], labels))
    read = read_textgrid(tmp_path / "a.TextGrid")
    assert read.pitches == pytest.approx(melody.pitches, abs=0.00501)
    assert read.onsets == pytest.approx(melody.onsets, abs=1e-6)


def test_praat_shows_names_with_their_cents(tmp_path):
    (tmp_path / "a.TextGrid").write_bytes(textgrid_bytes(Melody.isochronous([57.23, 61, 59.9]), 1, "names"))
    grid = parselmouth.read(str(tmp_path / "a.TextGrid"))
    assert [call(grid, "Get label of interval", 1, n) for n in (1, 2, 3, 4)] == ["A3+23", "C#4", "C4-10", ""]


def test_names_are_read_as_people_type_them(tmp_path):
    labels = ["b♭3", "A3 +20 cents", "A3−20c", "C-1", "57,5"]
    intervals = [(second, second + 1, label) for second, label in enumerate(labels)]
    (tmp_path / "a.TextGrid").write_bytes(tiers_bytes({"my words": [], "notes": intervals}, 5))
    assert read_textgrid(tmp_path / "a.TextGrid").pitches == pytest.approx([58, 57.2, 56.8, 0, 57.5])


@pytest.mark.parametrize("hz", [[100, np.nan, 220.125], [np.nan] * 3])
def test_praat_reads_a_point_for_each_voiced_frame(tmp_path, hz):
    tracks = Tracks(np.array([0.005, 0.015, 35999.995]), np.array(hz), np.zeros(3))
    (tmp_path / "a.PitchTier").write_bytes(pitchtier_bytes(pitch_points(tracks), 36000.0))
    tier = parselmouth.read(str(tmp_path / "a.PitchTier"))
    points = [
        (call(tier, "Get time from index", n + 1), call(tier, "Get value at index", n + 1))
        for n in range(call(tier, "Get number of points"))
    ]
    assert points == ([(0.005, 100), (35999.995, 220.125)] if hz[0] == 100 else [])
    assert call(tier, "Get end time") == 36000
