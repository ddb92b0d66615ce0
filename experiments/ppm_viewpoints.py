"""Choose the PPM model's default viewpoints: ``python -m experiments.ppm_viewpoints DATA``.

Forward selection by leave-one-out bits, on the tunes of ``western`` that have no published peer figures. The
chosen sets are then reported on the other tunes, and on solo Bach.
"""

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from synth.melody import Melody
from synth.melody.read import read_line
from synth.ppm import Events, PpmModel, PpmSettings, alphabets_of
from synth.ppm.copies import Copies
from synth.ppm.events import FEATURES
from synth.ppm.quantise import find_key, quantise
from synth.ppm.viewpoints import PARTS, parse_viewpoints

#: A viewpoint is added only if it saves this many bits a note.
WORTH_ADDING = 0.01


def western(data: Path) -> list[Melody]:
    notes = pd.read_csv(data / "western" / "melodies.csv.gz")
    return [Melody(t.onset, t.duration, t.pitch, str(name)) for name, t in notes.groupby("melody")]


def events(melodies: Sequence[Melody]) -> list[Events]:
    return [Events(quantise(melody), find_key(melody).key.tonic) for melody in melodies]


def bits(feature: str, viewpoints: Sequence[str], corpus: list[Events], tests: list[Events]) -> float:
    """The mean over ``tests`` of each one's bits a note, from its second note on."""
    settings = PpmSettings(feature, parse_viewpoints(viewpoints))
    model, copies = PpmModel(settings, alphabets_of(corpus + tests), corpus), Copies(corpus, settings.target)
    predictions = (model.predict(test, [corpus[i] for i in copies.of(test)]) for test in tests)
    return float(np.mean([prediction.surprisal[1:].mean() for prediction in predictions]))


def select(feature: str, parts: Sequence[str], tunes: list[Events]) -> list[str]:
    links = [(name,) for name in parts] + list(itertools.combinations(parts, 2))
    candidates = ["+".join(link) for link in links if FEATURES[feature] in {PARTS[n].attribute for n in link}]
    chosen: list[str] = []
    best = np.inf
    while scores := {c: bits(feature, [*chosen, c], tunes, tunes) for c in candidates if c not in chosen}:
        winner = min(scores, key=scores.__getitem__)
        if scores[winner] > best - WORTH_ADDING:
            break
        chosen, best = [*chosen, winner], scores[winner]
    print(f"{feature}: {','.join(chosen)}: {best:.3f} bits on the {len(tunes)} tunes that chose it")
    return chosen


def main(data: Path) -> None:
    melodies, peers = western(data), set(pd.read_csv(data / "western" / "peers.csv").melody)
    everything = events(melodies)
    choosing = [tune for tune, melody in zip(everything, melodies, strict=True) if melody.source not in peers]
    reporting = [tune for tune, melody in zip(everything, melodies, strict=True) if melody.source in peers]
    bach = events([read_line(path).melody for path in sorted((data / "diliberto").glob("*.mid"))])
    of_pitch = [name for name, part in PARTS.items() if part.attribute == FEATURES["pitch"]]
    keyless = [name for name in PARTS if name != "cpintfref"]
    for feature, parts in [
        ("pitch", ["cpitch"]),
        ("pitch", [name for name in of_pitch if name in keyless]),
        ("pitch", of_pitch),
        ("pitch", list(PARTS)),
        ("ioi", ["bioi"]),
        ("ioi", ["bioi", "bioi-ratio", "bioi-contour"]),
        ("duration", ["dur"]),
    ]:
        chosen = select(feature, parts, choosing)
        held_out = (bits(feature, chosen, everything, tests) for tests in (reporting, bach))
        print("    {:.3f} on the other tunes, {:.3f} on solo Bach".format(*held_out), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
