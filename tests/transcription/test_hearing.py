import numpy as np
import pytest

from experiments.degradations import hum, noise, reverberation
from synth.audio.render import render_melody
from synth.errors import SynthError
from synth.melody.melody import Melody
from synth.transcription import network
from synth.transcription.hum import without_hum
from synth.transcription.tracks import track
from synth.transcription.transcribe import transcribe
from tests.transcription.voices import RATE, speech, tone

TUNE = [60, 62, 64, 65, 67, 65, 64, 60]


def song(pitches=TUNE, *, vibrato=0.3, hz=5.5, gap=0.0, seconds=0.6):
    """A note every ``seconds`` from 0.1 s, of which the last ``gap`` seconds are silent."""
    contour = np.repeat(pitches, round(seconds * RATE))
    times = np.arange(len(contour)) / RATE
    envelope = (
        np.clip(np.minimum(times % seconds, seconds - gap - times % seconds) / 0.02, 0, 1) if gap else 1
    )
    return np.pad(tone(contour + vibrato * np.sin(2 * np.pi * hz * times), envelope), RATE // 10)


def heard(samples, **options):
    (result,) = transcribe((samples, RATE), **options)
    return result


@pytest.mark.parametrize("gap", [0, 0.1])
@pytest.mark.parametrize(("vibrato", "hz"), [(0.3, 4.5), (0.5, 5.5), (0.8, 6), (1, 7)])
def test_vibrato_neither_splits_nor_moves_notes(vibrato, hz, gap):
    result = heard(song(vibrato=vibrato, hz=hz, gap=gap))
    assert (result.style, result.limits, result.restored) == ("singing", (), False)
    assert result.melody.pitches == pytest.approx(TUNE, abs=0.1)
    assert result.melody.onsets == pytest.approx(0.1 + 0.6 * np.arange(8), abs=0.05)


@pytest.mark.parametrize("style", [None, "speech"])
@pytest.mark.parametrize("leap", [77, 86, 95])
def test_a_leap_far_above_the_voice_is_tracked(leap, style):
    pitches = [62, 64, 62, 60, 62, leap, 62]
    assert heard(song(pitches, gap=0.2), style=style).melody.pitches == pytest.approx(pitches, abs=0.35)


@pytest.mark.parametrize("pitch", [28, 32, 100, 104, 110])
def test_a_pitch_out_of_range_is_reported_and_is_no_note(pitch, caplog):
    times = np.arange(RATE // 2) / RATE
    whistle = 0.2 * np.sin(2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * times)
    beyond = whistle if pitch > 60 else tone(np.full(len(times), pitch))
    result = heard(np.r_[song([60, 64], gap=0.1), beyond, song([62], gap=0.1)])
    assert result.limits == ("out of range",)
    assert result.melody.pitches == pytest.approx([60, 64, 62], abs=0.1)
    assert "range of 60 to 2,300 Hz" in caplog.text


def test_chords_are_reported_and_a_melody_is_not():
    parts = (
        [48, 53, 55, 48, 45, 43],
        [55, 57, 59, 55, 57, 59],
        [64, 65, 62, 64, 60, 62],
        [72, 69, 67, 67, 64, 67],
    )
    sounds = [
        render_melody(Melody(np.arange(6) * 0.6, np.full(6, 0.6), np.array(part, float))) for part in parts
    ]
    (alone,) = transcribe(sounds[-1])
    (together,) = transcribe((sum(sound.samples for sound in sounds), sounds[0].rate))
    assert (alone.style, alone.limits) == ("instrument", ())
    assert "chords" in together.to_dict()["limits"]


def test_heavy_reverberation_is_reported():
    dry = song(gap=0.25, seconds=0.5)
    assert (
        "reverberation"
        in heard(reverberation(dry, RATE, np.random.default_rng(0), seconds=2.2, direct_db=-8)).limits
    )


@pytest.mark.parametrize("degrade", [hum, noise, reverberation])
def test_notes_hold_in_a_room(degrade):
    result = heard(degrade(np.pad(song(gap=0.15), RATE), RATE, np.random.default_rng(0)))
    assert result.restored == (degrade is not hum)
    assert result.melody.pitches == pytest.approx(TUNE, abs=0.2)
    assert result.melody.onsets == pytest.approx(1.1 + 0.6 * np.arange(8), abs=0.05)


@pytest.mark.parametrize("harmonics", [1, 5, 30])
@pytest.mark.parametrize("hz", [50, 60])
def test_hum_is_subtracted(hz, harmonics):
    voice = speech([50, 43, 47, 55] * 5, rate=8000)
    humming = hum(voice, 8000, np.random.default_rng(0), hz=hz, harmonics=harmonics)
    assert (without_hum(humming) - voice).std() < (humming - voice).std() / 5


@pytest.mark.parametrize("hz", [100, 120, 150, 200, 300, 440])
def test_a_note_on_a_harmonic_of_the_mains_is_no_hum(hz):
    note = tone(np.full(24000, 69 + 12 * np.log2(hz / 440)), rate=8000)
    np.testing.assert_array_equal(without_hum(note), note)


def test_synthetic_syllables_that_glide_are_speech():
    assert heard(speech()).style == "speech"


def test_hum_alone_has_no_notes():
    assert not len(heard(hum(speech() * 1e-4, RATE, np.random.default_rng(0), hz=60, down_db=-60)).melody)


def test_the_thesiss_options_ask_for_its_method_and_no_clean_for_praats_tracks():
    assert heard(song(), method="mean").style == "speech"
    np.testing.assert_array_equal(heard(song(), clean=False).tracks.f0_hz, track(song(), RATE).f0_hz)
    with pytest.raises(SynthError, match="`method` belongs to the method for speech"):
        heard(song(), style="singing", method="mean")


@pytest.mark.parametrize("name", network.OUTPUTS)
def test_a_network_gives_what_scipys_convolution_does(name):
    from scipy.ndimage import correlate1d

    weights = network.weights_of(name)
    inputs = np.random.default_rng(0).random((20, len(weights["input"])), np.float32)
    hidden = np.pad(inputs, ((32, 32), (0, 0))) @ weights["input"] + weights["input_bias"]
    for step, layer, bias in zip(network.DILATIONS, weights["layers"], weights["biases"], strict=True):
        taps = np.eye(2 * step + 1)[::step]
        pairs = zip(taps, layer, strict=True)
        change = sum(correlate1d(hidden @ matrix, tap, axis=0, mode="constant") for tap, matrix in pairs)
        hidden = hidden + np.maximum(change + bias, 0)
    wanted = hidden[32:-32] @ weights["output"] + weights["output_bias"]
    assert np.column_stack([*network.run(name, inputs).values()]) == pytest.approx(wanted, rel=1e-3, abs=1e-3)
