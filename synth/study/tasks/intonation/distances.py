"""How far apart the contours of a pair are, physically and to a model, and how ratings follow that."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.estimates import Estimate, one_sample
from synth.intonation.distances import TABLE_1, table_distances
from synth.intonation.stimuli import curves
from synth.learn.models import TrainedModel
from synth.parallel import map_jobs
from synth.study.analysis.models import Predictions
from synth.study.analysis.slopes import standardised

_TRIALS_A_BLOCK = 500


def pair_distances(trials: pd.DataFrame) -> pd.DataFrame:
    """The twelve distances of the intonation paper's Table 1 for each trial."""
    blocks = np.array_split(trials[["a", "b"]].to_numpy(), len(trials) // _TRIALS_A_BLOCK + 1)
    distances = [table_distances(*map(curves, block.T)) for block in blocks]
    return pd.DataFrame(np.vstack(distances), trials.index, TABLE_1)


def distance_scores(trials: pd.DataFrame, distances: pd.DataFrame) -> pd.Series:
    """The standardised Euclidean distance of each pair of differing contours; missing for identical ones."""
    return standardised(distances["contour_euclidean"].where(trials["a"] != trials["b"]))


def distance_slope(trials: pd.DataFrame, distance: pd.Series) -> Estimate:
    """The mean of listeners' own slopes of 1 - rating on ``distance``.

    Each listener hears pairs of their own, so with the listener as the unit both count as random.
    """
    rated = pd.DataFrame({"x": distance, "y": 1 - trials["rating"]}).dropna(subset="x")
    listeners = rated.groupby(trials["listener"])
    deviations = rated - listeners.transform("mean")
    covariances = (deviations["x"] * deviations["y"]).groupby(trials["listener"]).mean()
    spreads = listeners.std(ddof=0)
    slopes = covariances / spreads["x"] ** 2
    has_a_line = (listeners.size() >= 3) & (spreads > 1e-9).all(axis="columns")
    return one_sample(slopes[has_a_line])


def _similarities(models: Sequence[TrainedModel], pairs: np.ndarray) -> Floats:
    """Pairs x ``models``, for rows of two stimuli as text."""
    from synth.intonation.comparisons import compare, counts_register
    from synth.intonation.contour import Contour
    from synth.intonation.stimuli import Cubic

    codes, texts = pd.factorize(pairs.ravel())
    contours = [Contour.from_cubic(Cubic.parse(text)) for text in texts]
    results = [
        compare(contours, texts, codes.reshape(-1, 2), model, register=counts_register(model))
        for model in models
    ]
    return np.column_stack([each.similarity for each in results])


def pair_predictions(
    trials: pd.DataFrame, models: Mapping[str, TrainedModel], jobs: int | None
) -> Predictions:
    """The similarity of each trial's two contours, with register counted if the model was fitted so."""
    codes, pairs = pd.MultiIndex.from_frame(trials[["a", "b"]]).factorize()
    # Every pair has contours of its own, so only one block's are held at a time.
    blocks = np.array_split(pairs.to_frame().to_numpy(), len(pairs) // _TRIALS_A_BLOCK + 1)
    work = partial(_similarities, list(models.values()))
    # Threads, since a process that can compare contours takes 280 MB.
    scores = np.vstack(list(map_jobs(work, blocks, jobs=jobs, threads=True, label="Comparing contours")))
    notes = [f"{name}: {model.provenance}" for name, model in models.items()]
    return Predictions(pd.DataFrame(scores[codes], trials.index, list(models)), notes)
