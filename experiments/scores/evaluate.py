"""Report the shipped scores on what they were not fitted on.

python -m experiments.scores.evaluate DATA CORPUS.pkl [PART...]
"""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from sklearn.metrics import roc_auc_score

from experiments.degradations import ROOMS
from experiments.scores.fit_illusion import EXCERPT, WEIGHTS, like_thesis
from experiments.scores.fit_musicality import TUNE, fit, scored, separation, sort_of
from experiments.scores.material import INSTRUMENTS, Example, examples, rendered, tunes
from experiments.scores.unmusical import TESTED
from experiments.scores.voices import actors, heard, measured, readers, recorded
from synth.audio.inputs import read_sound
from synth.audio.sound import Sound
from synth.learn.models import shipped_model
from synth.melody import Melody
from synth.scoring.results import THESIS, choose_models, curve
from synth.scoring.score import musicality_of, score
from synth.seeds import stream
from synth.transcription.hearing import Hearing

RESAMPLES = 500
LENGTHS = (1, 1.3, 1.6, 1.9, 2.2, 2.5, 2.9, 3.2, 3.5, 4, 5, 6, 7, 8)
MODELS = choose_models(None) | {THESIS: choose_models(THESIS)["illusion"]}


def scores_of(hearings: Iterable[Hearing]) -> pd.DataFrame:
    """A row for each recording and a column for each of ``MODELS``."""
    lines = (measured(hearing, [*WEIGHTS, *TUNE]) for hearing in hearings)
    return pd.DataFrame(
        {name: np.nan if line.reason else curve(line, model).mean() for name, model in MODELS.items()}
        for line in lines
    )


def interval(part: pd.DataFrame) -> str:
    """The middle 95% of the AUC over resamples of whole speakers or pieces."""
    groups = list(part.groupby("group").indices.values())
    labels, scores = part.musical.to_numpy(), part.score.to_numpy()
    draws = stream(0, "interval").integers(len(groups), size=(RESAMPLES, len(groups)))
    rows = (np.concatenate([groups[index] for index in draw]) for draw in draws)
    low, high = np.percentile([roc_auc_score(labels[each], scores[each]) for each in rows], [2.5, 97.5])
    return f"{low:.3f} to {high:.3f}"


def unseen_actors(fitting: list[Example], acted: list[Example]) -> None:
    """Each man and woman of the held-out actors in turn, by a model fitted without the two."""
    names, parts = sorted({example.group for example in acted}), []
    for pair in zip(names[::2], names[1::2], strict=True):
        model = fit([*fitting, *(example for example in acted if example.group not in pair)])
        parts.append(scored([example for example in acted if example.group in pair], model))
    scores = pd.concat(parts)
    clean = scores.query("collection == 'ravdess'")
    flips = {
        name: np.mean((part.score.to_numpy() > 0.5) != (clean.score.to_numpy() > 0.5))
        for name, part in scores.groupby("collection")
    }
    print(separation(scores).assign(flips=pd.Series(flips).round(3)).to_string())
    print("RAVDESS, 95% interval:", interval(clean), flush=True)


def musicality(data: Path, corpus: Path) -> None:
    """The AUCs of the shipped model, and of models that never saw the kind that they are tested on."""
    fitting, held_out = (examples(data, corpus, held_out) for held_out in (False, True))
    acted = [example for example in held_out if sort_of(example) == "ravdess"]
    others = [example for example in held_out if sort_of(example) != "ravdess"]
    print(separation(scored(others, shipped_model("musicality"))).to_string())
    unseen_actors(fitting, acted)
    for kind, left_out in TESTED.items():
        model = fit([example for example in fitting if example.kind not in left_out])
        unseen = scored([example for example in held_out if example.kind in (kind, "tune")], model)
        aucs = separation(unseen.query("sort == 'notated'")).auc
        print(f"Without {kind}:", aucs.to_dict(), flush=True)


def performance(data: Path, corpus: Path) -> None:
    """How far tempo and an instrument move the musicality of a tune's first 40 notes."""
    chosen = [melody[:40].pitches for style in tunes(data, corpus, True).values() for _, melody in style[:10]]
    even = [Melody.isochronous(pitches + max(55 - pitches.min(), 0), 4) for pitches in chosen]
    versions = {
        f"{rate} notes a second": [musicality_of(Melody.isochronous(each.pitches, rate)) for each in even]
        for rate in (4, 1, 12)
    }
    for instrument in INSTRUMENTS:
        for rate in (2, 7):
            played = (Melody.isochronous(each.pitches, rate) for each in even)
            hearings = (rendered(each.onsets, each.durations, each.pitches, instrument) for each in played)
            versions[f"{instrument} at {rate}"] = scores_of(hearings).musicality
    table = pd.DataFrame(versions)
    print(table.sub(table.iloc[:, 0], axis=0).abs().agg(["mean", "max"]).T.round(3).to_string())


