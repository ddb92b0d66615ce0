"""D-REX behind the Listener interface."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from synth.arrays import Floats
from synth.drex import Filter, Model
from synth.drex.priors import Priors
from synth.errors import SynthError
from synth.expectation.drex.priors import Job, plan, read_params
from synth.expectation.drex.report import next_value, report_of
from synth.expectation.inputs import MELODY_FEATURES, Batch
from synth.expectation.listener import Hearing, Listener, as_text, span_of
from synth.expectation.report import Prediction, SurprisalReport
from synth.files import PathLike
from synth.melody import Melody
from synth.parallel import attempt, map_jobs
from synth.tables import read_table

# The orders of Figure 4 in Kothinti et al. (2020).
_SHORT_D, _LONG_D = 2, 8


@dataclass
class _Hearing(Hearing):
    state: Filter

    def hear(self, pitches: Floats) -> Floats:
        return self.state.observe(pitches).joint_surprisal

    def predict(self, feature: str = "pitch") -> Prediction:
        if feature != "pitch":
            raise SynthError(f"note by note, D-REX hears pitch alone; for {feature}, ask for a whole report")
        return next_value(self.state, feature)

    def copy(self) -> Self:
        return replace(self, state=self.state.copy())

    def score(self, continuations: Floats) -> Floats:
        return self.state.score(continuations)


@dataclass(frozen=True, eq=False)
class Drex(Listener):
    """The options are those of :func:`synth.surprisal_reports` and :class:`synth.drex.Model`.

    In a search, ``D`` is the range that each step's order is drawn from, and the opening gives the prior.
    """

    name: ClassVar = "drex"
    features: ClassVar = tuple(MELODY_FEATURES)
    continuous: ClassVar = True
    span_option: ClassVar = "D"

    D: Any = None
    distribution: str | Sequence[str] | None = None
    hazard: float | Sequence[float] | PathLike | None = None
    noise: str | float | Sequence[float] | None = None
    memory: int | None = None
    max_hypotheses: int | None = None
    fill: float | None = None
    max_components: int | None = None
    beta: float | None = None
    min_variance: float | Sequence[float] | None = None
    priors: Priors | None = None
    prior_length: int | None = None
    params: PathLike | None = None
    beliefs: bool = False
    threshold: float | None = None

    def _model_options(self) -> dict[str, Any]:
        """Those that were given, with any text read as the command line takes it."""
        given = {field.name: getattr(self, field.name) for field in fields(Model)}
        readers: dict[str, Callable[[str], Any]] = {"D": int, "distribution": str.lower, "noise": float}
        for name, read in readers.items():
            if isinstance(text := given[name], str):
                try:
                    given[name] = [read(item.strip()) for item in text.split(",")]
                except ValueError as error:
                    cure = "give a number, or one for each feature"
                    raise SynthError(f"`{name}` cannot be {text!r}: {cure}") from error
        if isinstance(self.hazard, str):
            with suppress(ValueError):
                given["hazard"] = float(self.hazard)
        return {name: value for name, value in given.items() if value is not None}

    def start(self, melody: Melody, opening: int) -> Hearing:
        model = Model(**replace(self, **self.marks)._model_options())
        if self.priors is not None:
            return _Hearing(Filter(model, self.priors))
        return _Hearing(Filter.from_opening(melody.pitches[:opening], model))

    def reports(self, batch: Batch) -> list[SurprisalReport | SynthError]:
        stored, priors = ({}, self.priors) if self.params is None else read_params(self.params)
        chosen = self._model_options()
        options = stored | chosen
        if isinstance(options.get("hazard"), str | os.PathLike):
            options["hazard"] = read_table(options["hazard"]).series()[1].ravel()
        if "gmm" not in Model(**options).distribution and chosen.keys() & {"beta", "max_components"}:
            raise SynthError(
                "`beta` and `max_components` shape a mixture: add `distribution='gmm'`, or omit them"
            )
        own = batch.prior == "self" or self.prior_length is not None
        if own + bool(batch.pool) + (priors is not None) > 1:
            raise SynthError(
                "the prior is set twice: give one of `prior`, `prior_length` and the priors in `params`"
            )

        planned = plan(replace(batch, prior="self") if own or priors is not None else batch, options)
        work = [job for job in planned if isinstance(job, Job)]
        if priors is not None:
            work = [replace(job, priors=priors, prior_from=str(self.params or "those given")) for job in work]
        asked = {name: getattr(self, name) for name in ("prior_length", "beliefs", "threshold")}
        run = partial(attempt, partial(report_of, batch=batch.settings, **asked))
        done = list(map_jobs(run, work, jobs=batch.jobs, label="Modelling" if work[1:] else None))[::-1]
        return [done.pop() if isinstance(job, Job) else job for job in planned]

    @property
    def _range(self) -> Any:
        return "short" if self.D is None else as_text(self.D)

    @property
    def span(self) -> tuple[int, int]:
        return span_of("D", self._range)

    def check_opening(self, notes: int) -> None:
        D = self.span[1]
        if notes < max(D, 2):
            raise SynthError(
                f"too short for D = {D}: the opening needs {max(D, 2)} notes and has {notes}; "
                "use a longer melody, a later `onset` or a smaller `D`"
            )

    def draw(self, rng: np.random.Generator) -> Listener:
        low, high = self.span
        return replace(self, D=int(rng.integers(low, high + 1)))

    @property
    def measure(self) -> Listener:
        return replace(self, **self.marks)

    @property
    def yardsticks(self) -> Sequence[Listener]:
        return [replace(self, D=D) for D in (_SHORT_D, _LONG_D)]

    @property
    def marks(self) -> dict[str, Any]:
        """One D stands for a range: the paper's for ``long``, and otherwise the middle."""
        return {"D": _LONG_D if str(self.D).strip().lower() == "long" else sum(self.span) // 2}

    def settings(self) -> dict[str, Any]:
        return Listener.settings(replace(self, D=None)) | {"D": self._range}
