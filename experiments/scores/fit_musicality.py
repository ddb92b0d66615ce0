"""Write the shipped musicality model, from the fitting part of the material and all actors.

python -m experiments.scores.fit_musicality DATA CORPUS.pkl [--cross-validate]
"""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from experiments.scores.material import Example, examples, ravdess
from synth.features.line import named
from synth.features.table import FEATURES as TABLE
from synth.learn.models import SHIPPED, TrainedModel, save_model
from synth.learn.predictors import Network, Predictor, Scaler
from synth.scoring.results import curve
from synth.seeds import stream

TUNE = tuple(feature.name for feature in TABLE if feature.group == "tune")
DELIVERY = (
    "stability_semitones",
    "pitch_held",
    "voiced_share",
    "glide",
    "fall",
    "centre_held",
    "level_change",
)
FEATURES = (
    *TUNE,
    *DELIVERY,
    "note_rate",
    "loud_note_length",
    "swing",
    "loud_key_fit",
    "declination",
    "percent_pitched",
)
#: The share of the fit that each sort of material has. Within it, both classes count alike.
SHARES = {"ravdess": 0.25, "ssvd": 0.15, "ozaki": 0.05, "played": 0.05, "notated": 0.5}
#: The share of the fit that goes to lines unlike any tune, and of their features that are drawn at random.
STRANGE_SHARE, STRANGE_FEATURES = 0.1, 0.3
LIMIT = 4.0
VOICES = ("song", "speech")
PHRASES_AN_EXAMPLE, PHRASES_A_VOICE = 3, 3
NETWORKS, UNITS, PENALTY, ITERATIONS = 5, 16, 4.0, 250
FOLDS = 3


def sort_of(example: Example) -> str:
    """Its key in ``SHARES``."""
    return next((name for name in SHARES if example.collection.startswith(name)), "notated")


def phrase_table(material: Sequence[Example], rng: np.random.Generator) -> pd.DataFrame:
    """A few phrases of each example, with their features, ``sort``, ``kind``, label and ``weight``."""
    rows = []
    for example in material:
        values = example.line.values[example.line.counted(FEATURES)]
        most = PHRASES_A_VOICE if example.kind in VOICES else PHRASES_AN_EXAMPLE
        facts = {"sort": sort_of(example), "kind": example.kind, "musical": example.musical}
        rows += [row | facts for row in named(rng.permutation(values)[:most])]
    table = pd.DataFrame(rows)
    return table.assign(
        weight=table["sort"].map(SHARES) / table.groupby(["sort", "musical"]).kind.transform("size") / 2
    )


def fit(material: Sequence[Example], networks: int = NETWORKS) -> TrainedModel:
    """Small networks, on single phrases that take the label of their clip or melody."""
    rng = stream(0, "phrases")
    table = phrase_table(material, rng)
    x = table[list(FEATURES)].to_numpy()
    scaler = Scaler.fit(x, limit=LIMIT)
    z, tune_columns = scaler(x), slice(len(TUNE))

    # RAVDESS has very few tunes, so its clips swap them. Otherwise those would be learnt in place of song.
    acted = np.flatnonzero(table["sort"] == "ravdess")
    z[acted, tune_columns] = z[rng.permutation(acted), tune_columns]

    # Half of the notated phrases take the sound of a played one, so that an instrument changes little.
    lent = np.flatnonzero((table["sort"] == "notated") & (rng.random(len(z)) < 0.5))
    lenders = rng.choice(np.flatnonzero(table["sort"] == "played"), len(lent))
    z[lent, len(TUNE) :] = z[lenders, len(TUNE) :]

    # What is unlike any tune is unmusical, whether or not we thought of that kind.
    strange = z[table.kind == "tune"]
    redrawn = rng.random((len(strange), len(TUNE))) < STRANGE_FEATURES
    strange[:, tune_columns][redrawn] = rng.uniform(-LIMIT, LIMIT, redrawn.sum())

    z = np.vstack([z, strange])
    labels = np.append(table.musical, np.zeros(len(strange), dtype=bool))
    weights = np.append(table.weight, np.full(len(strange), STRANGE_SHARE / len(strange)))
    return TrainedModel(
        task="musicality",
        fitted_on=(
            "song and speech (RAVDESS, SSVD, Ozaki et al. 2024, LibriSpeech), and folk songs, fiddle tunes "
            "and Bach against made-up lines"
        ),
        caveat="It has not been compared with listeners' ratings.",
        details={"phrases": len(table), "speakers_and_pieces": len({example.group for example in material})},
        predictors=tuple(
            Predictor(
                features=FEATURES,
                scaler=scaler,
                estimator=network(z, labels, weights / weights.mean(), seed),
                link="logistic",
            )
            for seed in range(networks)
        ),
    )


def network(z: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int) -> Network:
    """One hidden layer. Four decimals change no score in its third."""
    fitted = MLPClassifier(
        (UNITS,), activation="logistic", solver="lbfgs", alpha=PENALTY, max_iter=ITERATIONS, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted.fit(z, labels, sample_weight=weights)
    hidden, output, biases, intercept = (each.round(4) for each in (*fitted.coefs_, *fitted.intercepts_))
    return Network(hidden_weights=hidden, hidden_biases=biases, weights=output[:, 0], intercept=intercept[0])


def scored(material: Sequence[Example], model: TrainedModel) -> pd.DataFrame:
    """One row an example. One that cannot be scored counts as 0."""
    return pd.DataFrame(
        {
            "collection": example.collection,
            "sort": sort_of(example),
            "group": example.group,
            "kind": example.kind,
            "musical": example.musical,
            "score": scores.mean() if len(scores := curve(example.line, model)) else 0.0,
        }
        for example in material
    )


def separation(scores: pd.DataFrame) -> pd.DataFrame:
    """The AUC and each class's mean score: for each collection, and for notated tunes against each kind."""
    notated = scores.query("sort == 'notated'")
    parts = dict(iter(scores.groupby("collection", sort=False))) | {
        kind: notated[notated.musical | (notated.kind == kind)]
        for kind in notated.kind[~notated.musical].unique()
    }
    rows = {
        name: {
            "examples": len(part),
            "auc": roc_auc_score(part.musical, part.score),
            "musical": part.score[part.musical].mean(),
            "other": part.score[~part.musical].mean(),
        }
        for name, part in parts.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").round(3)


def cross_validate(material: Sequence[Example]) -> pd.DataFrame:
    """Scores from folds of whole speakers and pieces within the fitting part, on which choices are made."""
    groups = list(dict.fromkeys(example.group for example in material))
    fold = {group: index % FOLDS for index, group in enumerate(groups)}
    return pd.concat(
        scored(
            [example for example in material if fold[example.group] == turn],
            fit([each for each in material if fold[each.group] != turn], networks=1),
        )
        for turn in range(FOLDS)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("corpus", type=Path, help="the file that experiments.tonal.corpus wrote")
    parser.add_argument("--cross-validate", action="store_true", help="also report folds of the fitting part")
    arguments = parser.parse_args()
    fitting = examples(arguments.data, arguments.corpus, held_out=False)
    print(
        save_model(
            SHIPPED / "musicality.json", fit([*fitting, *ravdess(arguments.data, held_out=True)]), force=True
        )
    )
    if arguments.cross_validate:
        print(separation(cross_validate(fitting)).to_string())
