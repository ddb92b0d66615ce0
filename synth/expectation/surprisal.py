"""``synth surprisal``: what a listener makes of melodies, folders and tables."""

import inspect
import logging
import os
from collections.abc import Callable, Sequence
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, cast

import numpy as np

from synth import drex
from synth.arrays import Floats, as_floats
from synth.drex.priors import Priors
from synth.errors import BatchError, SynthError, check_choice, check_range
from synth.expectation.inputs import Batch, Series
from synth.expectation.listener import DEFAULT_MODEL, Listener, ModelChoice, listener_for
from synth.expectation.ppm import options as ppm
from synth.expectation.reader import Reader, entries_of, is_numbers, one_for_each_trial
from synth.expectation.report import FORMATS, SurprisalReports
from synth.files import FIGURE_SUFFIXES, PathLike, check_free, check_not_input, check_output
from synth.inputs import only_inputs
from synth.melody.corpus import Corpus, load_melody
from synth.melody.inputs import MELODIES
from synth.options import Force, Jobs, Option, Part, Plot, public
from synth.parallel import attempt, divide

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

Parameters = ParamSpec("Parameters")

_MAX_PLOTTED_FEATURES = 12

Order = Annotated[
    int | str | Sequence[int] | None,
    Option("D-REX's order, or one for each feature. Default: 2; for gmm, 1.", "N"),
]
Distribution = Annotated[
    str | Sequence[str] | None,
    Option("gaussian, lognormal, gmm or poisson, or one for each feature.", "NAME"),
]
Hazard = Annotated[
    float | PathLike | Sequence[float] | None,
    Option("The probability of a change, or one for each step. Default: 0.01.", "P|FILE"),
]
Noise = Annotated[
    float | str | Sequence[float] | None, Option("Observation noise, or one for each feature.", "SD")
]
Memory = Annotated[int | None, Option("Hypotheses kept. Makes time linear.", "N")]
MaxHypotheses = Annotated[int | None, Option("Prune the weakest hypotheses beyond this many.", "N")]
Fill = Annotated[float | None, Option("What stands for missing context. Default: the prior's mean.", "X")]
MaxComponents = Annotated[int | None, Option("The most components of a mixture. Default: 10.", "N")]
Beta = Annotated[float | None, Option("The density below which a mixture grows.", "X")]
MinVariance = Annotated[float | Sequence[float] | None, Option("The least variance of an estimated prior.")]


@public
def surprisal(
    values: Annotated[Any, Option("Numbers, as time or time × feature, or a melody.")],
    D: Order = None,
    *,
    model: ModelChoice = DEFAULT_MODEL,
    priors: Annotated[
        Priors | None, Option("A prior for each feature. Default: from the first half.")
    ] = None,
    distribution: Distribution = None,
    hazard: Hazard = None,
    noise: Noise = None,
    memory: Memory = None,
    max_hypotheses: MaxHypotheses = None,
    fill: Fill = None,
    max_components: MaxComponents = None,
    beta: Beta = None,
    min_variance: MinVariance = None,
) -> Floats:
    """One surprisal in bits for each observation; with several features, their joint surprisal.

    A missing value (NaN) has NaN surprisal. All options but ``model`` are D-REX's.

    >>> int(surprisal([60, 62, 64, 62, 60, 62, 64, 62, 80, 62], D=2).argmax())
    8
    """
    # Gathering the options takes a fifth as long as a melody's surprisal, so the usual call skips it.
    if (
        priors is distribution is hazard is noise is memory is max_hypotheses is None
        and fill is max_components is beta is min_variance is None
        and model == DEFAULT_MODEL
        and is_numbers(values)
    ):
        return drex.surprisal(values, D)  # type: ignore[arg-type]
    given = locals().items()
    options = {name: value for name, value in given if value is not None and name not in ("values", "model")}
    is_melody = not is_numbers(values) and (isinstance(values, str | os.PathLike) or MELODIES.claims(values))
    if model == DEFAULT_MODEL:
        return drex.surprisal(load_melody(values).pitches if is_melody else values, **options)
    heard = load_melody(values) if is_melody else as_floats("the input", values)
    return surprisal_reports(heard, model=listener_for(model, **options))[0].joint_surprisal


