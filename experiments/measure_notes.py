"""Measure the pitch, loudness and attack of rendered notes, and the loudness of dichotic pairs.

python experiments/measure_notes.py [SOUNDFONT ...]
"""

import sys
from dataclasses import dataclass

import numpy as np
import parselmouth
import pretty_midi
import pyloudnorm

from synth.arrays import Floats
from synth.audio import bank
from synth.audio.dichotic import dichotic_pair
from synth.audio.render import render_melody
from synth.audio.sound import Sound
from synth.melody.corpus import load_corpus
from synth.melody.melody import Melody


@dataclass(frozen=True)
class Measures:
    """For each note: Praat's median pitch error, its loudness, and its first 20 ms against the whole."""

    cents: Floats
    lufs: Floats
    attack_db: Floats
    peak: float


def measure(melody: Melody, sound: Sound) -> Measures:
    """Measure each note of ``melody`` in ``sound``. Praat may choose any pitch within an octave and more."""
    rate, rows = sound.rate, []
    for onset, offset, pitch in zip(melody.onsets, melody.offsets, melody.pitches, strict=True):
        note = sound.samples[round(onset * rate) : round(offset * rate), 0]
        written = pretty_midi.note_number_to_hz(pitch)
        floor = max(min(written / 2.2, 100), 3.1 / (offset - onset))
        track = parselmouth.Sound(note, rate).to_pitch_ac(0.01, floor, pitch_ceiling=2.2 * written)
        heard = parselmouth.praat.call(track, "Get quantile", 0, 0, 0.5, "Hertz")
        lufs = pyloudnorm.Meter(rate).integrated_loudness(np.tile(note, rate // len(note) + 1))
        attack = 10 * np.log10(np.mean(note[: rate // 50] ** 2) / np.mean(note**2))
        rows.append((1200 * np.log2(heard / written), lufs, attack))
    return Measures(*np.transpose(rows), np.abs(sound.samples).max())


def partial_cents(note: Floats, rate: int, pitch: float) -> float:
    """How far the strongest of the three lowest partials lies from its multiple of ``pitch``."""
    spectrum = np.abs(np.fft.rfft(note * np.hanning(len(note)), 1 << 19))
    multiples = np.fft.rfftfreq(1 << 19, 1 / rate) / pretty_midi.note_number_to_hz(pitch)
    nearest = np.rint(multiples).clip(1, 3)
    strongest = np.argmax(spectrum * (np.abs(multiples / nearest - 1) < 0.05))
    return float(1200 * np.log2(multiples[strongest] / nearest[strongest]))


def halves(sound: Sound, onset_s: float) -> list[float]:
    """The loudness by pyloudnorm of each ear before and after the onset."""
    meter, parts = pyloudnorm.Meter(sound.rate), np.split(sound.samples, [round(onset_s * sound.rate)])
    return [meter.integrated_loudness(ear) for part in parts for ear in part.T]


def report_notes(font: str | None) -> None:
    for instrument in ("violin", "clarinet"):
        for rate in (0.5, 2, 7, 10) if font is None else (2, 7):
            melody = Melody.isochronous(bank.KEYS if font is None else range(36, 94), rate)
            notes = measure(melody, render_melody(melody, instrument=instrument, soundfont=font))
            print(
                f"{font or 'bank'}, {instrument}, {rate} a second: {np.abs(notes.cents).max():.1f} cents, "
                f"spread {np.ptp(notes.lufs):.2f} LU, first 20 ms {notes.attack_db.min():.1f} dB, "
                f"peak {notes.peak:.2f}"
            )


def report_piano() -> None:
    """Each note is measured over its first half second, by which its loudness is set."""
    for keys in (range(21, 36), range(36, 48), range(48, 97), range(97, 109)):
        for rate in (2, 7):
            melody = Melody.isochronous(keys, rate)
            sound = render_melody(melody, instrument="piano")
            notes = measure(melody, sound)
            played = zip(sound.samples.reshape(len(keys), -1), keys, strict=True)
            partials = [partial_cents(note, sound.rate, key) for note, key in played]
            print(
                f"piano, {keys[0]} to {keys[-1]}, {rate} a second: "
                f"{np.abs((notes.cents + 600) % 1200 - 600).max():.1f} cents by Praat, octaves aside, "
                f"{np.abs(partials).max():.1f} by partial, spread {np.ptp(notes.lufs):.2f} LU, "
                f"first 20 ms {notes.attack_db.min():.1f} dB, peak {notes.peak:.2f}"
            )


def report_pairs(instruments: tuple[str, str], *, keep_rhythm: bool) -> None:
    random, levels = np.random.default_rng(0), []
    for melody in load_corpus("chorales").melodies:
        left = melody.from_zero() if keep_rhythm else Melody.isochronous(melody.pitches)
        onset = len(left) // 2
        pitches = np.append(left.pitches[:onset], random.integers(48, 85, len(left) - onset))
        right, onset_s = Melody(left.onsets, left.durations, pitches), left.onsets[onset]
        levels += halves(dichotic_pair(left, right, instruments, onset_s=onset_s), onset_s)
    print(f"pairs, {' and '.join(instruments)}, keep_rhythm={keep_rhythm}: spread {np.ptp(levels):.2f} LU")


if __name__ == "__main__":
    for font in [None, *sys.argv[1:]]:
        report_notes(font)
    report_piano()
    for instruments in (("violin", "clarinet"), ("piano", "flute")):
        for keep_rhythm in (False, True):
            report_pairs(instruments, keep_rhythm=keep_rhythm)
