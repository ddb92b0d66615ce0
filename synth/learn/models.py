"""Models and their files: versioned JSON that says what a model is for and what it was fitted on."""

import logging
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from synth import __version__
from synth.arrays import Floats
from synth.errors import SynthError
from synth.files import PathLike
from synth.formats import migrated
from synth.jsonio import plain, read_json, write_json
from synth.learn.predictors import PlainData, Predictor, Vector
from synth.options import Option, public

log = logging.getLogger(__name__)

FORMAT = "synth-model"
VERSION = 2
#: This rises when features come to be measured otherwise, so that a model fitted before can say so.
FEATURE_VERSION = 2
SHIPPED = Path(__file__).parent / "shipped"

Purpose = Literal["illusion", "musicality", "similarity"]
Rows = Sequence[Mapping[str, float | None]]

#: What differs from the first ``FEATURE_VERSION``.
_PHRASES_CHANGED = "its features have changed for song, for noisy recordings and for clips of 2 to 3 s"
_CHANGED = {
    "illusion": _PHRASES_CHANGED,
    "musicality": _PHRASES_CHANGED,
    "similarity": "its distances have changed for recordings and pitch tracks",
}


def feature_matrix(rows: Rows, names: Sequence[str]) -> Floats:
    """Examples x ``names``. A feature that a row lacks, or gives as None, is NaN."""
    return np.array([[row.get(name) for name in names] for row in rows], dtype=float).reshape(-1, len(names))


def reference_quantiles(outputs: Floats, count: int = 201) -> Floats:
    """Evenly spaced quantiles of a model's outputs on a reference set, for ``TrainedModel.reference``."""
    return np.quantile(outputs, np.linspace(0, 1, count))


class TrainedModel(PlainData):
    """One predictor, or an ensemble whose outputs are averaged.

    ``fitted_on`` is a sentence for the user, and ``caveat`` says what the score must not be taken for.
    ``simulated`` marks a fit to simulated listeners. With ``reference``, the model reports its output as a
    percentile, from 0 to 1, among those quantiles. ``details`` holds any further plain data about the fit.
    ``feature_version`` is the ``FEATURE_VERSION`` that it was fitted with.
    """

    task: Purpose
    fitted_on: str = Field(min_length=1)
    caveat: str = ""
    simulated: bool = False
    details: dict[str, Any] = Field(default_factory=dict)
    predictors: tuple[Predictor, ...] = Field(min_length=1)
    reference: Vector | None = None
    feature_version: int = FEATURE_VERSION

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.reference is not None and (len(self.reference) < 2 or (np.diff(self.reference) < 0).any()):
            raise ValueError("the reference should be two or more quantiles in rising order")
        return self

    @property
    def features(self) -> tuple[str, ...]:
        """Every feature that the model reads."""
        return tuple(dict.fromkeys(name for predictor in self.predictors for name in predictor.features))

    def predict(self, rows: Rows) -> Floats:
        """One score for each row of named features. An undefined feature counts as average."""
        output = np.mean([each(feature_matrix(rows, each.features)) for each in self.predictors], axis=0)
        if self.reference is None:
            return output
        # Interpolating from both ends puts a value that ties with several quantiles in the middle of them.
        levels = np.linspace(0, 1, len(self.reference))
        rising = np.interp(output, self.reference, levels)
        return (rising + np.interp(-output, -self.reference[::-1], levels[::-1])) / 2

    def contributions(self, rows: Rows) -> dict[str, Floats]:
        """For each feature, what it adds to each row's decision (see ``Predictor.contributions``)."""
        totals = {name: np.zeros(len(rows)) for name in self.features}
        for each in self.predictors:
            shares = each.contributions(feature_matrix(rows, each.features)) / len(self.predictors)
            for name, share in zip(each.features, shares.T, strict=True):
                totals[name] += share
        return totals

    @property
    def provenance(self) -> str:
        """What a reader of the model's output must be told."""
        simulated = (
            "Its ratings were simulated." if self.simulated and "simulated" not in self.fitted_on else ""
        )
        return " ".join(
            filter(None, [f"Model fitted on {self.fitted_on.rstrip('.')}.", simulated, self.caveat])
        )

    def __repr__(self) -> str:
        return f"<TrainedModel: {self.task}, on {len(self.features)} features>"

    def to_dict(self) -> dict[str, Any]:
        header = {"format": FORMAT, "version": VERSION, "synth": __version__, "features": self.features}
        return plain(header | self.model_dump())


ModelOut = Annotated[PathLike | None, Option("The model file. Default: TASK-model.json.", "FILE")]
ReportOut = Annotated[PathLike | None, Option("The HTML report. Default: beside the model.", "FILE")]


def output_paths(task: Purpose, out: PathLike | None, report: PathLike | None) -> tuple[Path, Path]:
    """Where the model goes, and where its report does: beside it, unless told otherwise."""
    model = Path(f"{task}-model.json" if out is None else out)
    return model, Path(model.parent / f"{model.stem}.html" if report is None else report)


def save_model(path: PathLike, model: TrainedModel, *, force: bool = False) -> Path:
    """Write a model file."""
    return write_json(path, model, force=force)


@public
def load_model(
    path: Annotated[PathLike, Option("A model file.")],
    *,
    tasks: Annotated[Collection[str] | None, Option("Refuse a model that is for none of these.")] = None,
    features: Annotated[Collection[str] | None, Option("Refuse a model that uses any other feature.")] = None,
) -> TrainedModel:
    """Read a model that ``train_illusion``, ``train_musicality`` or ``train_similarity`` wrote.

    >>> load_model("my-illusion.json").task
    'illusion'
    """
    data = read_json(path)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise SynthError(f"{path}: is not a synth model; give a file written by `synth train`")
    data = migrated(path, data, data.get("version"), [lambda first: first | {"feature_version": 1}])
    header = ("format", "version", "synth", "features")
    try:
        model = TrainedModel.model_validate({key: value for key, value in data.items() if key not in header})
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "model"
        cause = first["msg"].removeprefix("Value error, ")
        raise SynthError(f"{path}: is damaged ({place}: {cause}); train the model again") from error
    if tasks is not None and model.task not in tasks:
        raise SynthError(f"{path}: is a model of {model.task}; give a model of {' or '.join(tasks)}")
    if features is not None and (unknown := [name for name in model.features if name not in features]):
        raise SynthError(f"{path}: uses the unknown feature {unknown[0]!r}; train the model again")
    if model.feature_version < FEATURE_VERSION:
        log.warning(
            f"{path}: was trained with an earlier release, and {_CHANGED[model.task]}; "
            f"train it again with `synth train {model.task}`"
        )
    return model


@cache
def shipped_model(task: Purpose) -> TrainedModel:
    """The model that comes with synth for ``task``."""
    return load_model(SHIPPED / f"{task}.json", tasks=[task])
