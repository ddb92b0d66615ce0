"""The labelled material for musicality, and the one place that says which tunes are held out.

Features, classifier and settings are chosen on the fitting part. The held-out part is only reported, but
its actors join the shipped fit, since there are so few. Their figures come from fits without them.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from experiments.degradations import ROOMS
from experiments.scores.unmusical import KINDS
from experiments.scores.voices import FITTING_ROOMS, actors, cached, heard, measured, readers, recorded
from experiments.tonal.corpus import load_corpus, overlapping, read_table
from synth.audio.render import render_melody
from synth.features.line import Line, measure_line
from synth.features.phrases import TYPICAL, phrases_of
from synth.features.table import FEATURES
from synth.melody import Melody
from synth.melody.corpus import load_melody
from synth.melody.excerpts import excerpts
from synth.seeds import stream
from synth.transcription.hearing import Hearing
from synth.transcription.notes import notes_from
from synth.transcription.tracks import LEVEL_DB, Tracks

#: No movement of these works is among Di Liberto's pieces, which make up bach-39.
FITTING_WORKS = ("bwv1003", "bwv1005", "bwv1007", "bwv1008", "bwv1009", "bwv1010")
DANCES = ("oneills1850", "airdsAirs", "ryansMammoth", "miscFolk")
INSTRUMENTS = ("violin", "clarinet")
TUNES_A_STYLE, PLAYED_A_STYLE = 120, 24
WANTED = [feature.name for feature in FEATURES if feature.group in ("tune", "delivery")]

#: The piece, and its melody.
Tune = tuple[str, Melody]


@dataclass(frozen=True)
class Example:
    """One clip or melody of a ``collection``. ``group`` is its speaker or piece.

    ``kind`` is ``song``, ``tune``, ``speech`` or one of the unmusical ``KINDS``.
    """

    collection: str
    group: str
    kind: str
    line: Line

    @property
    def musical(self) -> bool:
        """Whether it should score high."""
        return self.kind in ("song", "tune")


def ravdess(data: Path, held_out: bool) -> Iterator[Example]:
    """Each clip whole, in rooms, and in windows of one length, since sung clips are longer."""
    for actor, sung, path in actors(data, held_out):
        spare = soundfile.info(path).duration - TYPICAL
        starts = {"start": spare / 8, "middle": spare / 2, "end": spare * 7 / 8}
        versions = {"ravdess": recorded(path)}
        versions |= {f"ravdess, {room}": recorded(path, room) for room in ROOMS if room != "hum, 60 Hz"}
        for place, start in starts.items():
            versions[f"ravdess, 1.3 s at the {place}"] = recorded(path, None, max(start, 0), TYPICAL)
        for collection, hearing in versions.items():
            yield Example(collection, actor, "song" if sung else "speech", measured(hearing, WANTED))


def read_and_sung(data: Path, held_out: bool) -> Iterator[Example]:
    """LibriSpeech against sight-singing, of which every third recording is held out: 8 s, and excerpts."""
    singers = sorted((data / "ssvd").glob("*.opus"))
    clips = [("speech", path, None) for path in readers(data, held_out)]
    clips += [("song", path, 8) for index, path in enumerate(singers) if (index % 3 == 0) == held_out]
    for kind, path, seconds in clips:
        for length, span in (("8 s", (0, seconds)), ("1.5 s", (1, 1.5))):
            for room in (None, *FITTING_ROOMS):
                collection = f"ssvd and librispeech, {length}, {room or 'clean'}"
                yield Example(collection, path.stem, kind, measured(recorded(path, room, *span), WANTED))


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
            line = measure_line(phrases_of(notes, tracks), wanted=WANTED)
            yield Example(
                "ozaki", f"performer {row.performer}", "song" if row.kind == "song" else "speech", line
            )


@cached
def tunes(data: Path, corpus: Path, held_out: bool) -> dict[str, list[Tune]]:
    """Tunes that the tonal model was not trained on, by style. No held-out tune overlaps a fitted one."""
    unseen = [tune for tune in load_corpus(corpus) if tune.split == "validation" and tune.part == 0]
    western = read_table(data / "western" / "melodies.csv.gz", "melody")
    styles = {
        "chorales": [(name, each) for name, each in western.items() if name.startswith("chor")],
        "folk songs": [(name, each) for name, each in western.items() if not name.startswith("chor")]
        + [(tune.piece, tune.melody) for tune in unseen if tune.collection == "essenFolksong"],
        "fiddle tunes": [(tune.piece, tune.melody) for tune in unseen if tune.collection in DANCES],
    }
    parts = {style: _part(all_tunes, held_out) for style, all_tunes in styles.items()}
    parts["solo Bach"] = [
        (path.stem, cut)
        for path in sorted((data / "bach-solo").glob("*.mid"))
        if path.name.startswith(FITTING_WORKS) != held_out
        for cut in excerpts(load_melody(path))[:4]
    ]
    return {
        style: [part[index] for index in stream(0, style).permutation(len(part))]
        for style, part in parts.items()
    }


def _part(all_tunes: list[Tune], held_out: bool) -> list[Tune]:
    """A third is held out."""
    fitting = [tune for tune in all_tunes if zlib.crc32(tune[0].encode()) % 3]
    if not held_out:
        return fitting
    known = overlapping([melody for _, melody in all_tunes], [melody for _, melody in fitting])
    return [tune for tune, is_known in zip(all_tunes, known, strict=True) if not is_known]


def performed(melody: Melody, rng: np.random.Generator, fewest: int, most: int) -> Melody:
    """Its opening notes at 2 to 8 a second, in their own rhythm or, one time in three, evenly."""
    opening = melody[: round(np.exp(rng.uniform(np.log(fewest), np.log(most))))].from_zero()
    rate = rng.uniform(2, 8)
    if rng.random() < 1 / 3:
        return Melody.isochronous(opening.pitches, rate)
    stretch = len(opening) / opening.offsets[-1] / rate
    return Melody(opening.onsets * stretch, opening.durations * stretch, opening.pitches)


def notated(styles: dict[str, list[Tune]], fewest: int) -> Iterator[Example]:
    """Openings of tunes, each against every unmusical kind in the same rhythm."""
    for style, chosen in styles.items():
        for index, (piece, melody) in enumerate(chosen[: 3 * TUNES_A_STYLE]):
            rng = stream(0, piece, index)
            opening = performed(melody, rng, fewest, 96)
            versions = [("tune", opening), ("tune", performed(melody, rng, fewest, 96))]
            if index < TUNES_A_STYLE:
                versions += [
                    (kind, replace(opening, pitches=make(opening.pitches, rng)))
                    for kind, make in KINDS.items()
                ]
            for kind, version in versions:
                yield Example(style, piece, kind, measure_line(phrases_of(version), wanted=WANTED))


@cached
def rendered(onsets: np.ndarray, durations: np.ndarray, pitches: np.ndarray, instrument: str) -> Hearing:
    """The notes, played and transcribed."""
    return heard(render_melody(Melody(onsets, durations, pitches), instrument=instrument, sample_rate=16000))


def played(styles: dict[str, list[Tune]]) -> Iterator[Example]:
    """Up to 12 s of tunes on instruments, each against two unmusical kinds."""
    for chosen in styles.values():
        for index, (piece, melody) in enumerate(chosen[:PLAYED_A_STYLE]):
            rng = stream(0, piece, index, "played")
            opening = performed(melody, rng, 20, 60)
            opening = opening[: np.searchsorted(opening.offsets, 12)]
            for kind in ("tune", *rng.choice(list(KINDS), 2, replace=False).tolist()):
                pitches = opening.pitches if kind == "tune" else KINDS[kind](opening.pitches, rng)
                pitches = np.minimum(pitches + max(55 - pitches.min(), 0), 96)
                hearing = rendered(opening.onsets, opening.durations, pitches, INSTRUMENTS[index % 2])
                yield Example("played", piece, kind, measured(hearing, WANTED))


def examples(data: Path, corpus: Path, held_out: bool) -> list[Example]:
    """One part of the material. Openings have at least 10 notes for the fit, and 32 for the test."""
    styles = tunes(data, corpus, held_out)
    voices = [*ravdess(data, held_out), *read_and_sung(data, held_out), *ozaki(data, held_out)]
    return [*voices, *notated(styles, 32 if held_out else 10), *played(styles)]
