import numpy as np
import parselmouth
import pytest
import soxr

from synth.transcription.notes import notes_from
from synth.transcription.tracks import LEVEL_DB, Tracks, track
from tests.transcription.voices import RATE, speech, tone


def test_speech_agrees_with_praats_defaults():
    tracks, sound = track(speech(), RATE), parselmouth.Sound(speech(), RATE)
    pitch, intensity = sound.to_pitch(), sound.to_intensity()
    loud = tracks.intensity_db > LEVEL_DB
    assert loud.sum() > 30
    assert tracks.f0_hz[loud] == pytest.approx(
        [pitch.get_value_at_time(t) for t in tracks.times[loud]], rel=2e-3
    )
    assert np.ptp(tracks.intensity_db[loud] - [intensity.get_value(t) for t in tracks.times[loud]]) < 0.1
    assert 10 * np.log10(np.mean(10 ** (tracks.intensity_db[tracks.voiced] / 10))) == pytest.approx(LEVEL_DB)


@pytest.mark.parametrize(
    ("gain", "offset", "rate"),
    [(1e-4, 0, RATE), (-30, 0, RATE), (1, 0.4, RATE), (1, 0, 8000), (1, 0, 22050), (1, 0, 96000)],
)
def test_level_and_sample_rate_change_nothing(gain, offset, rate):
    wanted = notes_from(track(speech(), RATE))
    found = notes_from(track(gain * soxr.resample(speech(), RATE, rate) + offset, rate))
    assert len(wanted) == 4
    assert found.onsets == pytest.approx(wanted.onsets)
    assert found.pitches == pytest.approx(wanted.pitches, abs=0.01)


@pytest.mark.parametrize("vibrato", [0, 0.5])
@pytest.mark.parametrize("pitch", [36, 45, 60, 76, 84, 96])
def test_range_is_found_from_the_sound(pitch, vibrato):
    contour = pitch + vibrato * np.sin(2 * np.pi * 5.5 * np.arange(44100) / 44100)
    notes = notes_from(track(tone(contour, rate=44100), 44100), method="mean")
    assert notes.pitches == pytest.approx([pitch], abs=0.1)


@pytest.mark.parametrize("pitch", range(84, 98))
def test_a_high_note_with_a_strong_octave_keeps_its_pitch(pitch):
    phase = 2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * np.arange(8820) / 44100
    tracks = track(0.3 * np.sin(phase) + np.sin(2 * phase) + 0.5 * np.sin(3 * phase), 44100)
    assert np.nanmedian(tracks.pitches) == pytest.approx(pitch, abs=0.02)


def test_hiss_that_a_lower_rate_would_lose_changes_nothing():
    voice = speech()
    hiss = np.random.default_rng(0).normal(size=len(voice))
    hiss -= soxr.resample(soxr.resample(hiss, RATE, 10000), 10000, RATE)[: len(hiss)]
    plain, hissing = track(voice, RATE), track(voice + voice.std() * hiss, RATE)
    audible = plain.intensity_db > 50
    assert hissing.intensity_db[audible] == pytest.approx(plain.intensity_db[audible], abs=0.01)
    assert (hissing.voiced == plain.voiced).all()


def test_a_ringing_formant_does_not_set_a_voices_range():
    voice = speech()
    band = np.exp(-(((np.fft.rfftfreq(2 * RATE, 1 / RATE) - 1200) / 450) ** 2))
    rasp = np.fft.irfft(np.fft.rfft(np.random.default_rng(0).normal(size=2 * RATE)) * band)
    tracks = track(np.concatenate([voice, 2 * voice.std() / rasp.std() * rasp]), RATE)
    assert np.nanmax(tracks.f0_hz) < 600


def test_hum_in_the_pauses_is_no_pitch():
    voice = np.pad(speech(), RATE)
    tracks = track(voice + 0.015 * np.sin(2 * np.pi * 62 * np.arange(len(voice)) / RATE), RATE)
    assert not tracks.held
    assert np.nanmin(tracks.f0_hz) > 100


def test_hiss_after_flat_speech_is_no_pitch():
    rng = np.random.default_rng(0)
    band = np.exp(-(((np.fft.rfftfreq(3200, 1 / RATE) - 1800) / 150) ** 2))
    hiss = np.fft.irfft(np.fft.rfft(rng.normal(size=3200)) * band)
    tracks = track(np.concatenate([speech(glide=0), 0.2 * hiss]), RATE)
    assert tracks.held
    assert np.nanmax(tracks.f0_hz) < 600


@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_noise_has_no_notes(slope):
    rng = np.random.default_rng(1)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=5 * RATE)) / np.arange(1, 2.5 * RATE + 2) ** slope)
    assert len(notes_from(track(noise, RATE))) == 0


@pytest.mark.parametrize(
    "samples", [[], [0.5], [0, 1], np.zeros(RATE), np.ones(RATE), tone(np.full(320, 69))]
)
def test_silence_and_scraps_have_no_notes(samples):
    tracks = track(samples, RATE)
    assert np.isfinite(tracks.intensity_db).all()
    assert len(tracks.f0_hz) == len(tracks.intensity_db) == round(len(samples) / 160)
    assert len(notes_from(tracks)) == 0


def test_tracks_slice_by_time_and_join_again():
    tracks = track(speech(), RATE)
    assert tracks.between(0.1, 0.13).times == pytest.approx([0.105, 0.115, 0.125])
    joined = Tracks.joined([tracks.between(0, 0.5), tracks.between(0.5, 9)])
    np.testing.assert_array_equal(joined.f0_hz, tracks.f0_hz)