def _pool(reader: Reader, prior: Any) -> tuple[str | None, list[Series]]:
    """The name of what the listener is to learn from, and its series."""
    if prior is None or (isinstance(prior, str) and prior == "self"):
        return prior, []
    pool, spoilt = divide(reader.read(entries_of(prior)))
    if spoilt:
        raise BatchError(spoilt, SurprisalReports())
    if isinstance(prior, str | os.PathLike):
        return "self/" if prior == Path("self") else os.fspath(prior), pool
    return prior.name if isinstance(prior, Corpus) else "the given melodies", pool


def _feature_names(features: str | Sequence[str] | None, listener: Listener) -> tuple[str, ...]:
    if features is None:
        return ()
    listed = features.split(",") if isinstance(features, str) else np.ravel(features)
    names = tuple(str(name).strip() for name in listed)
    if len({name.lower() for name in names}) < len(names):
        raise SynthError("`features` names one feature twice: name each once")
    if not listener.continuous:
        for name in names:
            check_choice(f"for the model {listener.name}, `features`", name.lower(), listener.features)
    return names


def _figure_paths(plot: PathLike, count: int) -> list[Path]:
    path = Path(plot)
    return [path] if count == 1 else [path.with_stem(f"{path.stem}-{i + 1}") for i in range(count)]


def _check_figures(plot: PathLike, inputs: Sequence[Series], force: bool) -> None:
    for series, path in zip(inputs, _figure_paths(plot, len(inputs)), strict=True):
        check_output(path, FIGURE_SUFFIXES, force=force)
        check_range(f"{series.source}: the features to plot", len(series.features), 1, _MAX_PLOTTED_FEATURES)


