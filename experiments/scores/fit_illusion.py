"""Write the shipped illusion model: the thesis's weights, with a scale and a reference from LibriSpeech.

python -m experiments.scores.fit_illusion DATA
"""

import argparse
from pathlib import Path

import numpy as np

from synth.learn.models import SHIPPED, TrainedModel, feature_matrix, reference_quantiles, save_model
from synth.learn.predictors import Linear, Predictor, Scaler
from synth.scoring.measure import lines_of

#: Table C.1, linear SVM.
WEIGHTS = {
    "stability": -0.411,
    "num_jumps": -0.488,
    "percent_pitched": 0.703,
    "i_p5": 0.047,
    "bayesian_distance": -0.453,
    "last_note_length": -0.545,
    "last_note_lowest": 0.217,
    "mean_diss_3": -0.323,
    "sd_d_order_2": -0.194,
}


def fit(data: Path) -> TrainedModel:
    """Only recordings that were cut into phrases count, so that no phrase of 3 s is in the reference."""
    lines = [line for path in sorted((data / "librispeech").glob("*.flac")) for line in lines_of(path)]
    lines = [line for line in lines if line.scorable.any() and len(line.spans) > 1]
    x = feature_matrix([row for line in lines for row in line.rows()], list(WEIGHTS))
    seconds = np.concatenate([np.diff(line.spans[line.scorable]).ravel() for line in lines])
    predictor = Predictor(
        features=tuple(WEIGHTS), scaler=Scaler.fit(x), estimator=Linear(weights=np.array([*WEIGHTS.values()]))
    )
    return TrainedModel(
        task="illusion",
        fitted_on=(
            "the thesis's ratings (these are the weights of its Table C.1), and scaled on "
            f"{len(x)} phrases by {len(lines)} readers of LibriSpeech (Panayotov et al., 2015)"
        ),
        caveat="A percentile among those phrases, not a probability. We could not validate it on ratings.",
        details={"phrase_seconds": {"mean": seconds.mean().item(), "sd": seconds.std().item()}},
        predictors=(predictor,),
        reference=reference_quantiles(predictor(x)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds librispeech/")
    model = fit(parser.parse_args().data)
    print(save_model(SHIPPED / "illusion.json", model, force=True), model.fitted_on, model.details, sep="\n")
