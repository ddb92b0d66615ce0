"""Compile the default corpus from music21's Bach chorales: python experiments/compile_chorales.py

It takes the first 39 soprano lines, in Riemenschneider's order, that have 50 to 64 notes and are not
another setting of a tune already taken.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice

import numpy as np
from music21.corpus import chorales, getWork

from synth.errors import SynthError
from synth.files import shipped
from synth.jsonio import write_json
from synth.melody import Melody
from synth.melody.corpus import load_melody
from synth.melody.named import definitions
from synth.tables import write_csv

NOTES = range(50, 65)

#: Settings of one tune share more than this of their intervals, in order.
SAME_TUNE = 0.7


def sopranos() -> Iterator[tuple[str, Melody]]:
    """The BWV number and soprano line of each chorale that has a fitting length and a new tune."""
    taken: list[list[float]] = []
    for name in chorales.Iterator(numberingSystem="riemenschneider", returnType="filename"):
        found = getWork(name, fileExtensions=("mxl", "xml"))
        path = min(found, key=lambda path: len(path.name)) if isinstance(found, list) else found
        try:
            melody = load_melody(path, part="soprano")
        except SynthError as error:
            print(f"left out {error}")
            continue
        steps = [step for step in np.diff(melody.pitches).tolist() if step]
        if len(melody) in NOTES and all(
            SequenceMatcher(None, steps, old).ratio() < SAME_TUNE for old in taken
        ):
            taken.append(steps)
            yield path.stem.removeprefix("bwv"), melody.from_zero()


def main() -> None:
    """Write the table of notes, and each melody's metre and tempo."""
    corpus = definitions()["chorales"]
    chosen = list(islice(sopranos(), corpus.size))
    rows = [
        (number, f"{onset:.6g}", f"{duration:.6g}", int(pitch), bwv)
        for number, (bwv, melody) in enumerate(chosen, 1)
        for onset, duration, pitch in zip(melody.onsets, melody.durations, melody.pitches, strict=True)
    ]
    header = ["melody", "onset", "duration", "pitch", "bwv"]
    print(write_csv(shipped("corpora", corpus.table), header, rows, force=True))
    # Bach's signatures are often modal, so the key is left to be found from the notes.
    signatures = [melody.signature() | {"key": None} for _, melody in chosen]
    print(write_json(shipped("corpora", corpus.table).with_suffix(".json"), signatures, force=True))


if __name__ == "__main__":
    main()
