"""The inputs and seeded commands whose outputs are compared with those of version 0.1.0.

Nothing here uses synth, so every version gets the same files.
"""

import math
import shutil
from pathlib import Path

import numpy as np
import soundfile

RATE = 16_000
QUIET = "--no-audio --no-plot"
SCORED = "--musicality --similarity"
TRAINING = "--no-compare --max-features 2 --breadth 1 --classifier logistic --seed 1"
SMALL_SET = "--count 2 --sample-rate 8000 --format flac --seed 1"

COMMANDS = {
    "corpus list": "corpus list",
    "corpus show": "corpus show chorales/7",
    "generate short": f"generate --D short --melody chorales/7 --seed 1 {QUIET} --out short",
    "generate drawn": f"generate --count 3 --seed 2 {QUIET} --out drawn",
    "generate long": f"generate --D long --melody chorales/7 --seed 1 {QUIET} --out long",
    "generate beam": f"generate --search beam --range original --max-leap 7 --seed 3 {QUIET} --out beam",
    "generate target": f"generate --target 1 --keep-rhythm {SCORED} --seed 4 {QUIET} --out to",
    "generate minor": f"generate --melody chorales/7 --key 'A# minor' --seed 1 {QUIET} --out minor",
    "generate low": f"generate --melody low.txt --seed 1 {QUIET} --out low",
    "dichotic": f"dichotic --conditions short,control,matched {SMALL_SET} --out pairs",
    "dichotic long": f"dichotic --conditions long {SMALL_SET} --out long-pairs",
    "render": "render chorales/7 --instrument clarinet --out played.wav",
    "surprisal": "surprisal chorales/7 --feature pitch,ioi --entropy",
    "surprisal prior": "surprisal chorales/1 --prior chorales --D 3",
    "surprisal table": "surprisal series.csv --distribution gmm --threshold 0.5",
    "transcribe": "transcribe clips/0.wav clips/23.wav --bayes",
    "transcribe fit": "transcribe clips/23.wav --fit notes.csv --out parameters.json",
    "autotune": "autotune clips/3.wav --out tuned.wav",
    "score": "score clips/0.wav clips/23.wav chorales/7",
    "find": "find clips --top 3",
    "similarity": "similarity clips/0.wav clips/23.wav chorales/1 chorales/2",
    "train illusion": f"train illusion clips ratings.csv {TRAINING} --out illusion.json",
    "train musicality": f"train musicality clips --labels labels.csv {TRAINING} --out musicality.json",
    "train similarity": "train similarity pairs.csv --seed 1 --out similarity.json",
}

#: These read the stored studies.
for task in ("dichotic", "illusion", "intonation"):
    COMMANDS |= {
        f"study {verb} {task}": f"study {verb} studies/{task} {options}"
        for verb, options in {
            "status": "",
            "export": "",
            "analyse": "",
            "simulate": "--listeners 6 --runs 0 --seed 1",
        }.items()
    }


def syllables(steadiness, random):
    """Five buzzes, their onsets and their pitches. They glide by 5 semitones at ``steadiness`` 0."""
    notes, time = 50 + random.permutation([0, 2, 4, 5, 7]), np.linspace(0, 1, RATE // 5)
    parts = []
    for note in notes:
        pitch = note + 5 * (1 - steadiness) * random.choice([-1, 1]) * (time - 0.5)
        phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitch - 69) / 12)) / RATE
        buzz = sum(np.sin(k * phase) / k for k in range(1, 7))
        parts += [0.2 * buzz * np.sqrt(np.sin(np.pi * time).clip(0)), np.zeros(RATE // 20)]
    return np.concatenate(parts), 0.25 * np.arange(5), notes


def write_table(path, header, rows):
    Path(path).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def write_inputs(folder):
    """Everything that the commands read, apart from the stored studies. All ratings are simulated."""
    random, ratings, labels = np.random.default_rng(0), [], []
    (folder / "clips").mkdir()
    for clip, steadiness in enumerate(np.linspace(0, 1, 24)):
        samples, onsets, notes = syllables(steadiness, random)
        soundfile.write(folder / f"clips/{clip}.wav", samples, RATE)
        answers = np.clip(0.72 * steadiness + random.normal(0, 0.05, 3), 0, 1).round(3)
        ratings += [
            [f"{clip}.wav", f"p{n}", answer, f"s{clip % 6}", True] for n, answer in enumerate(answers)
        ]
        labels.append([f"{clip}.wav", "song" if steadiness > 0.5 else "speech", f"s{clip % 6}"])
    shutil.copy(folder / "clips/23.wav", folder / "phrase.wav")
    write_table(folder / "ratings.csv", "file,listener,rating,speaker,simulated", ratings)
    write_table(folder / "labels.csv", "file,label,speaker", labels)
    write_table(folder / "notes.csv", "onset,duration,pitch", zip(onsets, [0.2] * 5, notes, strict=True))
    series = np.append(random.normal(0, 1, 20), random.normal(6, 1, 20)).round(3)
    write_table(folder / "series.csv", "x", series[:, None])
    (folder / "low.txt").write_text("C3 D3 E3 C3 E3 F3 G3 E3 G3 A3 G3 F3 E3 C3 D3 B2 C3 G2 C3 E3 D3 C3")
    pairs = []
    for a, b in random.uniform(-2, 2, (40, 2, 4)).round(1):
        names = [f"cubic({' '.join(map(str, curve))})" for curve in (a, b)]
        answers = np.exp(-np.abs(a - b).mean()) + random.normal(0, 0.05, 2)
        pairs += [[f"p{n}", *names, round(answer, 3), True] for n, answer in enumerate(answers)]
    write_table(folder / "pairs.csv", "listener,a,b,rating,simulated", pairs)


def differences(released, now, place=""):
    """The places, such as ``/0/gain_bits``, where ``now`` lacks what ``released`` has."""
    if isinstance(released, dict) and isinstance(now, dict):
        parts = [(key, value, now.get(key, "is missing")) for key, value in released.items()]
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        parts = list(zip(range(len(now)), released, now, strict=True))
    elif isinstance(released, float) and isinstance(now, int | float):
        return [] if math.isclose(released, now, rel_tol=1e-4, abs_tol=1e-4) else [place]
    else:
        return [] if released == now else [place]
    return [found for key, old, new in parts for found in differences(old, new, f"{place}/{key}")]
