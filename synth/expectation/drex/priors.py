"""Which model and which prior each input of ``synth surprisal`` gets."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Any

from synth.drex import Model, estimate_priors
from synth.drex.priors import Priors, priors_from_others
from synth.errors import BatchError, SynthError, check_choice, naming
from synth.expectation.inputs import Batch, Series, is_named
from synth.files import PathLike
from synth.jsonio import read_json
from synth.parallel import attempt, divide

log = logging.getLogger(__name__)

# Timing is heard to about 2%. Without this noise, the rounding of a file's ticks would be surprising.
TIMING_NOISE = 0.02


@dataclass(frozen=True, eq=False)
class Job:
    """One run of the model. Without ``priors`` it takes them from the opening."""

    series: Series
    model: Model
    priors: Priors | None
    prior_from: str


def read_params(path: PathLike) -> tuple[dict[str, Any], Priors | None]:
    """The options and priors in a JSON file. There, as in the MATLAB code, D is 1 unless given."""
    data, known = read_json(path), [field.name for field in fields(Model)]
    if not (isinstance(data, dict) and {"options", "priors"} & data.keys()):
        raise SynthError(f'{path}: must be a JSON object with "options", "priors" or both')
    options, priors = data.get("options") or {}, data.get("priors")
    if not (isinstance(options, dict) and isinstance(priors, list | None)):
        raise SynthError(
            f'{path}: "options" must be an object, and "priors" a list with one for each feature'
        )
    for name in options:
        check_choice(f"{path}: an option's name", name, known)
    return {"D": 1, **options}, priors


def _model(options: Mapping[str, Any], suited: tuple[str, ...]) -> Model:
    """The model for features whose own distributions are ``suited``. Of those, timing is the log-normal."""
    options = {"distribution": suited, **options}
    chosen = Model(**options).layout(len(suited)).distributions
    noise = [TIMING_NOISE * (own == used == "lognormal") for own, used in zip(suited, chosen, strict=True)]
    return Model(**{"noise": noise, "min_variance": [sd**2 for sd in noise], **options})


def _names(series: Series) -> list[str]:
    """The series's name, however its path was spelt, then those of what it is a part or excerpt of."""
    name = os.path.realpath(series.source)
    wholes = [name[:i] for i in reversed(range(name.rfind(os.sep), len(name))) if name[i] == "#"]
    return [name, *wholes]


def _pooled(members: Sequence[Job], pool: Sequence[Series], name: str) -> Iterator[Job | SynthError]:
    """``members``, which share their model, each with the prior of ``pool`` less itself and its copies."""
    distinct = {series.values.tobytes(): series.values for series in pool}
    model, values = members[0].model, list(distinct.values())
    try:
        others = list(priors_from_others(values, model)) if values[1:] else []
        whole = estimate_priors(values, model)
    except SynthError as error:
        yield from (SynthError(f"{job.series.source}: with {name} as a prior: {error}") for job in members)
        return
    numbers = {contents: i for i, contents in enumerate(distinct)}
    named = [series for series in pool if is_named(series.source)]
    places = {_names(series)[0]: numbers[series.values.tobytes()] for series in named}
    unnamed = {series.values.tobytes() for series in pool if not is_named(series.source)}
    for job in members:
        contents = job.series.values.tobytes()
        if is_named(job.series.source) and contents not in unnamed:
            place = next((places[own] for own in _names(job.series) if own in places), None)
        else:  # An array has no name to be recognised by.
            place = numbers.get(contents)
        if place is None:
            yield Job(job.series, model, whole, name)
        elif others:
            yield Job(job.series, model, others[place], f"the {len(values) - 1} others in {name}")
        else:
            yield SynthError(
                f"{job.series.source}: cannot be its own prior; use `prior='self'`, or name other melodies"
            )


def _own(model_for: Callable[[tuple[str, ...]], Model], series: Series) -> Job:
    with naming(series.source):
        model = model_for(series.distributions)
        model.layout(len(series.features)).prepare(series.values)
    return Job(series, model, None, "its own opening")


def _with_priors(jobs: list[Job], pool: list[Job], name: str) -> dict[Job, Job | SynthError]:
    groups = defaultdict(list)
    for job in jobs:
        groups[job.series.kind, job.series.distributions].append(job)
    outcomes: dict[Job, Job | SynthError] = {}
    for (features, _), members in groups.items():
        if alike := [job.series for job in pool if job.series.kind == features]:
            outcomes |= zip(members, _pooled(members, alike, name), strict=True)
        else:
            cause = f"{name} has no {', '.join(features)} for its prior; choose the features with `features`"
            outcomes |= {job: SynthError(f"{job.series.source}: {cause}") for job in members}
    return outcomes


def _with_folder_priors(jobs: list[Job], name: str) -> dict[Job, Job | SynthError]:
    kinds = Counter(kind for kind, _ in {(job.series.kind, job.series.values.tobytes()) for job in jobs})
    for job in jobs:
        if kinds[job.series.kind] == 1:
            log.info(f"{job.series.source}: has no other like it in {name}, so its own opening is its prior")
    shared = [job for job in jobs if kinds[job.series.kind] > 1]
    return _with_priors(shared, shared, name)


def plan(batch: Batch, options: Mapping[str, Any]) -> list[Job | SynthError]:
    """The job or the failure of each series."""
    own = partial(attempt, partial(_own, cache(partial(_model, options))))
    outcomes = {series: own(series) for series in batch.series}
    with_priors: dict[Job, Job | SynthError] = {}
    for name, pool, members in batch.groups():
        jobs = divide(outcomes[series] for series in members)[0]
        if batch.pool:
            teachers, spoilt = divide(map(own, pool))
            if spoilt:
                raise BatchError(spoilt, [])
            with_priors |= _with_priors(jobs, teachers, name)
        elif pool:
            with_priors |= _with_folder_priors(jobs, name)
    return [with_priors.get(job, job) if isinstance(job, Job) else job for job in outcomes.values()]
