"""What scoring returns, and applying the two models to measured phrases."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.features.line import Line, named
from synth.features.table import NAMES
from synth.files import PathLike
from synth.learn.models import SHIPPED, Purpose, TrainedModel, load_model, shipped_model
from synth.parallel import one_thread
from synth.results import Result, Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TASKS: tuple[Purpose, Purpose] = ("illusion", "musicality")
#: The name of the illusion model that has the thesis's own features and weights.
THESIS = "thesis"
NOTATED = "illusion needs sound, and this is a notated melody; `synth render` makes a recording of it"

#: Phrases given to a model at once, which bounds the memory that a kernel takes.
_CHUNK = 256


@dataclass(frozen=True, eq=False, slots=True)
class PhraseScore:
    """One point of the curve. ``start`` and ``end`` are in seconds."""

    start: float
    end: float
    illusion: float | None
    musicality: float | None
    values: Floats = field(repr=False)

    @property
    def features(self) -> dict[str, float]:
        """The phrase's features. NaN means undefined."""
        return named([self.values])[0]

    def to_dict(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "end": self.end,
            "illusion": self.illusion,
            "musicality": self.musicality,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Score(Result):
    """The scores and features of one source, or one ``channel`` of it, as means over its ``phrases``.

    ``reason`` says why a score is None. ``drivers`` gives, for each score, what each feature adds to the
    model's decision beyond an average phrase, largest first. ``models`` says what each score rests on.
    ``limits`` names those of transcription that a recording is beyond, such as ``chords``.
    """

    source: str
    channel: str | None
    illusion: float | None
    musicality: float | None
    reason: str | None
    features: dict[str, float | None]
    drivers: dict[str, dict[str, float]]
    phrases: list[PhraseScore]
    models: dict[str, str]
    limits: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """The source, with the ear if there is one."""
        return f"{self.source} ({self.channel})" if self.channel else self.source

    def summary(self) -> str:
        scores = [f"{name} {value:.2f}" for name in TASKS if (value := getattr(self, name)) is not None]
        return f"{self.label}, {', '.join(scores) or self.reason}"

    def rows(self) -> Iterator[dict[str, Any]]:
        """One row, with the scores and the mean features."""
        facts = {name: getattr(self, name) for name in ("source", "channel", *TASKS, "reason")}
        yield facts | {"phrases": len(self.phrases)} | self.features | {"limits": "; ".join(self.limits)}

    def plot(self) -> "Figure":
        return Scores([self]).plot()


class Scores(Results[Score]):
    """A list of scores. Its table has a row for each, and its figure shows them all."""

    def plot(self) -> "Figure":
        from synth.scoring.figure import score_figure

        return score_figure(self) if self else super().plot()

    def save_phrases(self, path: PathLike, *, force: bool = False) -> Path:
        """Write a CSV file with the scores and features of each phrase."""
        from synth.tables import write_csv

        rows = (
            [
                score.source,
                score.channel,
                each.start,
                each.end,
                each.illusion,
                each.musicality,
                *each.values.tolist(),
            ]
            for score in self
            for each in score.phrases
        )
        return write_csv(path, ["source", "channel", "start_s", "end_s", *TASKS, *NAMES], rows, force=force)


def listed_models(
    model: PathLike | TrainedModel | Iterable[PathLike | TrainedModel] | None,
) -> list[PathLike | TrainedModel]:
    """One model, several or none, as a list."""
    return [model] if isinstance(model, str | os.PathLike | TrainedModel) else list(model or ())


def choose_models(
    model: PathLike | TrainedModel | Iterable[PathLike | TrainedModel] | None,
    tasks: Iterable[Purpose] = TASKS,
) -> dict[Purpose, TrainedModel]:
    """The shipped model for each of ``tasks``, unless ``model`` gives another, or names ``THESIS``."""
    tasks = list(tasks)
    chosen: dict[Purpose, TrainedModel] = {}
    for each in listed_models(model):
        given = SHIPPED / f"{THESIS}.json" if each == THESIS else each
        loaded = given if isinstance(given, TrainedModel) else load_model(given, tasks=tasks, features=NAMES)
        if loaded.task not in tasks or not set(loaded.features) <= set(NAMES):
            raise SynthError(
                f"the model is not one of {' or '.join(tasks)} on synth's features; train it again"
            )
        if chosen.setdefault(loaded.task, loaded) is not loaded:
            raise SynthError(f"`model` was given two models of {loaded.task}; give one at most")
    return {task: chosen.get(task) or shipped_model(task) for task in tasks}


def _chunks(line: Line, model: TrainedModel) -> Iterable[list[dict[str, float]]]:
    values = line.values[line.counted(model.features)]
    return (named(values[start : start + _CHUNK]) for start in range(0, len(values), _CHUNK))


def curve(line: Line, model: TrainedModel) -> Floats:
    """The score of each phrase that counts for the model."""
    with one_thread():
        return np.concatenate([np.empty(0), *map(model.predict, _chunks(line, model))])


def _drivers(line: Line, model: TrainedModel) -> dict[str, float]:
    totals, count = dict.fromkeys(model.features, 0.0), line.counted(model.features).sum()
    with one_thread():
        for rows in _chunks(line, model):
            for name, shares in model.contributions(rows).items():
                totals[name] += float(shares.sum() / count)
    return dict(sorted(totals.items(), key=lambda item: -abs(item[1])))


def score_line(line: Line, models: dict[Purpose, TrainedModel]) -> Score:
    """Score each phrase with each model that applies, and take the means."""
    used = {
        task: model
        for task, model in models.items()
        if not line.reason and not (line.notated and task == "illusion")
    }
    points: dict[str, dict[int, float]] = {task: {} for task in TASKS}
    for task, model in used.items():
        counted = np.flatnonzero(line.counted(model.features)).tolist()
        points[task] = dict(zip(counted, curve(line, model).tolist(), strict=True))
    illusion, musicality = (
        float(np.mean([*points[task].values()])) if task in used else None for task in TASKS
    )
    spans = line.spans.round(6).tolist()
    return Score(
        source=line.source,
        channel=line.channel.name if line.channel else None,
        illusion=illusion,
        musicality=musicality,
        reason=line.reason or (NOTATED if line.notated else None),
        features={name: None if np.isnan(value) else value for name, value in line.summary().items()},
        drivers={task: _drivers(line, model) for task, model in used.items()},
        phrases=[
            PhraseScore(
                spans[index][0],
                spans[index][1],
                points["illusion"].get(index),
                points["musicality"].get(index),
                line.values[index],
            )
            for index in sorted(points["illusion"] | points["musicality"])
        ],
        models={task: model.provenance for task, model in used.items()},
        limits=line.limits,
    )
