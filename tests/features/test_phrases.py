from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.audio.sound import Sound
from synth.features.phrases import phrases_of
from synth.melody import Melody
from synth.transcription.tracks import Tracks


def scale(count, rate=7):
    return Melody.isochronous(60 + np.arange(count) % 8, rate)


def test_input_of_any_length_is_cut_into_phrases_of_about_one_length():
    cuts = {count: [len(phrase.melody) for phrase in phrases_of(scale(count))] for count in (12, 18, 27)}
    assert cuts == {12: [12], 18: [9, 9], 27: [9, 9, 9]}


def test_a_pause_attracts_the_cut():
    onsets = np.arange(20) * 0.2 + 0.8 * (np.arange(20) >= 8)
    lengths = [len(phrase.melody) for phrase in phrases_of(Melody(onsets, np.full(20, 0.2), np.full(20, 60)))]
    assert lengths == [8, 6, 6]


def test_slow_melodies_keep_three_notes_to_a_phrase():
    assert {len(phrase.melody) for phrase in phrases_of(scale(12, rate=0.5))} == {3}


@given(st.lists(st.tuples(st.floats(0.01, 2), st.floats(0, 3)), min_size=1, max_size=40))
def test_every_note_is_in_one_phrase(notes):
    durations, rests = np.array(notes).T
    melody = Melody((durations + rests).cumsum() - durations, durations, np.full(len(notes), 60))
    assert np.concatenate([phrase.melody.onsets for phrase in phrases_of(melody)]).tolist() == (
        melody.onsets.tolist()
    )


def test_phrases_share_out_the_frames_and_get_the_sound_that_goes_with_them():
    times = 20 + (np.arange(600) + 0.5) / 100
    tracks = Tracks(times, np.full(600, 200.0), np.full(600, 70.0))
    clock = Sound(20 + np.arange(48000) / 8000, 8000)
    phrases = phrases_of(Melody(21 + np.arange(20) / 5, np.full(20, 0.2), np.full(20, 55)), tracks, clock)
    assert phrases[0].extent[0] == pytest.approx(20.8)
    for first, second in pairwise(phrases):
        assert first.extent[1] == pytest.approx(second.extent[0])
    for phrase in phrases:
        assert phrase.sound.samples[[0, -1], 0] == pytest.approx(phrase.extent, abs=1e-3)
