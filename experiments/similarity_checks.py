"""Check the stimuli with Praat, and see what changes to real speech do to the shipped model's similarity.

    python experiments/similarity_checks.py DATA

DATA holds ``librispeech/``. No listener is involved, so this shows behaviour and not validity.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from synth.audio.inputs import read_sound
from synth.files import files_in
from synth.intonation.contour import Contour
from synth.intonation.similarity import similarity_pairs
from synth.intonation.stimuli import TIMES, f0_of, random_contours, speak
from synth.seeds import stream
from synth.transcription.tracks import track

SECONDS = 3
MIN_VOICED_FRAMES = 50


def stimulus_errors(count: int) -> Iterator[float]:
    """The RMS difference in semitones between Praat's pitch of each stimulus and the intended one."""
    for contour in random_contours(count, stream(0, "check")):
        sound = speak(contour)
        pitch = parselmouth.Sound(sound.samples.T, sound.rate).to_pitch(0.01, 60, 300)
        ratio = pitch.selected_array["frequency"] / np.interp(pitch.xs(), TIMES, f0_of(contour))
        yield float(np.sqrt(np.mean((12 * np.log2(ratio)) ** 2)))


def versions(path: Path) -> dict[str, Contour]:
    """The start of a recording, as it is and changed in several ways. Nothing if it is barely voiced."""
    sound, rng = read_sound(path, duration_s=SECONDS), stream(0, path.name)
    tracks = track(sound.samples[:, 0], sound.rate)
    if tracks.voiced.sum() < MIN_VOICED_FRAMES:
        return {}
    times, f0 = tracks.times, tracks.f0_hz
    median, voiced = np.nanmedian(f0), np.flatnonzero(tracks.voiced)
    stretch = np.isin(np.arange(len(f0)), rng.choice(voiced) + np.arange(15))
    target = (1.15, 210) if median < 160 else (0.87, 110)
    moved = call(parselmouth.Sound(sound.samples.T, sound.rate), "Change gender", 60, 500, *target, 1, 1)
    other = track(moved.values[0], moved.sampling_frequency)
    return {
        "original": Contour.from_f0(times, f0),
        "f0 times 1.8": Contour.from_f0(times, 1.8 * f0),
        "150 ms an octave too high": Contour.from_f0(times, np.where(stretch, 2 * f0, f0)),
        "150 ms unvoiced": Contour.from_f0(times, np.where(stretch, 0, f0)),
        "jitter of 0.3 semitones": Contour.from_f0(times, f0 * 2 ** (rng.normal(0, 0.3, len(f0)) / 12)),
        "20% slower": Contour.from_f0(1.2 * times, f0),
        "Praat's Change gender, tracked again": Contour.from_f0(other.times, other.f0_hz),
        "turned upside down": Contour.from_f0(times, np.clip(median**2 / f0, 20, None)),
    }


def main(data: Path) -> None:
    errors = list(stimulus_errors(300))
    print(f"300 stimuli, RMS error in semitones: mean {np.mean(errors):.2f}, worst {max(errors):.2f}")
    clips = [clip for clip in map(versions, files_in(data / "librispeech", {".flac"})) if clip]
    for clip, other in zip(clips, clips[1:] + clips[:1], strict=True):
        clip["another speaker's sentence"] = other["original"]
    print(f"{len(clips)} speakers, similarity to the original: 10th, 50th and 90th percentile")
    for name in clips[0]:
        values = similarity_pairs([(clip["original"], clip[name]) for clip in clips]).similarity
        print(f"  {name:38}", np.percentile(values, [10, 50, 90]).round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
