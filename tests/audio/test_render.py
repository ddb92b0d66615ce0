"""The calibration, checked by measuring the audio with Praat, a Fourier transform and pyloudnorm."""

import io
import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pretty_midi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.measure_notes import measure, partial_cents
from synth.audio import bank, fluid
from synth.audio.calibrate import make_take
from synth.audio.instruments import SHIPPED, SHIPPED_FONT, general_font, voice_of
from synth.audio.render import check_playable, render_melody
from synth.audio.sound import sound_bytes
from synth.errors import SynthError
from synth.melody.melody import Melody
from synth.melody.midi import midi_bytes


def assert_calibrated(melody, **options):
    notes = measure(melody, render_melody(melody, **options))
    assert np.abs(notes.cents).max() < 5
    assert np.abs(notes.lufs + 26).max() < 0.3
    assert notes.attack_db.min() > -6
    assert notes.peak < 0.9


@pytest.mark.parametrize("instrument", ["violin", "clarinet"])
@pytest.mark.parametrize("notes_per_second", [2, 7, 10])
def test_every_note_of_the_bank(instrument, notes_per_second):
    assert_calibrated(Melody.isochronous(bank.KEYS, notes_per_second), instrument=instrument)


@pytest.mark.parametrize("instrument", ["violin", "clarinet"])
def test_partials_by_fourier_transform(instrument):
    keys = np.arange(36, 109)
    notes = render_melody(Melody.isochronous(keys), instrument=instrument).samples.reshape(len(keys), -1)
    frequencies = np.fft.rfftfreq(1 << 19, 1 / 44100)
    for key, note in zip(keys, notes, strict=True):
        cents = 1200 * np.log2(frequencies[1:] / pretty_midi.note_number_to_hz(key))
        spectrum = np.abs(np.fft.rfft(note * np.hanning(len(note)), 1 << 19))[1:]
        strongest = 2 ** (cents[np.argmax(spectrum)] / 1200)
        assert abs(1200 * np.log2(strongest / round(strongest))) < 5, key
        if key >= 40:  # Below that, the violin has a dozen cycles or fewer of a fundamental 23 dB down.
            assert abs(cents[np.argmax(spectrum * (np.abs(cents) < 300))]) < 5, key


def test_praat_hears_the_pitches_that_the_midi_file_holds():
    melody = Melody.isochronous(np.random.default_rng(1).integers(48, 90, 30))
    notes = pretty_midi.PrettyMIDI(io.BytesIO(midi_bytes(melody))).instruments[0].notes
    written = Melody(*np.transpose([(note.start, note.end - note.start, note.pitch) for note in notes]))
    assert np.abs(measure(written, render_melody(melody)).cents).max() < 5


@pytest.mark.parametrize("sample_rate", [8000, 22050, 48000, 192000])
def test_sample_rates_and_fractional_pitches(sample_rate):
    assert_calibrated(Melody.isochronous([41.5, 55, 60.25, 68.7, 84]), sample_rate=sample_rate)


@pytest.mark.parametrize("instrument", ["violin", "clarinet"])
def test_looped_notes_stay_level(instrument):
    keys = bank.KEYS[8::4]
    notes = render_melody(Melody.isochronous(keys, 0.5), instrument=instrument).samples
    levels = 20 * np.log10(notes.reshape(len(keys), 20, -1).std(axis=2))[:, 1:-1]
    assert np.ptp(levels, axis=1).max() < 1.5


@given(
    st.lists(
        st.tuples(st.floats(0.02, 0.4), st.floats(0.02, 0.6), st.integers(36, 96)), min_size=1, max_size=5
    )
)
def test_each_note_lies_at_its_exact_samples_and_nowhere_else(notes):
    gaps, durations, pitches = np.transpose(notes)
    melody = Melody(np.cumsum(gaps), durations, pitches)
    samples = render_melody(melody).samples[:, 0]
    starts = [round(onset * 44100) for onset in melody.onsets]
    assert not samples[: starts[0] + 1].any()
    for (start, following), offset in zip(pairwise([*starts, len(samples)]), melody.offsets, strict=True):
        stop = min(round(offset * 44100), following)
        assert samples[start + 1 : start + 4].any()
        assert np.abs(samples[[start + 1, stop - 2]]).max() < 1e-4
        assert not samples[stop - 1 : following].any()


@pytest.mark.parametrize("sample_rate", [44100, 48000])
def test_the_piano_is_in_tune_and_level(sample_rate):
    melody = Melody.isochronous([*range(48, 90), 60.4], 2)
    assert_calibrated(melody, instrument="piano", sample_rate=sample_rate)


def test_every_piano_key_has_its_partials_in_place():
    keys = np.arange(21, 109)
    notes = render_melody(Melody.isochronous(keys, 2), instrument="piano").samples.reshape(len(keys), -1)
    cents = np.abs([partial_cents(note, 44100, key) for note, key in zip(notes, keys, strict=True)])
    assert (cents < np.select([keys < 36, keys < 48, keys < 97], [30, 15, 7], 15)).all()


