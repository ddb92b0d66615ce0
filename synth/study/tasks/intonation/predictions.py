"""What similarity models say about a study's pairs."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.learn.models import TrainedModel
from synth.parallel import map_jobs
from synth.study.analysis.models import Predictions

_PAIRS_A_BLOCK = 500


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
    blocks = np.array_split(pairs.to_frame().to_numpy(), len(pairs) // _PAIRS_A_BLOCK + 1)
    work = partial(_similarities, list(models.values()))
    scores = np.vstack(list(map_jobs(work, blocks, jobs=jobs, label="Comparing contours")))
    notes = [f"{name}: {model.provenance}" for name, model in models.items()]
    return Predictions(pd.DataFrame(scores[codes], trials.index, list(models)), notes)
