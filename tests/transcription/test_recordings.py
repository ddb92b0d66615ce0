import numpy as np
import pytest
import soundfile

from synth.audio.dichotic import dichotic_pair
from synth.audio.sound import NamedSound
from synth.melody.melody import Melody
from synth.transcription.channels import Channel, channels_of
from synth.transcription.notes import joined
from synth.transcription.parameters import AUTOMATIC, PLAIN
from synth.transcription.stretches import stretches
from synth.transcription.tracks import Tracks
from synth.transcription.transcribe import transcribe
from tests.transcription.voices import RATE, speech

VOICE = speech()
NOISE = np.random.default_rng(0).normal(size=len(VOICE))
ROOM = NOISE[:4000] * np.exp(-np.arange(4000) / 800) / 40


@pytest.mark.parametrize(
    "other",
    [
        0.5 * VOICE,
        -0.9 * VOICE,
        0.8 * np.roll(VOICE, 40),
        0.8 * VOICE + 0.003 * NOISE,
        0.5 * (VOICE + np.convolve(VOICE, ROOM)[: len(VOICE)]),
        0 * VOICE,
        1e-3 * NOISE,
    ],
)
def test_ordinary_stereo_is_its_louder_channel(tmp_path, other):
    soundfile.write(tmp_path / "a.wav", np.c_[other, VOICE], RATE)
    assert channels_of(tmp_path / "a.wav") == [Channel(1, None)]


@pytest.mark.parametrize("shift", [1, 5, 12])
@pytest.mark.parametrize("instruments", [("violin", "clarinet"), ("violin", "violin")])
def test_ears_that_part_half_way_are_two_voices(tmp_path, instruments, shift):
    pitches = np.array([60, 62, 64, 65, 67, 65, 64, 62])
    left, right = (Melody.isochronous([*pitches, *(pitches + step)]) for step in (0, shift))
    sound = dichotic_pair(left, right, instruments, onset_s=8 / 7)
    soundfile.write(tmp_path / "a.wav", sound.samples, sound.rate)
    assert channels_of(tmp_path / "a.wav") == [Channel(0, "left"), Channel(1, "right")]


@pytest.mark.parametrize("frames", [0, 1, 500])
def test_silent_stereo_is_one_source(tmp_path, frames):
    soundfile.write(tmp_path / "a.wav", np.zeros((frames, 2)), RATE)
    assert channels_of(tmp_path / "a.wav") == [Channel(0, None)]
    assert [len(part.notes) for part in stretches(tmp_path / "a.wav")] == [0]


@pytest.mark.parametrize("settings", [AUTOMATIC, PLAIN])
def test_a_long_recording_is_cut_in_its_pauses(tmp_path, settings):
    rate, pitches = 22050, np.resize([50, 54, 52, 47, 55], 210)
    voice = speech(pitches, rate=rate)
    soundfile.write(tmp_path / "a.wav", voice, rate)
    parts = list(stretches(tmp_path / "a.wav", 0, settings._replace(method="mean")))
    notes = joined([part.notes for part in parts])
    assert len(parts) == 3
    assert parts[-1].read_s == pytest.approx(len(voice) / rate)
    if not settings.clean:
        assert sum(len(part.sound.samples) for part in parts) == len(voice)
        times = Tracks.joined([part.tracks for part in parts]).times
        assert times == pytest.approx(np.arange(6310) / 100 + 0.005)
    assert notes.onsets == pytest.approx(0.1 + 0.3 * np.arange(210), abs=0.021)
    assert notes.pitches == pytest.approx(pitches, abs=0.15)


@pytest.mark.parametrize(("before", "after"), [(0.0137, 0), (0, 0.5031), (24.9, 1), (29.4321, 0), (61, 75)])
def test_silence_changes_nothing_but_the_times(before, after):
    clip = VOICE + 0.001 * NOISE
    lead = round(before * RATE)
    (wanted,) = stretches(NamedSound(clip, RATE, "clip"))
    (found,) = stretches(NamedSound(np.pad(clip, (lead, round(after * RATE))), RATE, "padded"))
    assert len(wanted.notes) == 4
    assert found.read_s == pytest.approx(1.3 + before + after, abs=1e-3)
    assert found.notes.onsets - lead / RATE == pytest.approx(wanted.notes.onsets, abs=2e-6)
    np.testing.assert_array_equal(found.notes.pitches, wanted.notes.pitches)
    np.testing.assert_array_equal(found.tracks.f0_hz, wanted.tracks.f0_hz)
    np.testing.assert_array_equal(found.tracks.intensity_db, wanted.tracks.intensity_db)


def test_silence_does_not_cut_a_clip_that_fits_one_stretch():
    clip = speech([50, 54, 52] * 33)
    assert len(list(stretches(NamedSound(np.pad(clip, (3 * RATE, 40 * RATE)), RATE, "padded")))) == 1


@pytest.mark.parametrize(("bleed", "gain", "echo"), [(0.03, 1, 0), (0.3, 1, 0), (0.2, 0.4, 0), (0.15, 1, 1)])
def test_an_interview_keeps_each_speaker_without_the_others_bleed(bleed, gain, echo):
    low, high = [48, 50, 47, 52, 49], [58, 60, 57, 62, 59]
    pause = np.zeros(len(speech(low)))
    first, second = np.tile(np.r_[speech(low), pause], 2), np.tile(np.r_[pause, speech(high)], 2)

    def across(voice):
        return bleed * (np.roll(voice, 60) + echo * np.convolve(voice, ROOM)[: len(voice)])

    left, right = transcribe((np.c_[first + across(second), gain * (second + across(first))], RATE))
    assert left.melody.pitches == pytest.approx(low * 2, abs=0.3)
    assert right.melody.pitches == pytest.approx(high * 2, abs=0.3)
