"""Report the shipped scores on what they were not fitted on. Nothing here feeds back into a choice.

python -m experiments.scores.evaluate DATA
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from sklearn.metrics import roc_auc_score

from experiments.scores.fit_musicality import scored, separation
from experiments.scores.material import INSTRUMENTS, examples
from synth.audio.inputs import read_sound, write_sound
from synth.features.line import measure_line
from synth.features.phrases import phrases_of
from synth.learn.models import shipped_model
from synth.scoring.results import TASKS, curve
from synth.scoring.score import score
from synth.seeds import stream
from synth.transcription.channels import channels_of
from synth.transcription.stretches import stretches

RESAMPLES = 500


def interval(part: pd.DataFrame) -> str:
    """The middle 95% of the AUC over resamples of whole speakers or pieces."""
    groups = list(part.groupby("group").indices.values())
    labels, scores = part.musical.to_numpy(), part.score.to_numpy()
    draws = stream(0, "interval").integers(len(groups), size=(RESAMPLES, len(groups)))
    rows = (np.concatenate([groups[index] for index in draw]) for draw in draws)
    low, high = np.percentile([roc_auc_score(labels[each], scores[each]) for each in rows], [2.5, 97.5])
    return f"{low:.3f} to {high:.3f}"


def musicality(data: Path) -> None:
    """The AUCs, and how far an instrument moves a melody's score from that of its notation."""
    scores = scored(list(examples(data, held_out=True)), shipped_model("musicality"))
    print(separation(scores).to_string())
    parts = dict(iter(scores.groupby("collection")))
    for name in ("ravdess", "ozaki", "bach"):
        print(f"{name}: 95% interval {interval(parts[name])}")
    notated, violin, clarinet = (
        parts[name].query("musical").score.to_numpy()
        for name in ["bach", *(f"bach, {instrument}" for instrument in INSTRUMENTS)]
    )
    pairs = {"violin - MIDI": violin - notated, "clarinet - MIDI": clarinet - notated}
    for name, differences in (pairs | {"violin - clarinet": violin - clarinet}).items():
        print(f"|{name}|: mean {np.abs(differences).mean():.3f}, largest {np.abs(differences).max():.3f}")


def illusion(data: Path) -> None:
    """The five clips, with what drove each."""
    for result in score(data / "illusion", jobs=1):
        drivers = ", ".join(f"{name} {share:+.2f}" for name, share in result.drivers["illusion"].items())
        notes, length = (result.features[name] for name in ("num_jumps", "length"))
        print(f"{Path(result.source).name}: {result.illusion:.3f} ({notes} jumps, {length} s); {drivers}")


def deutsch(data: Path, work: Path) -> None:
    """Deutsch's phrase against read speech of its own length, and cut as longer input is."""
    path = data / "illusion" / "deutsch.wav"
    (whole,) = score(path)
    for reader in sorted((data / "librispeech").glob("*.flac")):
        sound = read_sound(reader, start_s=1, duration_s=whole.features["length"])
        write_sound(work / reader.name, sound)
    others = np.array([result.illusion for result in score(work, jobs=1) if result.illusion is not None])
    print(f"The phrase beats {np.mean(others < whole.illusion):.0%} of {len(others)} excerpts of that length")
    print(f"Their median is {np.median(others):.3f}")
    (part,) = stretches(path, channels_of(path)[0].index)
    cut = measure_line(phrases_of(part.notes, part.tracks, entire=False))
    print("Cut:", cut.spans.round(2).tolist(), curve(cut, shipped_model("illusion")).round(3))


def invariance(data: Path, work: Path) -> None:
    """How the scores of the held-out readers change with level, sample rate and length."""
    files = sorted((data / "librispeech").glob("*.flac"))[1::2]
    speech = [read_sound(path).samples[:, 0] for path in files if soundfile.info(path).duration > 7]
    versions = {
        "as recorded": (lambda samples: samples, 16000),
        "40 dB quieter": (lambda samples: samples / 100, 16000),
        "44.1 kHz": (lambda samples: soxr.resample(samples, 16000, 44100), 44100),
        "8 kHz": (lambda samples: soxr.resample(samples, 16000, 8000), 8000),
        "first 5 s": (lambda samples: samples[:80000], 16000),
        "four times over": (lambda samples: np.tile(samples, 4), 16000),
    }
    print(f"{len(speech)} readers")
    first = None
    for name, (change, rate) in versions.items():
        for index, samples in enumerate(speech):
            soundfile.write(work / f"{index}.wav", change(samples), rate, subtype="FLOAT")
        found = np.array(
            [[result.illusion, result.musicality] for result in score(work, jobs=1)], dtype=float
        )
        first = found if first is None else first
        for task, shifts in zip(TASKS, (found - first).T, strict=True):
            print(f"{name}, {task}: mean shift {shifts.mean():+.3f}, mean size {np.abs(shifts).mean():.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    data = parser.parse_args().data
    illusion(data)
    musicality(data)
    for check in (deutsch, invariance):
        with tempfile.TemporaryDirectory() as folder:
            check(data, Path(folder))
