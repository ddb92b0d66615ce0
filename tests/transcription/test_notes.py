from dataclasses import replace

import mir_eval
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.audio.render import render_melody
from synth.melody.corpus import load_melody
from synth.melody.melody import Melody
from synth.pitches import midi_to_hz
from synth.transcription.notes import note_contours, notes_from
from synth.transcription.parameters import THESIS
from synth.transcription.syllables import syllable_boundaries
from synth.transcription.tones import TONES
from synth.transcription.tracks import Tracks, track
from tests.transcription.voices import RATE, tone


def tracks_of(f0_hz, intensity):
    f0_hz, intensity = np.broadcast_arrays(np.asarray(f0_hz, float), np.asarray(intensity, float))
    return Tracks((np.arange(len(f0_hz)) + 0.5) / 100, f0_hz, intensity)


# Peaks at 2, 4, 7 and 9. The one at 2 has a dip of 0.3 after it, and the one at 9 a dip of 1 before it.
INTENSITY = [40, 55, 70, 69.7, 71, 60, 58, 68, 66, 67, 52, 45]


@pytest.mark.parametrize(
    ("changes", "boundaries"),
    [
        ({}, [1, 6, 11]),
        ({"min_dip_before": 0.9}, [1, 6, 8, 11]),
        ({"max_dip": 0.2, "min_dip_after": 0.2, "min_dip_before": 1.2}, [1, 3, 6, 11]),
        ({"min_dip_after": 3, "min_dip_before": 0.9}, [1, 6, 11]),
        ({"threshold": 69}, [1, 11]),
        ({"threshold": 80}, []),
    ],
)
def test_syllables_by_hand(changes, boundaries):
    assert syllable_boundaries(tracks_of(200, INTENSITY), replace(THESIS, **changes)).tolist() == boundaries


def test_an_unvoiced_peak_is_no_syllable():
    assert syllable_boundaries(tracks_of([200] * 5 + [np.nan] * 7, INTENSITY), THESIS).tolist() == [1, 11]


@pytest.mark.parametrize(
    ("contour", "rule", "stable", "mean"),
    [
        ([200, 202, 204, 210, 216, 217], 202, 202, 1249 / 6),
        ([200, 201, 220, 240, 260, 280], 260, 200.5, 233.5),
        ([200, 206, 212], 206, 206, 206),
        ([200], 200, 200, 200),
    ],
)
def test_tones_by_hand(contour, rule, stable, mean):
    found = [TONES[name](np.array(contour, float), THESIS) for name in ("rule", "stable", "mean")]
    assert found == pytest.approx([rule, stable, mean])


def test_given_onsets_start_the_notes_and_short_ones_are_dropped():
    tracks = tracks_of([220] * 10 + [300] * 4 + [np.nan] * 2 + [440] * 5, 0)
    notes = notes_from(tracks, onsets=[0, 0.1, 0.15])
    assert (notes.onsets.tolist(), notes.durations.tolist()) == ([0, 0.16], [0.1, 0.05])
    assert [contour.tolist() for contour in note_contours(tracks, notes)] == [[57] * 10, [69] * 5]


def test_a_neighbours_tail_does_not_start_a_note():
    notes = notes_from(tracks_of([500] * 2 + [np.nan] * 15 + [220] * 10, 0), onsets=[0])
    assert (notes.onsets.tolist(), notes.pitches.tolist()) == ([0.17], [57])


@pytest.mark.parametrize(("seconds", "vibrato"), [(1 / 7, 0), (0.5, 0), (0.5, 0.2)])
def test_legato_steps_are_split_unless_turned_off(seconds, vibrato):
    pitches = [60, 62, 64, 65, 69, 67, 60]
    contour = np.repeat(pitches, round(seconds * RATE))
    tracks = track(tone(contour + vibrato * np.sin(2 * np.pi * 6 * np.arange(len(contour)) / RATE)), RATE)
    notes = notes_from(tracks)
    assert notes.pitches == pytest.approx(pitches, abs=0.2)
    assert notes.onsets == pytest.approx(np.arange(7) * seconds, abs=0.03)
    assert len(notes_from(tracks, split_steps=False)) == 1


@pytest.mark.parametrize("slope", [0.02, 0.06, 0.1, 0.3])
def test_a_glide_is_one_note(slope):
    assert len(notes_from(tracks_of(midi_to_hz(50 + slope * np.arange(80)), 70))) == 1


@pytest.mark.parametrize("hz", [4, 5, 6, 7])
@pytest.mark.parametrize("depth", [0.15, 0.5, 1])
def test_vibrato_is_one_note(hz, depth):
    assert (
        len(notes_from(tracks_of(midi_to_hz(60 + depth * np.sin(np.arange(200) * hz * np.pi / 50)), 70))) == 1
    )


def test_tremolo_on_a_held_pitch_is_one_note():
    tracks = tracks_of(440, 70 + 2 * np.sin(np.arange(200) * np.pi / 10))
    assert (len(notes_from(tracks)), len(notes_from(tracks, split_steps=False))) == (1, 10)


@pytest.mark.parametrize("instrument", ["violin", "clarinet"])
def test_rendered_melodies_reach_the_target(instrument):
    leaps = [60, 84, 60, 60, 96, 36, 48, 36, 72, 72, 72, 91, 55, 96, 96, 43, 67, 79, 67, 68]
    for melody in Melody.isochronous(leaps), load_melody("chorales/7")[:14].from_zero():
        sound = render_melody(melody, instrument=instrument)
        notes = notes_from(track(sound.samples[:, 0], sound.rate))
        sides = [(np.c_[each.onsets, each.offsets], midi_to_hz(each.pitches)) for each in (melody, notes)]
        assert (
            mir_eval.transcription.precision_recall_f1_overlap(*sides[0], *sides[1], offset_ratio=None)[2]
            >= 0.95
        )


@given(
    st.lists(st.tuples(st.sampled_from([np.nan, 100, 103, 220, 440]), st.integers(0, 80), st.integers(1, 12)))
)
def test_any_tracks_give_notes_in_order_and_inside_them(parts):
    f0_hz, intensity, lengths = np.reshape(parts, (-1, 3)).T
    tracks = tracks_of(np.repeat(f0_hz, lengths.astype(int)), np.repeat(intensity, lengths.astype(int)))
    notes = notes_from(tracks)
    assert (notes.offsets <= np.append(notes.onsets[1:], len(tracks) / 100) + 1e-9).all()
    assert (notes.durations >= THESIS.min_length).all()
