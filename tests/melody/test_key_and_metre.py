import music21
import numpy as np
import pytest

from synth import Melody, SynthError
from synth.melody.key import MODES, Key
from synth.melody.metre import Metre, Tempo


@pytest.mark.parametrize("mode", MODES)
def test_every_signature_is_named_and_scaled_as_music21_does(mode):
    for sharps in range(-7, 8):
        key, theirs = Key(sharps, mode), music21.key.KeySignature(sharps).asKey(mode)
        assert str(key) == f"{theirs.tonic.name.replace('-', 'b')} {mode}"
        assert key.scale == [pitch.pitchClass for pitch in theirs.pitches[:7]]
        assert Key.parse(str(key)) == key


def test_keys_are_spelt_as_musicians_do():
    majors = [str(Key.on(tonic, "major")).split()[0] for tonic in range(12)]
    minors = [str(Key.on(tonic, "minor")).split()[0] for tonic in range(12)]
    assert " ".join(majors) == "C Db D Eb E F F# G Ab A Bb B"
    assert " ".join(minors) == "C C# D Eb E F F# G G# A Bb B"
    assert str(Key.parse("A# major")) == str(Key.parse(" b-flat IONIAN")) == "Bb major"
    assert str(Key.parse("bb minor")) == "Bb minor"
    assert str(Key.parse("b minor")) == "B minor"


def test_only_minor_has_a_leading_note_outside_its_signature():
    assert Key.parse("A minor").pitch_classes == [9, 11, 0, 2, 4, 5, 7, 8]
    assert Key.parse("D dorian").pitch_classes == [2, 4, 5, 7, 9, 11, 0]


def test_a_signature_alone_takes_its_mode_from_the_notes():
    signature = Key.from_signature(-1, "none")
    with pytest.raises(SynthError, match="1 flat names no tonic"):
        _ = signature.tonic
    assert str(signature.with_mode_of([62, 64, 65, 69, 62, 61, 62])) == "D minor"
    assert str(signature.with_mode_of([65, 69, 72, 70, 69, 67, 65])) == "F major"


def test_an_excerpt_keeps_its_place_in_the_bar_across_a_change_of_tempo():
    tempo = Tempo((0.0, 2.0), (120.0, 60.0))
    onsets = [0, 0.5, 1, 1.5, 2, 3, 4]
    waltz = Melody(onsets, [0.5] * 7, [60] * 7, key=Key(0, "major"), metre=Metre(3, 4, pickup=1), tempo=tempo)
    np.testing.assert_allclose(tempo.quarters(onsets), range(7))
    excerpt = waltz[2:].from_zero()
    assert (excerpt.key, excerpt.metre) == (waltz.key, Metre(3, 4, pickup=2))
    np.testing.assert_allclose(excerpt.tempo.quarters(excerpt.onsets), range(5))
    assert waltz[4:].from_zero().metre.pickup == 0
