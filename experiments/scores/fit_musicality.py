"""Write the shipped musicality model, from the fitting half of the material alone.

python -m experiments.scores.fit_musicality DATA [--cross-validate]
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from experiments.scores.material import Example, examples
from synth.jsonio import dumps
from synth.learn.classifiers import fit_classifier
from synth.learn.models import SHIPPED, TrainedModel, feature_matrix, save_model
from synth.learn.predictors import Predictor
from synth.scoring.results import curve
from synth.seeds import stream

FEATURES = (
    "key_fit",
    "melodic_likelihood",
    "note_length",
    "small_intervals",
    "step_excess",
    "interval_change",
    "stability_semitones",
    "smoothed_range",
    "pitch_held",
    "pitch_return",
    "vibrato",
    "declination",
    "legato",
)
#: The most phrases drawn from each class of a collection, so that the melodies do not outvote the voices.
QUOTA, VOICE_QUOTA = 70, 200
VOICES = ("ravdess", "ozaki", "librispeech")
FOLDS = 4


def fit(material: Sequence[Example]) -> TrainedModel:
    """The thesis's RBF machine, on single phrases that take the label of their clip or melody."""
    pools: dict[tuple[str, bool], list[tuple[Example, dict[str, float]]]] = {}
    for example in material:
        pool = pools.setdefault((example.collection, example.musical), [])
        pool += [(example, row) for row in example.line.rows()]
    drawn = [
        pool[index]
        for (name, musical), pool in pools.items()
        for index in stream(0, name, musical).permutation(len(pool))[
            : VOICE_QUOTA if name.startswith(VOICES) else QUOTA
        ]
    ]
    predictor = fit_classifier(
        "svm-rbf",
        feature_matrix([row for _, row in drawn], FEATURES),
        [example.musical for example, _ in drawn],
        FEATURES,
        groups=[example.group for example, _ in drawn],
        penalty=2.0,
        limit=3.0,
    )
    # Four decimals change no score in its third, and make the file a third of the size.
    predictor = Predictor.model_validate(
        json.loads(dumps(predictor), parse_float=lambda text: round(float(text), 4))
    )
    return TrainedModel(
        task="musicality",
        fitted_on=(
            "song and speech (RAVDESS, Ozaki et al. 2024, LibriSpeech), and Bach's solo lines and chorales "
            "against their shuffles"
        ),
        caveat="It has not been compared with listeners' ratings.",
        details={
            "phrases": len(drawn),
            "speakers_and_pieces": sorted({example.group for example, _ in drawn}),
        },
        predictors=(predictor,),
    )


def scored(material: Sequence[Example], model: TrainedModel) -> pd.DataFrame:
    """One row an example. One that cannot be scored counts as 0."""
    curves = [curve(example.line, model) for example in material]
    return pd.DataFrame(
        [
            (
                example.collection,
                example.group,
                example.musical,
                scores.mean() if len(scores) else 0.0,
                not len(scores),
            )
            for example, scores in zip(material, curves, strict=True)
        ],
        columns=["collection", "group", "musical", "score", "unscored"],
    )


def separation(scores: pd.DataFrame) -> pd.DataFrame:
    """For each collection, the AUC and the mean score of each class."""
    rows = {
        name: {
            "examples": len(part),
            "unscored": part.unscored.sum(),
            "auc": roc_auc_score(part.musical, part.score) if part.musical.any() else np.nan,
            "musical": part.score[part.musical].mean(),
            "other": part.score[~part.musical].mean(),
        }
        for name, part in scores.groupby("collection", sort=False)
    }
    return pd.DataFrame.from_dict(rows, orient="index").round(3)


def cross_validate(material: Sequence[Example]) -> pd.DataFrame:
    """Scores from folds of whole speakers and pieces within the fitting half, on which choices are made."""
    groups = list(dict.fromkeys(example.group for example in material))
    fold = {group: index % FOLDS for index, group in enumerate(groups)}
    return pd.concat(
        scored(
            [example for example in material if fold[example.group] == turn],
            fit([example for example in material if fold[example.group] != turn]),
        )
        for turn in range(FOLDS)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds ravdess/, librispeech/, ozaki/ and bach-solo/")
    parser.add_argument("--cross-validate", action="store_true", help="also report folds of the fitting half")
    arguments = parser.parse_args()
    fitting = list(examples(arguments.data, held_out=False))
    print(save_model(SHIPPED / "musicality.json", fit(fitting), force=True))
    if arguments.cross_validate:
        print(separation(cross_validate(fitting)).to_string())
