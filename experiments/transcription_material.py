"""Sounds with known notes for the networks of transcription, and which recordings are kept for testing."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pretty_midi
import soxr
from scipy.ndimage import gaussian_filter1d

from synth.arrays import Floats
from synth.audio.inputs import read_sound
from synth.audio.render import render_melody
from synth.melody import Melody
from synth.pitches import midi_to_hz

RATE = 16000
FOLDS = 3
#: General MIDI programs: keyboards, a guitar, strings, voices, brass and woodwind.
PROGRAMS = (0, 4, 19, 21, 24, 40, 41, 42, 52, 53, 56, 57, 60, 65, 68, 70, 71, 73, 74, 79)
_TIMGM = Path(pretty_midi.__file__).parent / "TimGM6mb.sf2"


@dataclass(frozen=True)
class Clip:
    """One channel at ``RATE``. ``notes`` has a row of onset, offset and pitch for each, if they are known."""

    name: str
    style: str
    samples: Floats
    notes: Floats | None = None

    def faster(self, speed: float) -> "Clip":
        """As a tape is: higher too."""
        notes = None if self.notes is None else self.notes / [speed, speed, 1] + [0, 0, 12 * np.log2(speed)]
        return replace(self, samples=soxr.resample(self.samples, RATE * speed, RATE), notes=notes)

    def with_vibrato(self, rng: np.random.Generator) -> "Clip":
        """Played through a delay that swings, which moves the pitch by up to a semitone."""
        frames, hz = np.arange(len(self.samples)), rng.uniform(4.5, 7)
        swing = rng.uniform(0.015, 0.06) * RATE / (2 * np.pi * hz) * np.sin(2 * np.pi * hz * frames / RATE)
        return replace(self, samples=np.interp(frames + swing, frames, self.samples))


def _read(path: Path) -> Floats:
    sound = read_sound(path)
    return soxr.resample(sound.samples[:, 0], sound.rate, RATE)


def sight_singing(data: Path) -> list[Clip]:
    """SSVD. Recording i is in fold i modulo ``FOLDS``. The room network hears the even ones alone."""
    return [
        Clip(
            path.stem, "singing", _read(path), np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
        )
        for path in sorted((data / "ssvd").glob("*.opus"))
    ]


def read_speech(data: Path, *, test: bool) -> list[Clip]:
    """LibriSpeech. The last 40 speakers are for testing."""
    paths = sorted((data / "librispeech").glob("*.flac"))
    return [Clip(path.stem, "speech", _read(path)) for path in (paths[-40:] if test else paths[:-40])]


def acted(data: Path, *, test: bool) -> list[Clip]:
    """RAVDESS. The last six actors are for testing."""
    with (data / "ravdess" / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    kept = sorted({int(row["speaker"]) for row in rows})[-6:]
    return [
        Clip(
            row["file"],
            "singing" if row["label"] == "song" else "speech",
            _read(data / "ravdess" / row["file"]),
        )
        for row in rows
        if (int(row["speaker"]) in kept) == test
    ]


def random_notes(rng: np.random.Generator, beat: float, centre: float, seconds: float = 5.0) -> Floats:
    """A walk with repeats, steps and a few leaps."""
    lengths = beat * rng.choice([1, 1, 1, 2, 3] if rng.random() < 0.7 else [1], size=round(seconds / beat))
    ends = np.cumsum(lengths)
    sizes = rng.choice([0, 1, 1, 2, 2, 2, 3, 4, 5, 7, 12], len(ends))
    pitches = [centre]
    for size in sizes[1:]:
        pitches.append(pitches[-1] + size * (1 if rng.normal(centre - pitches[-1], 4) > 0 else -1))
    return np.c_[ends - lengths, ends, pitches][ends <= max(seconds, ends[0])]


def simulated_song(rng: np.random.Generator) -> Clip:
    """One vowel or a whistle, with vibrato, tremolo and glides: the slurs that sight-singing lacks."""
    whistle = rng.random() < 0.1
    notes = random_notes(rng, rng.uniform(0.16, 0.7), rng.uniform(78, 88) if whistle else rng.uniform(46, 74))
    notes[:, :2] += 0.1
    parted = (rng.random(len(notes)) < rng.choice([0, 0.3, 1])) | (np.diff(notes[:, 2], append=0) == 0)
    notes[:, 1] -= parted * np.minimum(rng.uniform(0.04, 0.25), 0.4 * (notes[:, 1] - notes[:, 0]))
    times = np.arange(0, notes[-1, 1] + 0.1, 0.001)
    current = np.maximum(np.searchsorted(notes[:, 0], times, "right") - 1, 0)
    envelope = gaussian_filter1d(1.0 * ((times >= 0.1) & (times < notes[current, 1])), rng.uniform(3, 14))
    swing = 2 * np.pi * np.cumsum(rng.uniform(4, 7.5) + 0.3 * np.sin(times * rng.uniform(1, 4))) / 1000
    wander = gaussian_filter1d(rng.normal(size=(2, len(times))), 60) * 15 * rng.choice([0, 0.5, 1])
    glides = gaussian_filter1d(notes[current, 2], rng.uniform(1, 30))
    contour = glides + rng.choice([0.25, 0.6, 1.2]) * rng.uniform(0.4, 1) * np.sin(swing) + 0.12 * wander[0]
    envelope *= 10 ** ((rng.choice([0, 1, 2.5]) * np.sin(swing + rng.uniform(0, 6)) + 1.5 * wander[1]) / 20)

    sampled = np.arange(0, times[-1], 1 / RATE)
    hz = midi_to_hz(contour)
    phase = (2 * np.pi * np.cumsum(np.interp(sampled, times, hz)) / RATE % (2 * np.pi)).astype(np.float32)
    formants, tilt = rng.uniform([300, 900, 2200], [850, 2100, 3000]), rng.uniform(0.7, 2)
    resonance, samples = rng.choice([0, 4, 8]), np.zeros(len(sampled))
    for k in range(1, 2 if whistle else rng.choice([4, 7, 12, 20])):
        gain = 1 + resonance * (1 / (1 + ((k * hz[:, None] - formants) / 90) ** 2)).sum(axis=1)
        samples += np.interp(sampled, times, envelope * gain * (k * hz < 6000) / k**tilt) * np.sin(k * phase)
    return Clip("simulated", "singing", samples, notes)


def played(notes: Floats, program: int, font: Path = _TIMGM) -> Floats:
    """As FluidSynth plays a MIDI file: with slow attacks, and each note ringing into the next."""
    instrument = pretty_midi.Instrument(program)
    instrument.notes = [pretty_midi.Note(100, round(pitch), start, end - 1e-4) for start, end, pitch in notes]
    return instrument.fluidsynth(RATE, str(font))[: round((notes[:, 1].max() + 0.2) * RATE)]


def rendering(rng: np.random.Generator) -> Clip:
    """A random melody, from ``synth render`` or on any of ``PROGRAMS``."""
    notes = random_notes(rng, rng.choice([1 / 7, rng.uniform(0.14, 0.6)]), rng.integers(52, 82))
    if rng.random() < 0.6:
        return Clip("played", "instrument", played(notes, int(rng.choice(PROGRAMS))), notes)
    melody = Melody(notes[:, 0], notes[:, 1] - notes[:, 0], notes[:, 2])
    sound = render_melody(melody, instrument=str(rng.choice(["violin", "clarinet"])))
    return Clip("rendered", "instrument", soxr.resample(sound.samples[:, 0], sound.rate, RATE), notes)


def chords(rng: np.random.Generator) -> Clip:
    """Random triads in two to four parts."""
    rows, parts = [], rng.choice([2, 3, 4, 4])
    for start, end, root in random_notes(rng, rng.uniform(0.25, 0.9), rng.integers(45, 60)):
        third = rng.choice([3, 4])
        above = rng.choice([third, 7, 12, 12 + third, 19, 24, 24 + third], parts - 1, replace=False)
        rows += [(start, end, root + interval) for interval in (0, *above)]
    return Clip("chords", "instrument", played(np.array(rows), int(rng.choice(PROGRAMS))))
