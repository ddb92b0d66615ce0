"""Notation that we write, as music21 and our own readers understand it."""

from fractions import Fraction
from itertools import accumulate

import mido
import music21
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from synth import Melody, load_melody
from synth.melody.bars import in_bars
from synth.melody.engraving import engraved_svg, notation_figure
from synth.melody.key import MODES, Key, spelt
from synth.melody.metre import Metre, Tempo
from synth.melody.musicxml_write import musicxml_bytes


def tune(quarters, pitches=None, *, key="C major", metre="4/4", pickup=0, tempo=100):
    """Notes of these lengths. A negative one is a rest."""
    starts = [0, *accumulate(map(abs, quarters))]
    notes = np.array(
        [(start, length) for start, length in zip(starts, quarters, strict=False) if length > 0], float
    )
    pitches = 60 + np.arange(len(notes)) * 5 % 13 if pitches is None else pitches
    signature = Key.parse(key), Metre.parse(metre, pickup), Tempo((0.0,), (tempo,))
    return Melody(*(notes.T * 60 / tempo), pitches, "tune", True, *signature)


def parsed(melody):
    return music21.converter.parse(musicxml_bytes(melody), format="musicxml").parts[0]


def values(melody):
    """The written values of each bar, with r for a rest."""
    return " | ".join(
        " ".join("r" * (symbol.note is None) + str(symbol.value) for symbol in bar)
        for bar in in_bars(melody).bars
    )


RHYTHMS = [
    [1],
    [2],
    [3],
    [0.5, 0.5],
    [1.5, 0.5],
    [0.75, 0.25],
    [-1],
    [-0.5, 0.5],
    [Fraction(1, 3)] * 3,
    [5],
    [0.25] * 4,
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(RHYTHMS), max_size=12),
    st.builds(Key, st.integers(-7, 7), st.sampled_from(list(MODES))),
    st.sampled_from(["4/4", "3/4", "2/2", "6/8", "9/8", "5/4", "3/8"]),
    st.sampled_from([0, 1]),
)
def test_written_music_comes_back_exactly(tmp_path, cells, key, metre, pickup):
    melody = tune(
        [1, *(q for cell in cells for q in cell), 2], key=str(key), metre=metre, pickup=pickup, tempo=90
    )
    for suffix in ("musicxml", "mid"):
        again = load_melody(melody.save(tmp_path / f"a.{suffix}", force=True))
        np.testing.assert_allclose(
            [again.onsets, again.durations], [melody.onsets, melody.durations], atol=1e-3
        )
        assert (again.pitches.tolist(), again.metre) == (melody.pitches.tolist(), melody.metre)
        assert (again.key.sharps, round(again.tempo.rates[0], 3)) == (key.sharps, 90)
    theirs = parsed(melody)
    notes = theirs.stripTies().flatten().notes
    assert [note.pitch.midi for note in notes] == melody.pitches.tolist()
    np.testing.assert_allclose([float(note.offset) for note in notes], melody.onsets * 1.5, atol=1e-6)
    assert all(bar.duration.quarterLength == melody.metre.bar for bar in list(theirs["Measure"])[1:-1])


