"""Analysing and simulating an illusion study."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from synth.audio.inputs import RECORDINGS
from synth.errors import SynthError
from synth.features.table import NAMES
from synth.inputs import one_input
from synth.learn.models import TrainedModel
from synth.parallel import attempt
from synth.study.analysis.models import Predictions, load_models
from synth.study.analysis.population import Listeners, Population
from synth.study.analysis.report import Report
from synth.study.analysis.task import TWIN, TaskAnalysis
from synth.study.definition import STIMULI_FOLDER, fingerprint
from synth.study.tasks.illusion.artificial import ArtificialIllusion
from synth.study.tasks.illusion.report import illusion_report
from synth.study.tidy import StudyTables

log = logging.getLogger(__name__)


def _unchanged(path: Path, heard: str | None) -> None:
    if fingerprint(path) != heard and heard is not None:
        raise SynthError(f"{path}: has changed since it was rated; restore it")


def _clip_predictions(
    folder: Path,
    files: Sequence[str],
    heard: Mapping[str, str],
    models: Mapping[str, TrainedModel],
    jobs: int | None,
) -> Predictions:
    """Score each of ``files`` as ``synth score`` does, if it still has the fingerprint that was ``heard``."""
    from synth.scoring.measure import measure_all
    from synth.scoring.results import score_line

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
    notes = [f"{name}: {model.provenance}" for name, model in models.items()]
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


@dataclass
class IllusionAnalysis(TaskAnalysis):
    takes = ("model",)
    listeners = 55  # As in the thesis.
    effect = (
        "The effect is the rise in a clip's rating with one standard deviation of the model's score. "
        "Listeners and clips vary in their level. The model's success below is therefore planted, not "
        "earned."
    )
    stimuli_noun = "clips"

    def __post_init__(self) -> None:
        self._models = load_models(self.model, ["illusion", "musicality"], NAMES)
        self._planted: Predictions | None = None
        self._scores: dict[str, float] = {}

    def answer_ranges(self, tables: StudyTables) -> pd.DataFrame:
        """One answer throughout is possible in good faith: some people never hear song."""
        return super().answer_ranges(tables).head(0)

    def report(self, tables: StudyTables, trials: pd.DataFrame) -> Report:
        files, heard = list(trials["file"][~trials["practice"]].unique()), tables.design["audio"]
        predictions = self._planted or _clip_predictions(self.folder, files, heard, self._models, self.jobs)
        return illusion_report(trials, tables.samples, tables.design, predictions)

    def artificial(self, trials: pd.DataFrame, population: Population) -> Listeners:
        files = pd.Index(trials["file"][~trials["practice"]].unique())
        originals = files.str.removesuffix(TWIN)
        if new := [file for file in originals.unique() if file not in self._scores]:
            predictions = _clip_predictions(self.folder, new, {}, self._models, self.jobs)
            self._scores.update(predictions.scores.iloc[:, 0].reindex(new))
            # The first trials are those whose answers are stored and reported.
            self._planted = self._planted or predictions
        scores = pd.Series([self._scores[file] for file in originals], files)
        if scores.nunique() < 2:
            raise SynthError(
                "the model does not tell these clips apart, so no effect can be planted; add other clips"
            )
        return ArtificialIllusion(trials, population, scores)
