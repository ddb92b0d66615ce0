from dataclasses import replace

import numpy as np
import pytest

from synth.melody import Melody
from synth.melody.key import Key
from synth.melody.metre import Tempo
from synth.ppm.quantise import find_key, quantise

RHYTHM = np.array([24, 24, 12, 12, 24, 36, 12, 48, 24, 18, 6, 24, 24, 24, 72, 24, 12, 12, 24, 96])
PITCHES = np.resize([57, 60, 64, 62, 60, 59, 57], len(RHYTHM))


def timed(quarter, gaps=RHYTHM, start=0, tempo=None):
    lengths = gaps * quarter / 24
    return Melody(start * quarter / 24 + np.cumsum(lengths) - lengths, lengths, PITCHES, tempo=tempo)


def test_written_times_follow_the_tempo_and_keep_a_first_onset():
    notes = quantise(timed(2.0, start=72, tempo=Tempo((0.0,), (30.0,))))
    assert notes.T.tolist() == [PITCHES.tolist(), [72, *RHYTHM[:-1]], RHYTHM.tolist()]


@pytest.mark.parametrize("quarter", [0.42, 0.5, 0.6, 0.75])
@pytest.mark.parametrize("tempo", [None, Tempo((0.0,), (97.0,))])
@pytest.mark.parametrize("jitter", [0, 0.03])
def test_seconds_and_played_times_give_the_written_values(quarter, tempo, jitter):
    gaps = RHYTHM * np.random.default_rng(1).lognormal(0, jitter, len(RHYTHM))
    notes = quantise(timed(quarter, gaps, tempo=tempo))
    assert notes[1:, 1].tolist() == RHYTHM[:-1].tolist() and notes[:, 2].tolist() == RHYTHM.tolist()


def test_a_score_keeps_its_tempo_however_many_notes_are_off_the_grid():
    quintuplets = timed(2.0, np.full(len(RHYTHM), 24 / 5), tempo=Tempo((0.0,), (30.0,)))
    assert set(quantise(replace(quintuplets, source="a.krn"))[1:, 1:].flat) == {5}


def test_pitches_alone_are_rounded_quarter_notes():
    assert quantise(Melody.isochronous([59.6, 60.5, 61.4])).tolist() == [
        [60, 0, 24],
        [61, 24, 24],
        [61, 24, 24],
    ]


@pytest.mark.parametrize(
    ("source", "stated", "asked", "expected"),
    [
        ("a.MID#2", Key(0), None, ("C major", "file")),
        ("a.krn", Key(0), None, ("A minor", "file's signature, mode estimated")),
        ("a.abc", Key(0, "dorian"), None, ("D dorian", "file")),
        ("a.txt", None, None, ("A minor", "estimated")),
        ("a.mid", Key(0), "estimate", ("A minor", "estimated")),
        ("a.mid", Key(0), "Bb major", ("Bb major", "given")),
    ],
)
def test_where_the_key_comes_from(source, stated, asked, expected):
    key, origin = find_key(replace(timed(0.5), source=source, key=stated), asked)
    assert (str(key), origin) == expected