@public
def surprisal_reports(
    inputs: Annotated[
        Any, Option("Melodies, recordings, tables or arrays of numbers, folders or corpora.", "INPUT...")
    ],
    *,
    model: ModelChoice = DEFAULT_MODEL,
    features: Annotated[
        str | Sequence[str] | None,
        Option("Of pitch, interval, ioi, duration, or a table's columns. Default: pitch, or all.", "LIST"),
    ] = None,
    D: Order = None,
    distribution: Distribution = None,
    hazard: Hazard = None,
    noise: Noise = None,
    memory: Memory = None,
    max_hypotheses: MaxHypotheses = None,
    fill: Fill = None,
    max_components: MaxComponents = None,
    beta: Beta = None,
    min_variance: MinVariance = None,
    viewpoints: ppm.Viewpoints = None,
    store: ppm.Store = None,
    escape: ppm.Escape = None,
    order_bound: ppm.OrderBound = None,
    update_exclusion: ppm.UpdateExclusion = None,
    alphabet: ppm.Alphabet = None,
    key: ppm.Tonality = None,
    prior: Annotated[
        Any,
        Option(
            "What to learn from. Default: a folder's others, or else the own first half (ppm: chorales).",
            "self|SOURCE",
        ),
    ] = None,
    prior_length: Annotated[int | None, Option("Take the prior from the first N values.", "N", 2)] = None,
    params: Annotated[
        PathLike | None, Option("JSON with options and priors. Other options win.", "FILE")
    ] = None,
    entropy: Annotated[bool, Option("Add the entropy of each prediction.")] = False,
    predictions: Annotated[bool, Option("Add the distribution of each next note (JSON and .mat).")] = False,
    regressors: Annotated[
        float | None,
        Option("Make signals for EEG or MEG at this rate, which `out` then holds.", "HZ", 1, 48_000),
    ] = None,
    beliefs: Annotated[bool, Option("Add the full belief matrix (JSON and .mat).")] = False,
    threshold: Annotated[
        float | None,
        Option("The change probability that counts as a change. Default: test the values.", "P", 0, 1),
    ] = None,
    part: Part = None,
    notes_per_second: Annotated[
        float | None, Option("Time the notes at this even rate.", "N", 0.01, 1e6)
    ] = None,
    out: Annotated[
        PathLike | None, Option("Write .csv, .json or .mat; regressors also .npz.", "FILE")
    ] = None,
    plot: Plot = None,
    force: Force = False,
    jobs: Jobs = None,
) -> SurprisalReports:
    """A listener's surprisal at each note of melodies, or each row of tables. Reports keep their order.

    >>> (report,) = surprisal_reports("chorales/7", predictions=True)
    >>> len(report.predictions[0].probabilities) - len(report.surprisal)
    1
    """
    listener = listener_for(
        model,
        D=D,
        distribution=distribution,
        hazard=hazard,
        noise=noise,
        memory=memory,
        max_hypotheses=max_hypotheses,
        fill=fill,
        max_components=max_components,
        beta=beta,
        min_variance=min_variance,
        viewpoints=viewpoints,
        store=store,
        escape=escape,
        order_bound=order_bound,
        update_exclusion=update_exclusion,
        alphabet=alphabet,
        key=key,
        prior_length=prior_length,
        params=params,
        beliefs=beliefs,
        threshold=threshold,
    )
    names = _feature_names(features, listener)
    entries = entries_of(inputs)
    if regressors is not None:
        entries = one_for_each_trial(entries)
    if out is not None:
        check_choice(f"{out}: the extension", Path(out).suffix.lower(), FORMATS)
        check_not_input([out], [*(given.source for given in only_inputs(entries)), prior, params, hazard])
        check_free(out, force=force)
        if Path(out).suffix.lower() == ".npz" and regressors is None:
            raise SynthError(f"{out}: only regressors are written as .npz; add `regressors`, or write .csv")
        if (beliefs or predictions) and Path(out).suffix.lower() == ".csv":
            matrix = "the belief matrix" if beliefs else "the predictions"
            raise SynthError(f"{out}: a CSV file cannot hold {matrix}; write .json or .mat")

    reader = Reader(names, part, notes_per_second, jobs, melodies_only=not listener.continuous)
    read = reader.read(entries)
    series = divide(read)[0]
    if plot is not None:
        _check_figures(plot, series, force)
    batch = Batch(series, *_pool(reader, prior), entropy or regressors is not None, predictions, jobs)
    outcomes = iter(listener.reports(batch))
    if regressors is not None:
        signals = methodcaller("with_regressors", regressors)
        outcomes = (each if isinstance(each, SynthError) else attempt(signals, each) for each in outcomes)
    done, failures = divide(next(outcomes) if isinstance(each, Series) else each for each in read)
    reports = SurprisalReports(done)
    if reports and out is not None:
        if regressors is None or Path(out).suffix.lower() == ".json":
            reports.save(out, force=force)
        elif failures:
            log.warning(
                f"{out}: was not written, since later trials would take the places of those that failed"
            )
        else:
            reports.save_regressors(out, force=force)
    if plot is not None:
        for report, path in zip(reports, _figure_paths(plot, len(reports)), strict=True):
            report.save(path, force=force)
    return reports.or_raise(failures)


def _as_table(reports: Callable[Parameters, SurprisalReports]) -> Callable[Parameters, "pd.DataFrame"]:
    """The function with the same parameters that returns the reports' table."""

    def surprisal_table(*inputs: Parameters.args, **options: Parameters.kwargs) -> "pd.DataFrame":
        """:func:`surprisal_reports` as one pandas table with a row for each note.

        >>> table = surprisal_table("chorales", features="pitch,interval")
        >>> table.groupby("source")["joint_surprisal"].mean().size
        39
        """
        try:
            return reports(*inputs, **options).table()
        except BatchError as error:
            raise BatchError(error.failures, SurprisalReports(error.results).table()) from None

    declared = inspect.signature(inspect.unwrap(reports))
    cast(Any, surprisal_table).__signature__ = declared.replace(return_annotation="pd.DataFrame")
    surprisal_table.__qualname__ = surprisal_table.__name__
    return public(surprisal_table)


surprisal_table = _as_table(surprisal_reports)
