"""Scoring recordings and melodies for the speech-to-song illusion and for musicality."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from synth.errors import SynthError, check_choice
from synth.features.line import measure_line
from synth.features.phrases import phrases_of
from synth.features.table import FEATURES, NAMES
from synth.files import PathLike, check_free, check_not_input
from synth.jsonio import write_json
from synth.learn.models import Model, shipped_model
from synth.melody import Melody
from synth.parallel import conclude
from synth.workflows.scoring.measure import Source, measure_all, sources_in
from synth.workflows.scoring.results import TASKS, Score, choose_models, curve, score_line

log = logging.getLogger(__name__)


def score(
    inputs: Source | Iterable[Source],
    *,
    model: PathLike | Model | Iterable[PathLike | Model] | None = None,
    part: int | str | None = None,
    out: PathLike | None = None,
    phrases: PathLike | None = None,
    plot: PathLike | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> list[Score]:
    """Score recordings, melodies, corpus ids and folders: one result each, or one for each dichotic ear.

    ``illusion`` is a percentile among phrases of read speech, and ``musicality`` runs from speech and
    scrambled notes (0) to song and composed melody (1). Input of over 3 s is scored phrase by phrase, and
    gets the mean. ``model`` replaces the shipped model of its task. ``out`` is a .json or .csv file,
    ``phrases`` a .csv file with a row for each phrase, and ``plot`` a figure. Files that cannot be read raise
    a ``BatchError`` once the others are done.

    >>> (result,) = score("chorales/7")
    >>> result.musicality, result.features["key_fit"]
    """
    _check_outputs(out, phrases, plot, force)
    given = [model] if isinstance(model, str | os.PathLike | Model) else list(model or ())
    models, sources = choose_models(given), sources_in(inputs)
    check_not_input([out, phrases], [*sources, *given])
    lines, failures = measure_all(sources, part=part, jobs=jobs)
    results = [score_line(line, models) for line in lines]
    lacking = [
        each.name for each in FEATURES if each.needs_sound and each.name in models["musicality"].features
    ]
    if lacking and any(line.notated for line in lines):
        log.warning(
            f"The musicality model uses {', '.join(lacking)}, which count as average in notated melodies."
        )
    if results and out is not None:
        _write_results(out, results, force)
    if results and phrases is not None:
        _write_phrases(phrases, results, force)
    if results and plot is not None:
        from synth.plots.figure import save_figure
        from synth.plots.score import score_figure

        save_figure(score_figure(results), plot, force=force)
    return conclude(results, failures)


def _check_outputs(
    out: PathLike | None, phrases: PathLike | None, plot: PathLike | None, force: bool
) -> None:
    for path, suffixes in ((out, (".json", ".csv")), (phrases, (".csv",))):
        if path is not None:
            check_choice(f"{path}: the extension", Path(path).suffix.lower(), suffixes)
    if out is not None and phrases is not None and Path(out).resolve() == Path(phrases).resolve():
        raise SynthError(f"{out}: is given for both --out and --phrases; use two names")
    check_free(out, phrases, force=force)
    if plot is not None:
        from synth.plots.figure import check_figure_path

        check_figure_path(plot, force=force)


def _write_results(path: PathLike, results: Sequence[Score], force: bool) -> None:
    if Path(path).suffix.lower() == ".json":
        write_json(path, results, force=force)
        return
    from synth.tables import write_csv

    rows = (
        [r.source, r.channel, r.illusion, r.musicality, r.reason, len(r.phrases), *r.features.values()]
        for r in results
    )
    write_csv(path, ["source", "channel", *TASKS, "reason", "phrases", *NAMES], rows, force=force)


def _write_phrases(path: PathLike, results: Sequence[Score], force: bool) -> None:
    from synth.tables import write_csv

    rows = (
        [r.source, r.channel, p.start, p.end, p.illusion, p.musicality, *p.values.tolist()]
        for r in results
        for p in r.phrases
    )
    write_csv(path, ["source", "channel", "start_s", "end_s", *TASKS, *NAMES], rows, force=force)


def musicality_of(melody: Melody) -> float | None:
    """The shipped musicality of a notated melody, as :func:`score` gives it. None for a single pitch."""
    model = shipped_model("musicality")
    scores = curve(measure_line(phrases_of(melody), wanted=model.features), model)
    return float(scores.mean()) if len(scores) else None