@pytest.mark.parametrize(
    ("quarters", "metre", "pickup", "written"),
    [
        ([1, 2, 1, 3, 2], "3/4", 1, "1 | 2 1 | 3 | 2"),
        ([0.5, 1, 0.5, 2, 1.5, 1, 1.5], "4/4", 0, "1/2 1 1/2 2 | 3/2 1/2 1/2 3/2"),
        ([1, 0.5, 2, 1, 3], "6/8", 0, "1 1/2 3/2 | 1/2 1 3/2 | 3/2 r3/2"),
        ([1, -3, -4, 1], "4/4", 0, "1 r1 r2 | r4 | 1 r1 r2"),
        ([Fraction(2, 3), Fraction(1, 3), 1], "2/4", 0, "1 1/2 1"),
    ],
)
def test_note_values_show_the_beats(quarters, metre, pickup, written):
    assert values(tune(quarters, metre=metre, pickup=pickup)) == written


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("G minor", "G4 A4 B-4 C5 D5 E5 F#5 G5 F5 E-5 D5 C#5 D5"),
        ("C major", "C4 C#4 D4 D#4 E4 A-4 G4 B-4 A4"),
        ("G# minor", "G#4 F##4 G#4 B4"),
        ("Gb major", "G-4 B-4 C-5 D-5"),
        ("F# major", "F#4 E#4 F#4 B#3 C#4"),
    ],
)
def test_notes_are_spelt_for_the_key(key, names):
    pitches = [music21.pitch.Pitch(name).midi for name in names.split()]
    notes = parsed(tune([1] * len(pitches), pitches, key=key)).flatten().notes
    assert " ".join(note.nameWithOctave for note in notes) == names
    assert len(spelt(pitches, Key.parse(key))) == len(pitches)


def test_an_accidental_is_printed_once_in_a_bar_and_then_cancelled():
    xml = musicxml_bytes(tune([1] * 6, [66, 66, 65, 70, 66, 70], key="G minor")).decode()
    printed = [note.partition("<accidental>")[2].partition("<")[0] for note in xml.split("<note ")[1:]]
    assert printed == ["sharp", "", "natural", "", "sharp", ""]


@given(st.lists(st.floats(0.01, 3), min_size=1, max_size=30), st.floats(0.05, 1))
def test_any_played_timing_keeps_every_note_and_fills_every_bar(gaps, held):
    melody = Melody(np.cumsum(gaps), held * np.array([*gaps[1:], 1]), 60 + np.arange(len(gaps)))
    bars = in_bars(melody).bars
    assert {symbol.note for bar in bars for symbol in bar} - {None} == set(range(len(gaps)))
    assert all(sum(symbol.length for symbol in bar) == 4 for bar in bars)
    assert musicxml_bytes(melody).count(b'id="note-') == len(gaps)


def test_midi_has_a_pickup_bar_and_follows_changes_of_tempo(tmp_path):
    waltz = tune([1, 2, 1, 3], key="G minor", metre="3/4", pickup=1)
    slowing = Melody([0, 0.6, 1.8, 2.8], [0.6, 1.2, 1, 3], waltz.pitches).with_signature(
        waltz.signature() | {"tempo_changes": [(1.8, 60)]}
    )
    messages = mido.MidiFile(slowing.save(tmp_path / "a.mid")).tracks[0]
    assert [(m.numerator, m.denominator) for m in messages if m.type == "time_signature"] == [(1, 4), (3, 4)]
    assert [m.key for m in messages if m.type == "key_signature"] == ["Gm"]
    for path in (tmp_path / "a.mid", slowing.save(tmp_path / "a.musicxml")):
        np.testing.assert_allclose(load_melody(path).offsets, slowing.offsets, atol=1e-3)
    assert load_melody(slowing.to_dict()).tempo == slowing.tempo


def test_each_notes_value_stands_under_its_head():
    melody = tune([1, 0.5, 0.5, 3, 1] * 10)
    assert engraved_svg(melody).count('id="note-') == 50
    figure = notation_figure(melody, {"Surprisal": np.arange(50)})
    staves, panels = figure.axes[::2], figure.axes[1::2]
    assert len(staves) > 1 and [bar.get_height() for panel in panels for bar in panel.patches] == list(
        range(50)
    )
    for staff, panel in zip(staves, panels, strict=True):
        ink = 1 - np.asarray(staff.images[0].get_array())[..., 0]
        columns = [round(bar.get_center()[0] * ink.shape[1]) for bar in panel.patches]
        darkness = ink.sum(axis=0)
        bare_staff = np.percentile(darkness[darkness > 0], 10)
        assert (darkness[columns] > 1.3 * bare_staff).all()
        assert panel.get_ylim()[1] >= 49
