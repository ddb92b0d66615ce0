"""The labelled material for musicality, and the one place that says what is held out.

Features, classifier and settings are chosen on the fitting half. The held-out half is only reported.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from synth.audio.inputs import read_sound
from synth.audio.render import render_melody
from synth.audio.sound import Sound
from synth.features.line import Line, measure_line
from synth.features.phrases import TYPICAL, phrases_of
from synth.melody import Melody
from synth.melody.corpus import load_corpus, load_melody
from synth.melody.excerpts import excerpts
from synth.seeds import stream
from synth.transcription.notes import notes_from
from synth.transcription.tracks import LEVEL_DB, Tracks, track

#: No movement of these works is among Di Liberto's pieces, which make up the held-out bach-39.
FITTING_WORKS = ("bwv1003", "bwv1005", "bwv1007", "bwv1008", "bwv1009", "bwv1010")
EXCERPTS_PER_MOVEMENT = 3
INSTRUMENTS = ("violin", "clarinet")


@dataclass(frozen=True)
class Example:
    """One clip or melody of a ``collection``. ``group`` is its speaker or piece."""

    collection: str
    group: str
    musical: bool
    line: Line


def heard(sound: Sound) -> Line:
    """The features of a mono sound. The onset envelope is left out, since no shipped score uses it."""
    tracks = track(sound.samples[:, 0], sound.rate)
    return measure_line(phrases_of(notes_from(tracks), tracks))


def ravdess_clips(data: Path, held_out: bool) -> Iterator[tuple[str, bool, Path]]:
    """(actor, sung, file). Actors 3, 4, 7, 8, 11, 12, 15 and 16 are held out: four men and four women."""
    for clip in pd.read_csv(data / "ravdess" / "labels.csv").itertuples():
        if (clip.speaker % 4 in (0, 3)) == held_out:
            yield f"actor {clip.speaker}", clip.label == "song", data / "ravdess" / clip.file


def ravdess(data: Path, held_out: bool) -> Iterator[Example]:
    """Each clip as ``synth score`` takes it, and in windows of one length, since sung clips are longer."""
    for actor, sung, path in ravdess_clips(data, held_out):
        sound = read_sound(path)
        yield Example("ravdess", actor, sung, heard(sound))
        size = round(TYPICAL * sound.rate)
        spare = len(sound.samples) - size
        starts = {"start": spare // 8, "middle": spare // 2, "end": spare * 7 // 8}
        for place, start in starts.items():
            window = Sound(sound.samples[start : start + size], sound.rate)
            yield Example(f"ravdess, 1.3 s at the {place}", actor, sung, heard(window))


def librispeech(data: Path, held_out: bool) -> Iterator[Example]:
    """Every second speaker, in the order of the file names, is held out."""
    for path in sorted((data / "librispeech").glob("*.flac"))[held_out::2]:
        yield Example("librispeech", f"reader {path.stem}", False, heard(read_sound(path)))


def ozaki(data: Path, held_out: bool) -> Iterator[Example]:
    """Song and description, from the f0 and the human-marked onsets. Even performers are held out."""
    f0, onsets = (
        pd.read_csv(data / "ozaki" / f"{name}.csv.gz").groupby("recording") for name in ("f0", "onsets")
    )
    for row in pd.read_csv(data / "ozaki" / "recordings.csv").itertuples():
        if row.kind in ("song", "description") and (row.performer % 2 == 0) == held_out:
            times, hz = f0.get_group(row.recording)[["time_s", "f0_hz"]].to_numpy().T
            tracks = Tracks(times, np.where(hz > 0, hz, np.nan), np.full(len(hz), LEVEL_DB))
            notes = notes_from(tracks, onsets=onsets.get_group(row.recording)["onset_s"], split_steps=False)
            line = measure_line(phrases_of(notes, tracks))
            yield Example("ozaki", f"performer {row.performer}", row.kind == "song", line)


def bach(data: Path, held_out: bool) -> list[tuple[str, Melody]]:
    """(piece, excerpt of 57 notes at 7 a second). The cello's lines are raised into the violin's range."""
    if held_out:
        files = sorted((data / "bach-39").glob("*.txt"))
        return [(f"piece {index // 4}", load_melody(path)) for index, path in enumerate(files)]
    return [
        (piece, Melody.isochronous(cut.pitches + max(55 - cut.pitches.min(), 0), source=cut.source))
        for piece, cut in timed_bach(data, held_out)
    ]


def timed_bach(data: Path, held_out: bool) -> list[tuple[str, Melody]]:
    """(movement, excerpt of its top line in its own rhythm)."""
    return [
        (path.stem, cut)
        for path in sorted((data / "bach-solo").glob("*.mid"))
        if path.name.startswith(FITTING_WORKS) != held_out
        for cut in excerpts(load_melody(path))[:EXCERPTS_PER_MOVEMENT]
    ]


def varied(melodies: list[tuple[str, Melody]]) -> list[tuple[str, Melody]]:
    """The same pitches at 2 to 10 notes a second, each melody with its own touch from staccato to legato."""
    random = stream(0, "varied")
    even = [(piece, Melody.isochronous(each.pitches, random.uniform(2, 10))) for piece, each in melodies]
    return [(piece, replace(each, durations=each.durations * random.uniform(0.5, 1))) for piece, each in even]


def chorales(held_out: bool) -> list[tuple[str, Melody]]:
    """The even-numbered chorales are held out."""
    return [(melody.source, melody) for melody in load_corpus("chorales").melodies[held_out::2]]


def against_shuffles(
    collection: str, melodies: list[tuple[str, Melody]], instrument: str | None = None, shuffles: int = 1
) -> Iterator[Example]:
    """Each melody, and its pitches in random order over the same rhythm: notated, or played."""
    for index, (piece, melody) in enumerate(melodies):
        random = stream(0, piece, index)
        for turn in range(shuffles + 1):
            version = replace(melody, pitches=random.permutation(melody.pitches)) if turn else melody
            sound = render_melody(version, instrument=instrument) if instrument else None
            line = heard(sound) if sound else measure_line(phrases_of(version))
            yield Example(collection, piece, not turn, line)


def leaps(held_out: bool) -> Iterator[Example]:
    """Zigzags and random lines over 18 to 60 semitones, where the machine would otherwise be undecided."""
    random = stream(0, "leaps", held_out)
    for index in range(30):
        shape = random.random(20) if index % 2 else np.arange(20) % 2
        pitches = np.rint(40 + shape * random.integers(18, 61) + random.normal(0, index % 3, 20))
        melody = Melody.isochronous(pitches, random.uniform(2, 10))
        yield Example("leaps", f"leaps {index}", False, measure_line(phrases_of(melody)))


def examples(data: Path, held_out: bool) -> Iterator[Example]:
    """One half of the material."""
    yield from ravdess(data, held_out)
    yield from librispeech(data, held_out)
    yield from ozaki(data, held_out)
    even = bach(data, held_out)
    shuffles = 5 if held_out else 1
    yield from against_shuffles("bach", even, shuffles=shuffles)
    for instrument in INSTRUMENTS:
        yield from against_shuffles(f"bach, {instrument}", even, instrument)
    yield from against_shuffles("bach, varied", varied(even), shuffles=shuffles)
    yield from against_shuffles("bach, varied, violin", varied(even)[::2], "violin")
    yield from against_shuffles("bach, own rhythm", timed_bach(data, held_out), shuffles=shuffles)
    yield from against_shuffles("chorales", chorales(held_out), shuffles=shuffles)
    yield from against_shuffles("chorales, violin", chorales(held_out)[::2], "violin")
    yield from leaps(held_out)
