"""Whether composed tunes are on target, and whether they are music (docs/compose.md).

    python -m experiments.composed_tunes targets [--model ppm] [--count N]
    python -m experiments.composed_tunes music CORPUS.pkl [--data DATA]

CORPUS.pkl is the tonal model's music (experiments.tonal.corpus). The real tunes are DATA's ``western``, or
without DATA the training music's European folk songs and chorales, on which the style was set.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd

import synth
from experiments.tonal.corpus import load_corpus, read_table
from synth.melody import Melody
from synth.melody.key import Key
from synth.stimuli.compose.tunes import Tunes

SEED = 2027
LEVELS = [1.5, 2, 2.5, 3, 3.5, 4]
STATED = ["steps", "repeats", "in_key", "range", "durations"]
LONGEST_RUN_SOUGHT = 64


def features(melody: Melody) -> dict[str, float]:
    """Summaries that need no stated key or tempo. ``durations`` counts the different times between onsets."""
    moves, gaps = np.diff(melody.pitches), np.diff(melody.onsets)
    leaps, directions = abs(moves), np.sign(moves[moves != 0])
    _, uses = np.unique(np.rint(8 * np.log2(gaps / np.sort(gaps)[len(gaps) // 2])), return_counts=True)
    return {
        "steps": np.mean((leaps > 0) & (leaps <= 2)),
        "repeats": np.mean(leaps == 0),
        "in_key": np.isin(melody.pitches % 12, Key.of(melody.pitches).pitch_classes).mean(),
        "range": np.ptp(melody.pitches),
        "durations": len(uses),
        "duration_entropy": -np.sum(uses / len(gaps) * np.log2(uses / len(gaps))),
        "mean_leap": leaps.mean(),
        "wide_leaps": np.mean(leaps > 5),
        "turns": np.mean(directions[1:] != directions[:-1]),
        "pitch_sd": melody.pitches.std(),
    }


def auc(ours: pd.DataFrame, real: pd.DataFrame) -> str:
    """How well two classifiers tell the tables apart, in five folds."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    table, is_ours = pd.concat([ours, real]), np.repeat([1, 0], [len(ours), len(real)])
    models = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "forest": RandomForestClassifier(100, min_samples_leaf=3, random_state=0),
    }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = {
        name: cross_val_score(model, table, is_ours, cv=folds, scoring="roc_auc")
        for name, model in models.items()
    }
    return ", ".join(f"{name} {values.mean():.2f}" for name, values in scores.items())


def symbols(melodies: list[Melody], mark: int) -> tuple[np.ndarray, np.ndarray]:
    """Each interval with the ratio of its time to the one before; and whose it is. Ends match nothing."""
    parts = []
    for number, melody in enumerate(melodies):
        ratios = np.rint(8 * np.diff(np.log2(np.diff(melody.onsets))))
        parts.append(np.append(np.diff(melody.pitches)[1:] + 256 * ratios, mark + number).astype(np.int64))
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))


def longest_shared_runs(melodies: list[Melody], training: list[Melody]) -> np.ndarray:
    """The most notes in a row that each melody shares with the training music, in any key and tempo."""
    (own, owners), (known, _) = symbols(melodies, 10**6), symbols(training, 10**7)
    own_runs, known_runs, longest = own, known, np.zeros(len(melodies), int)
    for length in range(1, LONGEST_RUN_SOUGHT):
        is_shared = pd.Series(own_runs).isin(known_runs).to_numpy()
        if not is_shared.any():
            break
        longest[owners[: len(own_runs)][is_shared]] = length + 2
        # Hashes of the runs that are one longer. The arithmetic wraps around.
        own_runs, known_runs = (
            own_runs[:-1] * 1_000_003 + own[length:],
            known_runs[:-1] * 1_000_003 + known[length:],
        )
    return longest


def music(corpus: Path, data: Path | None, count: int) -> None:
    training = [tune for tune in load_corpus(corpus) if tune.split == "train"]
    songs = [tune for tune in training if tune.collection == "essenFolksong" and "/han" not in tune.piece]
    chorales = [tune for tune in training if tune.collection == "bach" and tune.part == 0]
    models = [tune.melody for tune in songs[::8] + chorales]
    real = list(read_table(data / "western/melodies.csv.gz", "melody").values()) if data else models
    ours = [tune.melody for tune in synth.compose(count=count, seed=SEED + bool(data), jobs=1)]
    ours_table, real_table = (pd.DataFrame(map(features, melodies)) for melodies in (ours, real))
    quartiles = {
        name: table.quantile([0.25, 0.5, 0.75]).T
        for name, table in [("ours", ours_table), ("real", real_table)]
    }
    print(pd.concat(quartiles, axis=1).round(3).to_string())
    print("Median notes:", *(np.median(list(map(len, melodies))) for melodies in (ours, real)))
    print("AUC on the first five:", auc(ours_table[STATED], real_table[STATED]))
    print("AUC on all:", auc(ours_table, real_table))
    print("Keys found as stated:", np.mean([Key.of(each.pitches).tonic == each.key.tonic for each in ours]))
    among = [
        longest_shared_runs([each], ours[:n] + ours[n + 1 :])[0] / len(each) for n, each in enumerate(ours)
    ]
    print(
        f"Longest run in another of the set: median {np.median(among):.0%} of a tune, most {max(among):.0%}"
    )
    if data:
        print("AUC of the training tunes, on all:", auc(pd.DataFrame(map(features, models)), real_table))
        runs = longest_shared_runs(ours + real, [tune.melody for tune in training])
        for name, values in [("ours", runs[: len(ours)]), ("real", runs[len(ours) :])]:
            print(
                f"Notes shared with the training music, {name} (50%, 95%, most):",
                np.percentile(values, [50, 95, 100]),
            )


def targets(model: str, count: int) -> None:
    def composed(**options: object) -> Tunes:
        tunes = synth.compose(**{"model": model, "count": count, "seed": SEED, "jobs": 1} | options)
        print(f"\n{options}\n{tunes.outcome()}")
        for rows in filter(None, [tunes.cells(), tunes.matching()]):
            print(pd.DataFrame(rows).round(2).to_string(index=False), flush=True)
        return tunes

    separate = [tune for level in LEVELS for tune in composed(surprisal=level, seed=SEED + int(10 * level))]
    matched = composed(surprisal=LEVELS, count=count // 2)
    other = "ppm" if model == "tonal" else "tonal"
    for name, tunes in [("separate", separate), ("matched", matched)]:
        heard = [synth.surprisal(tune.melody, model=other)[1:].mean() for tune in tunes]
        agreement = np.corrcoef(heard, [tune.target_surprisal for tune in tunes])[0, 1]
        print(f"r of {other} with the levels, {name}: {agreement:.3f}")
    composed(surprisal=[2, 2.8], entropy=[1.7, 2.4])
    composed(probe="17:1,8")
    composed(probe="17:4,10", probe_key="out", match_leap=True, count=count // 2)
    composed(curve="arch", count=count // 2)
    composed(rhythm_surprisal=[1, 2], count=count // 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["targets", "music"])
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--model", default="tonal")
    parser.add_argument("--count", type=int)
    arguments = parser.parse_args()
    logging.getLogger("synth").setLevel(logging.ERROR)
    if arguments.measure == "music":
        music(arguments.corpus, arguments.data, arguments.count or 200)
    else:
        targets(arguments.model, arguments.count or 30)
