"""Write the two shipped illusion models, from the fitting readers of LibriSpeech.

python -m experiments.scores.fit_illusion DATA

``thesis`` has the thesis's features and weights. ``illusion`` estimates its output from features that
neither length nor a room moves much.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from experiments.scores.voices import FITTING_ROOMS, measured, readers, recorded
from synth.arrays import Floats
from synth.features.line import Line
from synth.learn.models import SHIPPED, TrainedModel, feature_matrix, reference_quantiles, save_model
from synth.learn.predictors import Linear, Predictor, Scaler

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
#: Each feature starts from the weight of its nearest counterpart. A high voice is less dissonant.
START = {
    "voiced_share": WEIGHTS["percent_pitched"],
    "note_rate": WEIGHTS["num_jumps"],
    "glide_hz": WEIGHTS["stability"],
    "register": -WEIGHTS["mean_diss_3"],
    "pitch_spread": WEIGHTS["bayesian_distance"],
    "fall": WEIGHTS["last_note_lowest"],
}
#: The cost of a squared change in a room, and of leaving ``START``, against that of a squared error.
ROOM_COST, START_COST = 20.0, 0.3
#: The lengths in seconds of the phrases that are like the thesis's clips, and of the excerpts put in rooms.
LIKE_THESIS, EXCERPT = (1.0, 1.6), 1.5
LIMIT = 3.0
CAVEAT = "A percentile among those phrases, not a probability. We could not validate it on ratings."


def phrases(lines: Sequence[Line], names: Sequence[str]) -> Floats:
    """Phrases x ``names``."""
    return feature_matrix([row for line in lines for row in line.rows()], names)


def like_thesis(lines: Sequence[Line]) -> np.ndarray:
    """Which phrases are about as long as the thesis's clips."""
    seconds = phrases(lines, ["length"])[:, 0]
    return (seconds > LIKE_THESIS[0]) & (seconds < LIKE_THESIS[1])


def room_changes(paths: Sequence[Path], scaler: Scaler) -> Floats:
    """How each room moves the standard scores of an excerpt of each recording."""
    changes = []
    for path in paths:
        clean, *others = (
            scaler(phrases([measured(recorded(path, room, 1, EXCERPT), START)], list(START)))
            for room in (None, *FITTING_ROOMS)
        )
        changes += [other.mean(axis=0) - clean.mean(axis=0) for other in others if len(other) and len(clean)]
    return np.array(changes)


def percentile_model(
    predictor: Predictor, lines: Sequence[Line], fitted_on: str, caveat: str
) -> TrainedModel:
    """The model that ranks a phrase among those of ``lines``."""
    outputs = predictor(phrases(lines, predictor.features))
    # The ends are the least and the most that the model can give, so that no two steady phrases tie at 1.
    reference = reference_quantiles(outputs)
    reference[[0, -1]] = np.array([-1, 1]) * LIMIT * np.abs(predictor.estimator.weights).sum()
    return TrainedModel(
        task="illusion",
        fitted_on=(
            f"{fitted_on}, and scaled on {len(outputs)} phrases by {len(lines)} readers of LibriSpeech "
            "(Panayotov et al., 2015)"
        ),
        caveat=caveat,
        predictors=(predictor,),
        reference=reference,
    )


def fit(data: Path) -> dict[str, TrainedModel]:
    """Both models, by name."""
    paths = readers(data, held_out=False)
    lines = [measured(recorded(path), WEIGHTS) for path in paths]
    typical = like_thesis(lines)
    original, robust = phrases(lines, list(WEIGHTS))[typical], phrases(lines, list(START))[typical]
    thesis = Predictor(
        features=tuple(WEIGHTS),
        scaler=Scaler.fit(original, limit=LIMIT),
        estimator=Linear(weights=np.array([*WEIGHTS.values()])),
    )

    scaler = Scaler.fit(robust, limit=LIMIT)
    z, changes = scaler(robust), room_changes(paths, scaler)
    weights = np.linalg.solve(
        z.T @ z / len(z) + ROOM_COST * changes.T @ changes / len(changes) + START_COST * np.eye(len(START)),
        z.T @ thesis(original) / len(z) + START_COST * np.array([*START.values()]),
    )
    # Only ranks matter. At this scale a driver is in standard deviations of read speech.
    estimate = Predictor(
        features=tuple(START), scaler=scaler, estimator=Linear(weights=weights / (z @ weights).std())
    )
    return {
        "thesis": percentile_model(
            thesis,
            lines,
            "the thesis's ratings (these are the weights of its Table C.1)",
            f"{CAVEAT} It is made for clean clips of about 1.3 s.",
        ),
        "illusion": percentile_model(estimate, lines, "the output of the thesis's model (Table C.1)", CAVEAT),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds librispeech/")
    for name, model in fit(parser.parse_args().data).items():
        print(save_model(SHIPPED / f"{name}.json", model, force=True), model.provenance, sep="\n")
        print(dict(zip(model.features, model.predictors[0].estimator.weights.round(2).tolist(), strict=True)))
