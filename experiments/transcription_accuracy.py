"""The figures of docs/transcription.md.

    python experiments/transcription_accuracy.py DATA [SOUNDFONT...]

DATA holds bach-39/, diliberto/ and librispeech/. The thresholds were chosen on Bach excerpts 1 to 20, random
leaps and the first 60 speakers, so none of those is used here. The exit code is 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import mir_eval
import numpy as np
import parselmouth
from transcription_material import RATE, played

from synth.audio.inputs import read_sound
from synth.audio.render import render_melody
from synth.audio.sound import NamedSound, Sound
from synth.files import files_in
from synth.melody import Melody
from synth.melody.corpus import load_corpus, load_melody
from synth.pitches import midi_to_hz
from synth.stimuli.generate import generate
from synth.transcription.autotune import autotune
from synth.transcription.notes import joined, note_contours, notes_from
from synth.transcription.stretches import Stretch, stretches
from synth.transcription.tracks import STEP, Tracks, track

TARGET = 0.95
INSTRUMENTS = {"violin": 40, "clarinet": 71}


def melody_sets(data: Path) -> dict[str, list[Melody]]:
    bach = [load_melody(path) for path in files_in(data / "bach-39", {".txt"})[20:]]
    pieces = [load_melody(path) for path in files_in(data / "diliberto", {".mid"})[5:]]
    chorales = load_corpus("chorales").melodies[::4]
    synthesised = [
        new.melody
        for corpus in ("chorales", data / "bach-39")
        for D in ("short", "long")
        for new in generate(
            None if corpus == "chorales" else bach[0], D=D, corpus=corpus, count=4, seed=5, jobs=1
        )
    ]
    return {
        "Bach, 7 notes a second": bach,
        "Bach, own rhythm": [melody[:30].from_zero() for melody in [*pieces, *chorales]],
        "synthesised": synthesised,
    }


def tracks_of(sound: Sound) -> Tracks:
    return track(sound.samples[:, 0], sound.rate)


def f_measure(wanted: list[Melody], found: list[Melody], cents: float = 50) -> float:
    """Over all the notes together: onsets within 50 ms, and pitches within ``cents``."""
    matches = 0
    for pair in zip(wanted, found, strict=True):
        sides = [
            part for each in pair for part in (np.c_[each.onsets, each.offsets], midi_to_hz(each.pitches))
        ]
        matches += len(mir_eval.transcription.match_notes(*sides, offset_ratio=None, pitch_tolerance=cents))
    return 2 * matches / sum(map(len, wanted + found))


def heard(sound: Sound) -> list[Stretch]:
    return list(stretches(NamedSound(sound.samples, sound.rate, "sound")))


def on_and_off(wanted: list[Melody], sounds: list[Sound]) -> list[float]:
    """The F-measure with no option set, and by the thesis's syllables alone."""
    parts = list(map(heard, sounds))
    found = [joined([part.notes for part in each]) for each in parts]
    syllables = [joined([notes_from(part.tracks, split_steps=False) for part in each]) for each in parts]
    return [f_measure(wanted, found), f_measure(wanted, syllables)]


def overlapping(melody: Melody, program: int, font: Path) -> Sound:
    return Sound(played(np.c_[melody.onsets, melody.offsets, melody.pitches], program, font), RATE)


def melodies(data: Path, fonts: list[Path]) -> bool:
    sets, met = melody_sets(data), True
    print("F-measure (without step splitting):", {name: sum(map(len, each)) for name, each in sets.items()})
    for font in [None, *fonts]:
        for instrument in INSTRUMENTS:
            cells = []
            for wanted in sets.values():
                sounds = [render_melody(each, instrument=instrument, soundfont=font) for each in wanted]
                on, off = on_and_off(wanted, sounds)
                cells.append(f"{on:.3f} ({off:.3f})")
                met &= on >= TARGET
            print(font.stem if font else "default", instrument, *cells, sep=" | ", flush=True)
    print("Bach at 7 notes a second, with overlapping notes:")
    wanted = sets["Bach, 7 notes a second"][::2]
    for font in fonts:
        for instrument, program in INSTRUMENTS.items():
            sounds = [overlapping(each, program, font) for each in wanted]
            on, off = on_and_off(wanted, sounds)
            print(font.stem, instrument, f"{on:.3f} ({off:.3f})", sep=" | ", flush=True)
    return met


def praat_default(sound: Sound, tracks: Tracks) -> Tracks:
    """``tracks`` with the pitch that Praat's default settings give."""
    pitch = parselmouth.Sound(sound.samples[:, 0], sound.rate).to_pitch()
    f0_hz = pitch.selected_array["frequency"].take(
        np.rint((tracks.times - pitch.x1) / STEP).astype(int), mode="clip"
    )
    return Tracks(tracks.times, np.where(f0_hz > 0, f0_hz, np.nan), tracks.intensity_db)


def speech(files: list[Path]) -> None:
    split, whole, default, errors = [], [], [], []
    for path in files:
        sound = read_sound(path)
        tracks = tracks_of(sound)
        split.append(notes_from(tracks))
        whole.append(notes_from(tracks, split_steps=False))
        default.append(notes_from(praat_default(sound, tracks), split_steps=False))
        errors += [
            frames - pitch
            for frames, pitch in zip(note_contours(tracks, split[-1]), split[-1].pitches, strict=True)
        ]
    counts = [sum(map(len, notes)) for notes in (split, whole, default)]
    print(len(files), "speakers; notes, without steps, and with Praat's default pitch:", counts)
    for name, other in ("without steps", whole), ("with Praat's default pitch", default):
        print(f"  F against the notes {name}: {f_measure(other, split):.3f}", end=", ")
        print(f"onsets alone {f_measure(other, split, np.inf):.3f}")
    near = (frames := np.concatenate(errors))[np.abs(frames) <= 6]
    print(f"  median frames in a note: {np.median(list(map(len, errors))):g}")
    print(f"  their distance from it: {np.sqrt(np.mean(near**2)):.2f} semitones (RMS)")


def tuning(files: list[Path]) -> None:
    """Praat's default pitch of each output, against where the frames of the input should have gone."""
    misses: dict[float, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for path in files:
            (part,) = stretches(path)
            tracks, notes = part.tracks, part.notes
            for result in autotune(path, Path(folder, path.name), amount=[0.3, 0.6, 0.9]):
                after = praat_default(read_sound(result.file), tracks)
                for start, end, target in zip(
                    notes.onsets, notes.offsets, result.voices[0].targets, strict=True
                ):
                    before, found = (each.between(start, end).pitches for each in (tracks, after))
                    misses.setdefault(result.amount, []).extend(
                        found - before - result.amount * (target - before)
                    )
    for amount, values in misses.items():
        median, tail = 100 * np.nanpercentile(np.abs(values), [50, 90])
        print(f"autotune {amount:.0%}, median error {median:.0f} cents, 90th percentile {tail:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("fonts", type=Path, nargs="*")
    arguments = parser.parse_args()
    speakers = sorted((arguments.data / "librispeech").glob("*.flac"))[60:]
    speech(speakers)
    tuning(speakers[:20])
    sys.exit(0 if melodies(arguments.data, arguments.fonts) else 1)
