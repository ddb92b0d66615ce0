"""The figures of docs/transcription.md for singing, rooms, styles and limits.

    python experiments/transcription_rooms.py DATA singing|rooms|limits [--folds WORK]

DATA holds ssvd/, librispeech/ and ravdess/. Rooms and limits use the speakers that no network heard.
With --folds, the folder of train_transcription.py, each recording of ssvd/ gets the note network that was
trained without it.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import cycle, pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import soxr
import transcription_material as material
from degradations import ROOMS, mixed, reverberation
from scipy.stats import spearmanr
from transcription_accuracy import f_measure
from transcription_material import FOLDS, RATE

import synth
from synth.arrays import Floats
from synth.audio.render import render_melody
from synth.audio.sound import NamedSound
from synth.features.line import measure_line
from synth.features.phrases import phrases_of
from synth.features.table import NAMES
from synth.melody import Melody
from synth.melody.corpus import load_corpus
from synth.pitches import midi_to_hz
from synth.transcription import network
from synth.transcription.parameters import AUTOMATIC, PLAIN, TranscriptionSettings
from synth.transcription.stretches import Stretch, stretches


def heard(samples: Floats, settings: TranscriptionSettings = AUTOMATIC) -> Stretch:
    return next(stretches(NamedSound(samples, RATE, "clip"), 0, settings))


@contextmanager
def note_network(path: Path) -> Iterator[None]:
    shipped, weights = network.weights_of, {key: value.astype("f") for key, value in np.load(path).items()}
    with patch.object(network, "weights_of", lambda name: weights if name == "notes" else shipped(name)):
        yield


def remeasured(clip: material.Clip, notes: Melody) -> Melody:
    """Each annotated note at the pitch, within two semitones, whose first four harmonics are strongest.

    This takes one spectrum of the whole note, and so owes nothing to the tracker.
    """
    pitches = []
    for onset, offset, pitch in clip.notes:
        samples = clip.samples[round(onset * RATE) : round(offset * RATE)]
        spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), 2**16))
        tried = pitch + np.linspace(-2, 2, 201)
        bins = np.rint(midi_to_hz(tried)[:, None] * np.arange(1, 5) * 2**16 / RATE).astype(int)
        pitches.append(tried[spectrum.take(bins, mode="clip").sum(axis=1).argmax()])
    return replace(notes, pitches=np.array(pitches))


def singing(data: Path, folds: Path | None) -> None:
    clips, rng = material.sight_singing(data), np.random.default_rng(1)
    wanted = [
        Melody(clip.notes[:, 0], clip.notes[:, 1] - clip.notes[:, 0], clip.notes[:, 2]) for clip in clips
    ]
    measured = list(map(remeasured, clips, wanted))
    given, true = (np.concatenate([notes.pitches for notes in each]) for each in (wanted, measured))
    print(
        f"Annotations lie {np.median(midi_to_hz(given) - midi_to_hz(true)):.1f} Hz above the spectrum;",
        end=" ",
    )
    print(f"{np.mean(np.abs(given - true) <= 0.5):.1%} are within 50 cents of it")
    for room in "clean", "hum, 50 Hz", "white noise", "reverberation":
        results = []
        for index, clip in enumerate(clips):
            samples = ROOMS[room](clip.samples, RATE, rng) if room in ROOMS else clip.samples
            with note_network(folds / f"notes{index % FOLDS}.npz") if folds else nullcontext():
                results += synth.transcribe((samples, RATE))
        found = [result.melody for result in results]
        print(
            f"{room}: F {f_measure(wanted, found):.3f}, onsets alone {f_measure(wanted, found, np.inf):.3f},",
            f"with remeasured pitches {f_measure(measured, found):.3f},",
            f"unheard by the room network {f_measure(wanted[1::2], found[1::2]):.3f};",
            f"{sum(map(len, found))} notes for {sum(map(len, wanted))};",
            dict(Counter(result.style for result in results)),
            dict(Counter(limit for result in results for limit in result.limits)),
            f"restored {sum(result.restored for result in results)}",
            flush=True,
        )


def features(parts: list[Stretch]) -> Floats:
    lines = (measure_line(phrases_of(part.notes, part.tracks, part.sound)) for part in parts)
    return np.array([list(line.summary().values()) for line in lines])


def rooms(data: Path) -> None:
    """Notes against those of the clean clip, then each feature's rank correlation with its clean value."""
    acted = material.acted(data, test=True)
    sets = {
        "read speech": material.read_speech(data, test=True),
        "acted speech": [clip for clip in acted if clip.style == "speech"],
        "acted song": [clip for clip in acted if clip.style == "singing"],
    }
    for name, clips in sets.items():
        clean, plain = ([heard(clip.samples, settings) for clip in clips] for settings in (AUTOMATIC, PLAIN))
        values, correlations = features(clean), {}
        print(
            name,
            dict(Counter(part.style for part in clean)),
            "restored",
            sum(part.restored for part in clean),
        )
        print("  clean, against --no-clean --style speech:", agreement(plain, clean))
        for room, degrade in ROOMS.items():
            rng = np.random.default_rng(1)
            sounds = [degrade(clip.samples, RATE, rng) for clip in clips]
            parts = [heard(samples) for samples in sounds]
            changed = sum(part.style != other.style for part, other in zip(parts, clean, strict=True))
            print(f"  {room}: {agreement(clean, parts)}; another style {changed}", end="; ")
            print("as it is:", agreement(plain, [heard(samples, PLAIN) for samples in sounds]), flush=True)
            pairs = zip(values.T, features(parts).T, strict=True)
            correlations[room] = [spearmanr(*pair, nan_policy="omit").statistic for pair in pairs]
        print(pd.DataFrame(correlations, index=NAMES).round(2).to_csv())