def lengths(data: Path, corpus: Path) -> None:
    """Excerpts of growing length, from three places in each recording, which goes on from its start."""
    recordings = [read_sound(path) for path in readers(data, True) if soundfile.info(path).duration > 7]
    turned = [
        replace(sound, samples=np.roll(sound.samples, -len(sound.samples) * third // 3, axis=0))
        for sound in recordings
        for third in range(3)
    ]
    print(len(turned), "excerpts. Length; medians; mean size of the change from the length before.")
    before = None
    for seconds in LENGTHS:
        now = scores_of(
            heard(Sound(each.samples[: round(seconds * each.rate)], each.rate)) for each in turned
        )
        change = (now - (now if before is None else before)).abs().mean()
        print(seconds, now.median().round(2).to_dict(), change.round(3).to_dict(), flush=True)
        before = now


def rooms(data: Path, corpus: Path) -> None:
    """The rank correlation of the illusion with the clean clip, and flips of read speech into song."""
    read, acted = readers(data, True), actors(data, True)
    long = [path for path in read if soundfile.info(path).duration > 7]
    sets = {
        "read": [(path, 0, None) for path in read],
        "read, 3 s": [(path, start, 3) for path in long for start in (0.5, 4)],
        "read, 1.5 s": [(path, start, EXCERPT) for path in long for start in (1, 3, 5)],
        "acted speech": [(path, 0, None) for _, sung, path in acted if not sung],
        "acted": [(path, 0, None) for _, _, path in acted],
    }
    for name, clips in sets.items():
        clean = scores_of(recorded(path, None, *span) for path, *span in clips)
        for room in ROOMS:
            changed = scores_of(recorded(path, room, *span) for path, *span in clips)
            ranks = clean.corrwith(changed, method="spearman")
            flips = ((clean.musicality > 0.5) != (changed.musicality > 0.5)).mean()
            shift = (changed - clean).illusion.mean()
            print(
                f"{name} ({len(clips)}), {room}: rho {ranks.illusion:.2f} (thesis {ranks[THESIS]:.2f}), "
                f"shift {shift:+.2f}" + f", flips {flips:.1%}" * name.startswith("read"),
                flush=True,
            )


def agreement(data: Path, corpus: Path) -> None:
    """How closely the default illusion score follows the thesis's model."""
    lines = [measured(recorded(path), WEIGHTS) for path in readers(data, True)]
    phrases = pd.DataFrame(
        {name: np.concatenate([curve(line, MODELS[name]) for line in lines]) for name in ("illusion", THESIS)}
        | {"register": np.concatenate([line.column("register")[line.scorable] for line in lines])}
    )[like_thesis(lines)]
    print(len(phrases), "phrases", phrases.corr("spearman").round(2), sep="\n")


def invariance(data: Path, corpus: Path) -> None:
    """How the scores of the held-out readers change with level, sample rate and silence."""
    speech = [read_sound(path).samples[:, 0] for path in readers(data, True)]
    dither = stream(0, "dither").normal(0, 2**-16, 16000 * 20)
    versions = {
        "40 dB quieter": lambda samples: Sound(samples / 100, 16000),
        "44.1 kHz": lambda samples: Sound(soxr.resample(samples, 16000, 44100), 44100),
        "8 kHz": lambda samples: Sound(soxr.resample(samples, 16000, 8000), 8000),
        "silence around": lambda samples: Sound(np.pad(samples, (12345, 30 * 16000)), 16000),
        "dither around": lambda samples: Sound(np.concatenate([dither[:12345], samples, dither]), 16000),
    }
    first = scores_of(heard(Sound(samples, 16000)) for samples in speech)
    for name, change in versions.items():
        sizes = (scores_of(heard(change(samples)) for samples in speech) - first).abs()
        print(name, "mean", sizes.mean().round(3).to_dict(), "largest", sizes.max().round(3).to_dict())


def clips(data: Path, corpus: Path) -> None:
    """The five public clips, with what drove each."""
    for model in (None, THESIS):
        for result in score(data / "illusion", model=model, jobs=1):
            drivers = ", ".join(f"{name} {share:+.2f}" for name, share in result.drivers["illusion"].items())
            points = [phrase.illusion and round(phrase.illusion, 2) for phrase in result.phrases]
            print(f"{Path(result.source).name}: {result.illusion:.3f} {points}; {drivers}")


PARTS = {
    part.__name__: part for part in (musicality, performance, lengths, rooms, agreement, invariance, clips)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("corpus", type=Path, help="the file that experiments.tonal.corpus wrote")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.data, arguments.corpus)
