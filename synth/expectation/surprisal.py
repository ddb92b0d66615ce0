"""``synth surprisal``: D-REX on melodies, folders and tables."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth.drex import Model, run
from synth.errors import SynthError, check_choice, check_range
from synth.expectation.inputs import Reader
from synth.expectation.priors import Inputs, Job, plan, read_params
from synth.expectation.report import FORMATS, SurprisalReport, to_frame, write_reports
from synth.files import PathLike, check_free, check_not_input
from synth.inputs import gather, only_inputs
from synth.melody.inputs import MELODIES
from synth.parallel import conclude, divide, run_batch
from synth.tables import read_table

if TYPE_CHECKING:
    import pandas as pd


_STEPS_WORTH_THREADS = 1000
_MAX_PLOTTED_FEATURES = 12


def _run(
    job: Job, *, prior_length: int | None, entropy: bool, beliefs: bool, threshold: float | None
) -> SurprisalReport:
    try:
        result = run(
            job.series.values,
            job.model,
            job.priors,
            prior_length=prior_length,
            entropy=entropy,
            beliefs=beliefs,
        )
    except SynthError as error:
        raise SynthError(f"{job.series.source}: {error}") from error
    return SurprisalReport(job.series, job.model, result, job.prior_from, threshold)


def _figure_paths(plot: PathLike, count: int) -> list[Path]:
    path = Path(plot)
    return [path] if count == 1 else [path.with_stem(f"{path.stem}-{i + 1}") for i in range(count)]


def surprisal_reports(
    inputs: Inputs,
    *,
    features: str | Sequence[str] = (),
    prior: PathLike | None = None,
    prior_length: int | None = None,
    params: PathLike | None = None,
    entropy: bool = False,
    beliefs: bool = False,
    threshold: float | None = None,
    part: int | str | None = None,
    notes_per_second: float | None = None,
    out: PathLike | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> list[SurprisalReport]:
    """Run D-REX on melodies, tables of numbers, folders and named corpora, with a report for each sequence.

    ``features`` are any of pitch, interval, ioi and duration, or columns of a table. ``prior`` is ``"self"``
    for each sequence's own first half (or first ``prior_length`` values), or a file, folder or corpus. By
    default a folder's or corpus's sequences each get the prior of the others, and any other input its own.
    ``options`` are those of :class:`synth.drex.Model`, and win over those in the JSON file ``params``;
    ``hazard`` may also be a file with one value for each step. Changes are found by a test of the values, or
    with a ``threshold`` where the change probability first passes it. Reports are in the order of the inputs.
    """
    names = tuple(name.strip() for name in (features.split(",") if isinstance(features, str) else features))
    if len({name.lower() for name in names}) < len(names):
        raise SynthError("--feature names one feature twice: name each once")
    if prior_length is not None:
        check_range("prior-length", prior_length, 2)
    if threshold is not None:
        check_range("threshold", threshold, 0, 1)
    if notes_per_second is not None:
        check_range("notes-per-second", notes_per_second, 0.01, 1e6)
    entries = gather(inputs, MELODIES)
    if out is not None:
        check_choice(f"{out}: the extension", Path(out).suffix.lower(), FORMATS)
        check_not_input(
            [out], [*(given.source for given in only_inputs(entries)), prior, params, options.get("hazard")]
        )
        check_free(out, force=force)
        if beliefs and Path(out).suffix.lower() == ".csv":
            raise SynthError(f"{out}: a CSV file cannot hold the belief matrix; write .json or .mat")
    stored, given = read_params(params) if params is not None else ({}, None)
    chosen = {name: value for name, value in options.items() if value is not None}
    options = stored | chosen
    if isinstance(options.get("hazard"), str | os.PathLike):
        options["hazard"] = read_table(options["hazard"]).series()[1].ravel()
    if "gmm" not in Model(**options).distribution and chosen.keys() & {"beta", "max_components"}:
        raise SynthError("--beta and --max-components shape a mixture: add --distribution gmm, or omit them")
    own, pooled = prior == "self" or prior_length is not None, prior not in (None, "self")
    if own + pooled + (given is not None) > 1:
        raise SynthError(
            "the prior is set twice: give one of --prior, --prior-length and the priors in --params"
        )

    reader = Reader(names, part, notes_per_second, jobs)
    planned = plan(reader, entries, options, "self" if own or given is not None else prior)
    work, failures = divide(planned)
    if given is not None:
        work = [Job(job.series, job.model, given, os.fspath(params or "")) for job in work]
    if plot is not None:
        from synth.plots.figure import check_figure_path

        for job, path in zip(work, _figure_paths(plot, len(work)), strict=True):
            check_figure_path(path, force=force)
            check_range(
                f"{job.series.source}: the features to plot",
                len(job.series.features),
                1,
                _MAX_PLOTTED_FEATURES,
            )
    heavy = entropy or any(len(job.series.values) > _STEPS_WORTH_THREADS for job in work)
    reports, unfinished = run_batch(
        partial(_run, prior_length=prior_length, entropy=entropy, beliefs=beliefs, threshold=threshold),
        work,
        jobs=jobs if heavy else 1,
        threads=True,
        label="Modelling" if len(work) > 1 else None,
    )
    if reports and out is not None:
        write_reports(reports, out, force=force)
    if plot is not None:
        from synth.expectation.figure import figure_of
        from synth.plots.figure import save_figure

        for report, path in zip(reports, _figure_paths(plot, len(reports)), strict=True):
            save_figure(figure_of(report), path, force=force)
    return conclude(reports, failures + unfinished)


def surprisal_table(inputs: Inputs, **options: Any) -> "pd.DataFrame":
    """:func:`surprisal_reports` as one pandas table with a row for each note.

    >>> table = surprisal_table("chorales", features="pitch,interval")
    >>> table.groupby("source")["joint_surprisal"].mean().size
    39
    """
    return to_frame(surprisal_reports(inputs, **options))