def agreement(clean: list[Stretch], parts: list[Stretch]) -> str:
    wanted, found = ([part.notes for part in each] for each in (clean, parts))
    more = sum(map(len, found)) / sum(map(len, wanted)) - 1
    return (
        f"notes {more:+.1%}, F {f_measure(wanted, found):.2f} ({f_measure(wanted, found, np.inf):.2f} onsets)"
    )


def chorales(count: int) -> Iterator[Floats]:
    """The first 8 s of Bach's chorales in four parts, from music21, each on one of the programs."""
    from music21 import corpus

    for score, program in zip(corpus.chorales.Iterator(1, count), cycle(material.PROGRAMS)):
        notes = [note for note in score.flatten().getElementsByClass("Note") if note.offset < 12]
        rows = [(note.offset, note.offset + note.quarterLength, note.pitch.midi) for note in notes]
        yield material.played(
            np.array([row for row in rows if row[1] > row[0]], float) * [0.7, 0.7, 1], program
        )


def limit_sets(data: Path) -> dict[str, list[Floats]]:
    rng = np.random.default_rng(1)
    speech = [clip.samples for clip in material.read_speech(data, test=True)]
    acted = [clip.samples for clip in material.acted(data, test=True)]
    sung = [clip.samples[: 12 * RATE] for clip in material.sight_singing(data)[1::2]]
    tunes = [melody[:16].from_zero() for melody in load_corpus("chorales").melodies[:20]]
    tunes += [Melody.isochronous(melody.pitches) for melody in tunes]
    sounds = (
        render_melody(tune, instrument=name) for tune, name in zip(tunes, cycle(["violin", "clarinet"]))
    )
    sets = {
        "read speech": speech,
        "acted speech and song": acted,
        "sight-singing": sung,
        "renderings": [soxr.resample(sound.samples[:, 0], sound.rate, RATE) for sound in sounds],
        "chorales in four parts": list(chorales(20)),
        "two singers": [mixed(one, other, 0) for one, other in pairwise(sung)],
    }
    for down_db in 0, 6, 12:
        sets[f"second talker {down_db} dB down"] = [
            mixed(one, other, down_db) for one, other in pairwise(speech)
        ]
    for seconds in 0.6, 1.5, 2.5:
        room = partial(reverberation, rate=RATE, rng=rng, seconds=seconds, direct_db=-5)
        sets[f"reverberation of {seconds} s"] = list(map(room, speech[:20] + sung[:20]))
    sets["white noise"] = [ROOMS["white noise"](samples, RATE, rng) for samples in speech[:20] + sung[:20]]
    return sets


def limits(data: Path) -> None:
    for name, sounds in limit_sets(data).items():
        parts = list(map(heard, sounds))
        print(
            f"{name}: {sum(bool(part.limits) for part in parts)} of {len(parts)}",
            dict(Counter(limit for part in parts for limit in part.limits)),
            dict(Counter(part.style for part in parts)),
            f"restored {sum(part.restored for part in parts)}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["singing", "rooms", "limits"])
    parser.add_argument("--folds", type=Path)
    arguments = parser.parse_args()
    parts = {"singing": partial(singing, folds=arguments.folds), "rooms": rooms, "limits": limits}
    parts[arguments.part](arguments.data)
