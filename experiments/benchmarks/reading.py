"""Reading tables, melodies and corpora."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import music21
import numpy as np
import pandas as pd
import pretty_midi

from experiments.benchmarks.harness import Case, command
from synth import list_corpora, show_corpus
from synth.melody import Melody
from synth.melody.corpus import load_corpus, load_melody
from synth.melody.midi import midi_bytes
from synth.tables import read_table


def _series(path: Path) -> object:
    return read_table(path).series()


def _pretty_midi(folder: Path) -> object:
    return [pretty_midi.PrettyMIDI(str(path)) for path in folder.glob("*.mid")]


def _tables(work: Path, rng: np.random.Generator) -> Iterator[Case]:
    for rows in (100_000, 1_000_000):
        frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(6), columns=["a", "b"])
        frame.loc[::100, "a"] = np.nan
        for style, missing in ("NaN", "NaN"), ("empty cells", ""):
            path = work / f"table-{rows}-{style}.csv"
            frame.to_csv(path, index=False, na_rep=missing)
            job, peer = partial(_series, path), partial(pd.read_csv, path)
            yield Case(
                f"read_table(), {rows:,} rows with {style}", job, peer, "pandas", count=rows, unit="rows"
            )


def _folders(work: Path, rng: np.random.Generator) -> Iterator[Case]:
    for files in (40, 400):
        folder = work / f"midi-{files}"
        folder.mkdir(exist_ok=True)
        for n in range(files):
            (folder / f"{n}.mid").write_bytes(midi_bytes(Melody.isochronous(rng.integers(55, 90, 500))))
        job, peer = partial(load_corpus, folder), partial(_pretty_midi, folder)
        yield Case(f"load_corpus(), {files} MIDI files", job, peer, "pretty_midi", count=files, unit="files")
        yield Case(f"show_corpus(), {files} MIDI files", partial(show_corpus, folder))
        yield Case(f"synth corpus show, {files} MIDI files", command("corpus", "show", folder))


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    """The readers against pandas, pretty_midi and music21."""
    rng = np.random.default_rng(0)
    yield Case("synth corpus list", command("corpus", "list"))
    yield Case("list_corpora()", list_corpora)
    yield Case("load_corpus(), chorales", load_corpus)
    yield from _tables(work, rng)
    yield from _folders(work, rng)
    for name in ("bach/bwv66.6.mxl", "chopin/mazurka06-2.krn", "ryansMammoth/AcaciaReel.abc"):
        path = music21.corpus.getWork(name)
        peer = partial(music21.converter.parse, path, forceSource=True)
        yield Case(f"load_melody(), {path.suffix}", partial(load_melody, path), peer, "music21")
    if data:
        folder = data / "bach-solo"
        yield Case(
            "load_corpus(), bach-solo",
            partial(load_corpus, folder),
            partial(_pretty_midi, folder),
            "pretty_midi",
        )
