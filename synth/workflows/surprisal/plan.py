"""Which model and which prior each input of ``synth surprisal`` gets."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Any

from synth.drex import Model, estimate_priors
from synth.drex.priors import Priors, priors_from_others
from synth.errors import BatchError, SynthError, check_choice
from synth.files import PathLike
from synth.jsonio import read_json
from synth.melody import Melody
from synth.melody.corpus import melody_files
from synth.melody.named import definitions
from synth.parallel import attempt, divide
from synth.workflows.surprisal.inputs import Reader, Series, is_collection

log = logging.getLogger(__name__)

Inputs = PathLike | Melody | Iterable[PathLike | Melody]

# Timing is heard to about 2%. Without this noise, the rounding of a file's ticks would be surprising.
_TIMING_NOISE = 0.02


@dataclass(frozen=True)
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
    noise = [_TIMING_NOISE * (own == used == "lognormal") for own, used in zip(suited, chosen, strict=True)]
    return Model(**{"noise": noise, "min_variance": [sd**2 for sd in noise], **options})


def _names(series: Series) -> list[str | int]:
    """The series's name, however its path was spelt, then those of what it is a part or excerpt of."""
    name = os.path.realpath(series.source)
    wholes = [name[:i] for i in reversed(range(name.rfind(os.sep), len(name))) if name[i] == "#"]
    return [name, *wholes] if series.source else [id(series)]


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
    places = {_names(series)[0]: numbers[series.values.tobytes()] for series in pool}
    for job in members:
        place = next((places[own] for own in _names(job.series) if own in places), None)
        if place is None:
            yield Job(job.series, model, whole, name)
        elif others:
            yield Job(job.series, model, others[place], f"the {len(values) - 1} others in {name}")
        else:
            yield SynthError(
                f"{job.series.source}: cannot be its own prior; use --prior self, or name other melodies"
            )


def _own(model_for: Callable[[tuple[str, ...]], Model], series: Series) -> Job:
    try:
        model = model_for(series.distributions)
        model.layout(len(series.features)).prepare(series.values)
    except SynthError as error:
        raise SynthError(f"{series.source}: {error}") from error
    return Job(series, model, None, "its own opening")


def _jobs(
    reader: Reader, source: PathLike | list[PathLike | Melody], options: Mapping[str, Any]
) -> tuple[list[Job], list[SynthError]]:
    """A job for each input of a collection or a list, so far with its own opening as the prior."""
    series, failures = reader.read(source) if isinstance(source, list) else reader.read_collection(source)
    own = partial(_own, cache(partial(_model, options)))
    jobs, unfit = divide(attempt(own, each) for each in series)
    return jobs, failures + unfit


def _with_priors(jobs: list[Job], pool: list[Job], name: str) -> Iterator[Job | SynthError]:
    groups = defaultdict(list)
    for job in jobs:
        groups[job.series.kind, job.series.distributions].append(job)
    for (features, _), members in groups.items():
        if alike := [job.series for job in pool if job.series.kind == features]:
            yield from _pooled(members, alike, name)
        else:
            cause = f"{name} has no {', '.join(features)} for its prior; choose the features with --feature"
            yield from (SynthError(f"{job.series.source}: {cause}") for job in members)


def _with_folder_priors(jobs: list[Job], name: str) -> Iterator[Job | SynthError]:
    kinds = Counter(kind for kind, _ in {(job.series.kind, job.series.values.tobytes()) for job in jobs})
    shared = [job for job in jobs if kinds[job.series.kind] > 1]
    yield from _with_priors(shared, shared, name)
    for job in jobs:
        if kinds[job.series.kind] == 1:
            log.info(f"{job.series.source}: has no other like it in {name}, so its own opening is its prior")
            yield job


def places(sources: Iterable[PathLike | Melody]) -> Callable[[object], int]:
    """From a name or a failure to the place of the source that it begins with. Any other comes last."""
    names = [source.source if isinstance(source, Melody) else os.fspath(source) for source in sources]
    first = {name.rstrip("/\\"): place for place, name in reversed(list(enumerate(names)))}

    def place_of(named: object) -> int:
        text = str(named)
        beginnings = [text[: end.start()] for end in re.finditer(r"[#:,/\\]|$", text)]
        return next((first[name] for name in reversed(beginnings) if name in first), len(names))

    return place_of


def _batches(sources: Iterable[PathLike | Melody]) -> Iterator[PathLike | list[PathLike | Melody]]:
    """Each collection, and lists of the other sources, within which a result's name tells its source."""
    files: dict[str, PathLike | Melody] = {}
    for source in sources:
        file = None if isinstance(source, Melody) else os.fspath(source).partition("#")[0]
        if files and (file is None or file in files or is_collection(source)):
            yield list(files.values())
            files = {}
        if isinstance(source, Melody):
            yield [source]
        elif is_collection(source):
            yield source
        else:
            files[str(file)] = source
    if files:
        yield list(files.values())


def _in_order(jobs: list[Job], batch: PathLike | list[PathLike | Melody]) -> list[Job]:
    """The jobs of a batch in the order of its files. A file's tunes, and a corpus, keep their own."""
    if len(jobs) < 2 or (not isinstance(batch, list) and batch in definitions()):
        return jobs
    place_of = places(batch if isinstance(batch, list) else melody_files(batch))
    return sorted(jobs, key=lambda job: place_of(job.series.source))


def plan(
    reader: Reader, sources: list[PathLike | Melody], options: Mapping[str, Any], prior: PathLike | None
) -> tuple[list[Job], list[SynthError]]:
    """The jobs for ``sources``, in order, and the failures. ``prior`` is a source, "self", or None."""
    if not sources:
        raise SynthError("there is no input: name a melody, a table or a folder")
    pool = None
    if prior is not None and prior != "self":
        pool, spoilt = _jobs(reader, prior if is_collection(prior) else [prior], options)
        if spoilt:
            raise BatchError(spoilt, [])
    work, failures = [], []
    for batch in _batches(sources):
        try:
            jobs, unread = _jobs(reader, batch, options)
        except SynthError as error:
            jobs, unread = [], [error]
        without_prior: list[SynthError] = []
        if pool is not None:
            jobs, without_prior = divide(_with_priors(jobs, pool, str(prior)))
        elif prior is None and not isinstance(batch, list):
            jobs, without_prior = divide(_with_folder_priors(jobs, str(batch)))
        work += _in_order(jobs, batch)
        failures += unread + without_prior
    return work, failures
