"""Running the models on a study's stimuli, so that its ratings can validate them."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.audio.inputs import RECORDINGS
from synth.errors import SynthError
from synth.files import PathLike
from synth.inputs import one_input
from synth.learn.models import Purpose, TrainedModel, load_model, shipped_model
from synth.parallel import attempt, map_jobs, worker_count
from synth.study.analysis.predictions import Predictions
from synth.study.definition import STIMULI_FOLDER, fingerprint

log = logging.getLogger(__name__)

_PAIRS_A_BLOCK = 500
#: Comparing this many pairs is worth the time and memory of one more process.
_PAIRS_A_WORKER = 15_000


def models_for(task: str, paths: Sequence[PathLike]) -> dict[str, TrainedModel]:
    """The models in ``paths`` by name or, if there are none, the one shipped for a study's ``task``."""
    kinds: list[Purpose]
    if task == "dichotic":
        if paths:
            raise SynthError("a dichotic study has no ratings to validate a model on; leave out --model")
        return {}
    if task == "illusion":
        from synth.features.table import NAMES

        kinds, features = ["illusion", "musicality"], NAMES
    else:
        from synth.intonation.measures import MEASURES

        kinds, features = ["similarity"], MEASURES
    names = [Path(path).name for path in paths]
    names = names if len(set(names)) == len(names) else [str(path) for path in paths]
    given = {
        name: load_model(path, tasks=kinds, features=features)
        for name, path in zip(names, paths, strict=True)
    }
    return given or {"shipped model": shipped_model(kinds[0])}


def _unchanged(path: Path, heard: str | None) -> None:
    if fingerprint(path) != heard and heard is not None:
        raise SynthError(f"{path}: has changed since it was rated; restore it")


def clip_predictions(
    folder: Path,
    files: Sequence[str],
    heard: Mapping[str, str],
    models: Mapping[str, TrainedModel],
    jobs: int | None,
) -> Predictions:
    """Score each of ``files`` as ``synth score`` does, if it still has the fingerprint that was ``heard``."""
    from synth.scoring.measure import measure_all
    from synth.scoring.results import describe, score_line

    paths = {str(folder / STIMULI_FOLDER / file): file for file in files}
    faults = {
        path: attempt(lambda path: _unchanged(Path(path), heard.get(paths[path])), path) for path in paths
    }
    intact = [path for path, fault in faults.items() if not fault]
    lines, failures = measure_all([one_input(path, RECORDINGS) for path in intact], jobs=jobs)
    results = {
        name: [score_line(line, {model.task: model}) for line in lines] for name, model in models.items()
    }
    measured = next(iter(results.values()))
    problems = [str(fault) for fault in (*faults.values(), *failures) if fault]
    problems += sorted({f"{each.source}: has two voices; make it mono" for each in measured if each.channel})
    notes = [f"{name}: {describe(model)}" for name, model in models.items()]
    if problems:
        notes.append(f"{len(problems)} of {len(paths)} clips could not be scored. The first: {problems[0]}")
        log.warning(notes[-1])

    scores = {
        name: {paths[each.source]: getattr(each, models[name].task) for each in own if not each.channel}
        for name, own in results.items()
    }
    features = {paths[each.source]: each.features for each in measured if not each.channel}
    table = pd.DataFrame(scores, dtype=float)
    if silent := table.isna().any(axis=1).sum():
        notes.append(
            f"{silent} of the clips have no score, for lack of notes. Table 6.2 counts them as predicted "
            "not to transform."
        )
    return Predictions(table, notes, pd.DataFrame(features, dtype=float).T)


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
    workers = min(worker_count(jobs), len(pairs) // _PAIRS_A_WORKER + 1)
    work = partial(_similarities, list(models.values()))
    scores = np.vstack(list(map_jobs(work, blocks, jobs=workers, label="Comparing contours")))
    notes = [f"{name}: {model.provenance}" for name, model in models.items()]
    return Predictions(pd.DataFrame(scores[codes], trials.index, list(models)), notes)
