"""The tonal model's music: python -m experiments.tonal.corpus DATA CORPUS.pkl

Every part of every score in music21's corpus is a tune. One that overlaps a test melody in DATA is marked
``excluded``; the rest are ``train`` or ``validation``, and no validation tune overlaps a trained one.
"""

import pickle
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from synth.errors import SynthError
from synth.melody import Melody, abc
from synth.melody.inputs import READERS
from synth.melody.parts import Part, top_line

#: Exercises, demonstrations of notation, and the two atonal composers.
SKIPPED = {"demos", "theoryExercises", "schoenberg", "webern"}
#: Files that say this are not used: all of Palestrina, and three chorales.
RESERVED = b"Rights to all derivative electronic formats reserved"
FEWEST_NOTES = 12
#: Two tunes overlap if either has this share of its runs of ``RUN`` intervals in the other.
RUN, OVERLAP = 10, 0.25
#: One piece in this many is for validation.
VALIDATION_EVERY = 16


@dataclass(frozen=True)
class Tune:
    """``collection`` is music21's folder, ``piece`` the score, and ``part`` counts from 0 at the top."""

    melody: Melody
    collection: str
    piece: str
    part: int
    split: str


def load_corpus(path: Path | str) -> list[Tune]:
    """The tunes that this script saved."""
    return [Tune(**fields) for fields in pickle.loads(Path(path).read_bytes())]


def read_table(path: Path, name: str) -> dict[str, Melody]:
    """The melodies of a table with a row a note, by their column ``name``."""
    return {
        str(key): Melody(notes.onset.to_numpy(), notes.duration.to_numpy(), notes.pitch.to_numpy(), str(key))
        for key, notes in pd.read_csv(path).groupby(name, sort=False)
    }


def scores(path: Path) -> Iterator[tuple[str, list[Part]]]:
    """The parts of each score in a file that can be read, after its name within the file."""
    if path.suffix == ".abc":
        readers = [(f"#tune={tune.number}", abc.read_parts, tune) for tune in abc.split_tunes(path)]
    else:
        readers = [("", import_module(f"synth.melody.{READERS[path.suffix]}").read_parts, path)]
    for name, read, source in readers:
        try:
            yield name, read(source)
        except SynthError as error:
            print(f"left out {error}")


def extract() -> Iterator[dict]:
    """Each distinct line of music21's corpus."""
    root = Path(find_spec("music21").origin).parent / "corpus"
    seen = set()
    for path in sorted(root.rglob("*")):
        collection = path.relative_to(root).parts[0]
        if path.suffix not in (".abc", ".krn", ".mxl", ".xml", ".musicxml") or collection in SKIPPED:
            continue
        if RESERVED in path.read_bytes():
            continue
        for name, parts in scores(path):
            source = f"{path.relative_to(root).as_posix()}{name}"
            lines = [top_line([part], source) for part in parts if part.notes]
            lines.sort(key=lambda line: -line.pitches.mean())
            for part, melody in enumerate(lines):
                intervals = np.diff(melody.pitches).tobytes()
                if len(melody) >= FEWEST_NOTES and intervals not in seen:
                    seen.add(intervals)
                    piece = source.replace(path.suffix, "")
                    yield {"melody": melody, "collection": collection, "piece": piece, "part": part}


def runs(melody: Melody) -> set[bytes]:
    """Its runs of ``RUN`` intervals."""
    intervals = np.rint(np.diff(melody.pitches)).astype(np.int8).tobytes()
    return {intervals[start : start + RUN] for start in range(len(intervals) - RUN + 1)}


def overlapping(melodies: list[Melody], others: Iterable[Melody]) -> list[bool]:
    """Whether each melody has ``OVERLAP`` of its runs among the others, or holds as much of one of them."""
    others = [runs(other) for other in others]
    holders: dict[bytes, list[int]] = {}
    for number, other in enumerate(others):
        for run in other:
            holders.setdefault(run, []).append(number)
    found = []
    for own in map(runs, melodies):
        shared = own & holders.keys()
        counts = Counter(number for run in shared for number in holders[run])
        holds_one = any(count >= OVERLAP * len(others[number]) for number, count in counts.items())
        found.append(holds_one or len(shared) >= OVERLAP * len(own))
    return found


def split(tunes: list[dict], data: Path) -> list[str]:
    """The split of each tune."""
    tests = [
        *read_table(data / "western/melodies.csv.gz", "melody").values(),
        *read_table(data / "expectancy/manzara.csv", "melody").values(),
        *read_table(data / "expectancy/contexts.csv", "context").values(),
    ]
    melodies = np.array([None, *(tune["melody"] for tune in tunes)], dtype=object)[1:]
    drawn = np.array([zlib.crc32(tune["piece"].encode()) % VALIDATION_EVERY == 0 for tune in tunes])
    excluded = np.array(overlapping(melodies, tests))
    known = np.ones(len(tunes), dtype=bool)
    known[drawn] = overlapping(melodies[drawn], melodies[~drawn & ~excluded])
    return np.where(excluded, "excluded", np.where(known, "train", "validation")).tolist()


def main(data: Path, out: Path) -> None:
    tunes = list(extract())
    tunes = [tune | {"split": name} for tune, name in zip(tunes, split(tunes, data), strict=True)]
    out.write_bytes(pickle.dumps(tunes))
    table = pd.DataFrame(tunes).assign(notes=[len(tune["melody"]) for tune in tunes])
    print(
        table.pivot_table(
            "notes", "collection", "split", ["count", "sum"], fill_value=0, margins=True
        ).to_string()
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
