"""The models that a study's ratings can validate, and what they say about its stimuli."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from synth.learn.models import Purpose, TrainedModel, load_model, shipped_model


@dataclass(frozen=True, eq=False)
class Predictions:
    """``scores`` has a column for each model, and a row for each clip (by file) or each trial.

    ``notes`` say what each model was fitted on, and which clips could not be scored.
    """

    scores: pd.DataFrame
    notes: list[str]
    features: pd.DataFrame = field(default_factory=pd.DataFrame)


def load_models(
    paths: Sequence[str], kinds: list[Purpose], features: Sequence[str]
) -> dict[str, TrainedModel]:
    """The models in ``paths`` by name or, if there are none, the shipped one of the first of ``kinds``."""
    names = [Path(path).name for path in paths]
    names = names if len(set(names)) == len(names) else [str(path) for path in paths]
    given = {
        name: load_model(path, tasks=kinds, features=features)
        for name, path in zip(names, paths, strict=True)
    }
    return given or {"shipped model": shipped_model(kinds[0])}