@pytest.mark.parametrize("instrument", SHIPPED)
def test_slow_notes_and_rests_need_no_fluidsynth(instrument, monkeypatch):
    def missing():
        raise SynthError(fluid.HOW_TO_INSTALL)

    monkeypatch.setattr(fluid, "_library", missing)
    samples = render_melody(Melody([1.5, 9], [6, 30], [67, 52]), instrument=instrument).samples[:, 0]
    for start, stop, pitch in [(66150, 330750, 67), (396900, 1719900, 52)]:
        assert not samples[start - 66150 : start + 1].any() and samples[start + 1 : start + 4].any()
        assert abs(partial_cents(samples[start : start + 44100], 44100, pitch)) < 5
        levels = 20 * np.log10(samples[start:stop].reshape(3, -1).std(axis=1) + 1e-9)
        assert (np.diff(levels) < -3).all() if instrument == "piano" else np.ptp(levels) < 0.5
    assert np.abs(samples).max() < 0.5


def test_repeated_notes_are_parted_and_equal():
    sound = render_melody(Melody.isochronous([67] * 3))
    first, _, last = sound.samples.reshape(3, 6300)
    assert sound.samples[6300 - 350 : 6300 + 90].std() < first.std() / 4
    np.testing.assert_array_equal(first, last)


@pytest.mark.usefixtures("fluidsynth")
@pytest.mark.parametrize("instrument", ["violin", "clarinet", "piano", "flute"])
def test_another_font(instrument):
    assert_calibrated(Melody.isochronous([48, 60.4, 72, 84]), instrument=instrument, soundfont=general_font())


@pytest.mark.usefixtures("fluidsynth")
def test_notes_beyond_the_bank():
    assert_calibrated(Melody([0, 11], [11, 0.5], [60, 24]), instrument="clarinet")
    assert render_melody(Melody.isochronous([12, 16]), instrument="clarinet").samples.std() > 0.01


@pytest.mark.usefixtures("fluidsynth")
@pytest.mark.parametrize(("program", "key"), [(40, 69), (71, 50)])
def test_the_shipped_bank_is_what_the_code_makes(program, key):
    made, stored = make_take(voice_of(program), key, bank.TAKE_S)[:20000], bank.read_take(program, key, 20000)
    assert (made - stored).std() < 0.02 * made.std()


@pytest.mark.usefixtures("fluidsynth")
def test_what_a_font_cannot_play_is_an_error(tmp_path):
    with pytest.raises(SynthError, match=r"tune: the violin .* no sound for MIDI note 115"):
        render_melody(Melody.isochronous([60, 115], source="tune"))
    with pytest.raises(SynthError, match="no General MIDI program 73"):
        check_playable("flute", SHIPPED_FONT)
    for data in (b"", b"not a font", SHIPPED_FONT.read_bytes()[:99999]):
        (tmp_path / "bad.sf2").write_bytes(data)
        with pytest.raises(SynthError, match=r"bad\.sf2: is .*SoundFont"):
            check_playable("violin", tmp_path / "bad.sf2")


@pytest.mark.usefixtures("fluidsynth")
def test_an_instrument_without_pitch_says_so(caplog):
    render_melody(Melody.isochronous([60]), instrument="seashore")
    assert "could not be tuned" in caplog.text


@pytest.mark.parametrize(
    ("melody", "options", "message"),
    [
        (Melody.isochronous([]), {}, "no notes"),
        (Melody.isochronous([60, 140]), {}, "transpose"),
        (Melody.isochronous([107]), {"sample_rate": 8000}, "too high for 8000"),
        (Melody.isochronous([60]), {"sample_rate": 44}, "sample_rate"),
        (Melody.isochronous([60]), {"soundfont": "absent.sf2"}, "absent.sf2"),
        (Melody.isochronous([60] * 99999), {}, "38 minutes"),
        (Melody([-1], [2], [60]), {}, "before time zero"),
        (Melody([0], [1e-6], [60]), {}, "shorter than"),
    ],
)
def test_refusals(melody, options, message):
    with pytest.raises(SynthError, match=message):
        render_melody(melody, **options)


def test_the_bank_needs_no_heavy_import_and_gives_the_same_bytes_in_any_process():
    script = """
import sys
from synth.audio.render import Melody, render_melody
from synth.audio.sound import sound_bytes
sys.stdout.buffer.write(sound_bytes(render_melody(Melody([0, 1], [1, 10], [36, 96]))))
assert not {"fluidsynth", "scipy", "parselmouth", "pretty_midi", "pyloudnorm", "soxr"} & set(sys.modules)
"""
    made = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert made == sound_bytes(render_melody(Melody([0, 1], [1, 10], [36, 96])))


def test_a_missing_library_is_explained_for_each_system():
    script = """
import ctypes.util
from synth.audio.render import check_playable
ctypes.util.find_library = lambda name: None
check_playable("flute")
"""
    environment = {**os.environ, "HOMEBREW_PREFIX": ""}
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert all(
        word in run.stderr.splitlines()[-1] for word in ("SynthError", "flute", "apt", "brew", "choco")
    )
