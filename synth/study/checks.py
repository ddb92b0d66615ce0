"""The listening checks: which come next, their right answers, and their sounds.

The headphone test follows Milne et al. (2021): of three noises, one hides a Huggins pitch, which exists only
between the ears, so it is lost in mono and hard to hear on loudspeakers. The answers never leave the server.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import Sound
from synth.seeds import stream
from synth.study.settings import StudySettings

#: For each check: its number of items, and of choices in an item. Every item must be right.
ITEMS = {"volume": (0, 1), "sides": (6, 2), "huggins": (6, 3)}
ATTEMPTS = 2

RATE = 44100
HUGGINS_HZ = 600.0
HUGGINS_BAND = 0.06
NOISE_S = 1.0
GAP_S = 0.5


@dataclass(frozen=True)
class Attempt:
    """One go at a check. ``number`` is 1, or 2 for the retry."""

    name: str
    number: int


def standing(settings: StudySettings, results: Iterable[Mapping[str, Any]]) -> Attempt | bool:
    """The attempt that comes next after ``results`` or, if none does, whether the listener passed."""
    outcomes = {(result["name"], result["attempt"]): result["passed"] for result in results}
    passed = True
    for name in ITEMS if settings.checks.headphones else ["volume"]:
        tries = [outcomes[name, number] for number in range(1, ATTEMPTS + 1) if (name, number) in outcomes]
        if any(tries):
            continue
        if len(tries) < ATTEMPTS:
            return Attempt(name, len(tries) + 1)
        if settings.checks.on_failure == "stop":
            return False
        passed = False
    return passed


def right_answers(seed: int, listener: int, attempt: Attempt) -> list[int]:
    """The right choice for each item, from 0 (left, or first). One button throughout always fails."""
    items, choices = ITEMS[attempt.name]
    rng = stream(seed, "check", listener, attempt.name, attempt.number)
    while True:
        answers = rng.integers(choices, size=items).tolist()
        if len(set(answers)) != 1:
            return list(answers)


def _faded(samples: Floats) -> Floats:
    time = np.arange(len(samples)) / RATE
    ramp = np.sin(np.pi / 2 * np.minimum(np.minimum(time, time[::-1]) / 0.02, 1)) ** 2
    return np.asarray((samples.T * ramp).T)


def _notes(pitches_hz: Iterable[float], level: float) -> Floats:
    time = np.arange(round(0.3 * RATE)) / RATE
    harmonics = np.arange(1, 6)
    notes = np.concatenate(
        [_faded(np.sin(2 * np.pi * hz * np.outer(time, harmonics)) @ (1 / harmonics)) for hz in pitches_hz]
    )
    return np.asarray(notes * level / notes.std())


def volume_sound(level: float) -> Sound:
    """A few notes in both ears, with an RMS of ``level``."""
    return Sound(_notes([262, 330, 392, 523, 392, 330, 262, 196], level), RATE)


def side_sound(side: int, level: float) -> Sound:
    """Two notes in the left (0) or right (1) ear alone."""
    return Sound(np.outer(_notes([392, 523], level), np.eye(2)[side]), RATE)


def beeps_sound(count: int, seconds: float, level: float) -> Sound:
    """``count`` like notes of 0.3 s, one every 0.6 s, and then silence until ``seconds``."""
    note = _notes([523], level)
    beeps = np.tile(np.pad(note, (len(note), 0)), count)
    return Sound(np.pad(beeps, (0, round(seconds * RATE) - len(beeps))), RATE)


def huggins_sound(target: int, level: float, rng: np.random.Generator) -> Sound:
    """Three white noises. In number ``target``, a narrow band is inverted in the right ear."""
    frames = round(NOISE_S * RATE)
    band = np.abs(np.fft.rfftfreq(frames, 1 / RATE) / HUGGINS_HZ - 1) <= HUGGINS_BAND
    parts = []
    for interval in range(3):
        noise = rng.normal(0, level, frames)
        right = np.fft.irfft(np.fft.rfft(noise) * np.where(band & (interval == target), -1, 1), frames)
        parts += [_faded(np.column_stack([noise, right])), np.zeros((round(GAP_S * RATE), 2))]
    return Sound(np.concatenate(parts[:-1]), RATE)
