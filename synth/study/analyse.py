"""Analysing a listening study, and simulating one to pilot its design."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from synth.errors import SynthError, check_range
from synth.files import PathLike, atomic, check_free
from synth.learn.models import TrainedModel
from synth.parallel import worker_count
from synth.seeds import choose_seed, stream
from synth.study.analysis.exclusions import MIN_DONE, Rules, screen
from synth.study.analysis.groups import Groups, read_groups
from synth.study.analysis.models import clip_predictions, models_for, pair_predictions
from synth.study.analysis.output import Analysis, Destination
from synth.study.analysis.population import DEFAULT_EFFECT, DEFAULT_SD, Population, effects_by_condition
from synth.study.analysis.power import replications
from synth.study.analysis.predictions import Predictions
from synth.study.analysis.report import Report
from synth.study.analysis.report_listeners import listeners_report
from synth.study.analysis.report_power import power_report
from synth.study.analysis.simulation import PAPER_LISTENERS, Cohort, Listeners, check_size
from synth.study.database import database_path
from synth.study.definition import SETTINGS_FILE, load_study
from synth.study.settings import read_settings
from synth.study.store import Store
from synth.study.tidy import StudyTables, read_tables

Paths = PathLike | Iterable[PathLike]


def _listed(values: Paths | None) -> list[str]:
    return [
        os.fspath(value) for value in ([values] if isinstance(values, str | os.PathLike) else values or [])
    ]


def _predictor(
    task: str, folder: Path, heard: Mapping[str, str], models: Mapping[str, TrainedModel], jobs: int | None
) -> Callable[[pd.DataFrame], Predictions]:
    if task == "illusion":
        return lambda trials: clip_predictions(folder, list(trials["file"].unique()), heard, models, jobs)
    return partial(pair_predictions, models=models, jobs=jobs)


def _report(
    tables: StudyTables,
    rules: Rules,
    predict: Callable[[pd.DataFrame], Predictions],
    groups: Groups,
) -> Report:
    screened = screen(tables, rules)
    report, trials = listeners_report(screened), screened.trials[~screened.trials["practice"]]
    if trials.empty:
        return report
    if tables.task == "dichotic":
        from synth.study.analysis.report_dichotic import dichotic_report

        conditions = list(dict.fromkeys(tables.design["trials"]["conditions"]))
        return report + dichotic_report(trials, tables.samples, conditions)
    if tables.task == "illusion":
        from synth.study.analysis.report_illusion import illusion_report

        return report + illusion_report(screened.trials, tables.samples, tables.design, predict(trials))
    from synth.study.analysis.report_intonation import intonation_report

    return report + intonation_report(trials, predict(trials), groups)


def analyse_study(
    folder: PathLike,
    *,
    out: PathLike | None = None,
    model: Paths | None = None,
    min_done: float = MIN_DONE,
    exclude: str | Iterable[str] = (),
    keep: str | Iterable[str] = (),
    groups: PathLike | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> Analysis:
    """Analyse a study's data, and write a report, tables and figures to ``out`` (``folder``/analysis).

    A listener needs the share ``min_done`` of their trials. ``exclude`` leaves out listeners, and ``keep``
    overrides the rules for them. ``model`` names files from ``synth train`` to validate on illusion or
    intonation ratings, in place of the shipped model. ``groups`` is a table with a ``listener`` column, whose
    other columns sort an intonation study's listeners into groups to compare.

    >>> analysis = analyse_study("my-study")  # doctest: +SKIP
    >>> analysis.tables["effects"]  # doctest: +SKIP
    """
    folder, rules = Path(folder), Rules(min_done, _listed(exclude), _listed(keep))
    worker_count(jobs)
    title, tables = read_settings(folder / SETTINGS_FILE).title, read_tables(folder)
    if tables.participants.empty:
        raise SynthError(
            f"{folder}: nobody has taken part yet; use synth study serve, or synth study simulate"
        )
    destination = Destination(Path(out or folder / "analysis"), tables.simulated, force, [groups])
    destination.check()
    if groups is not None and tables.task != "intonation":
        raise SynthError("only an intonation study compares groups of listeners; leave out --groups")
    members = {} if groups is None else read_groups(groups, tables.participants)
    paths = _listed(model)
    predict = _predictor(tables.task, folder, tables.design["audio"], models_for(tables.task, paths), jobs)
    settings = asdict(rules) | {"model": paths, "groups": groups}
    return destination.write(
        _report(tables, rules, predict, members), task=tables.task, title=title, settings=settings
    )


def _artificial(
    task: str, trials: pd.DataFrame, population: Population, clips: Predictions | None
) -> Listeners:
    if task == "dichotic":
        from synth.study.analysis.artificial_attention import ArtificialAttention

        return ArtificialAttention(trials, population)
    from synth.study.analysis.artificial_ratings import ArtificialIllusion, ArtificialIntonation

    if clips is None:
        return ArtificialIntonation(trials, population)
    if clips.scores.iloc[:, 0].nunique() < 2:
        raise SynthError(
            "the model does not tell these clips apart, so no effect can be planted; add other clips"
        )
    return ArtificialIllusion(trials, population, clips.scores.iloc[:, 0])


def simulate_study(
    folder: PathLike,
    *,
    listeners: int | None = None,
    effect: float | Mapping[str, float] = DEFAULT_EFFECT,
    listener_sd: float = DEFAULT_SD,
    melody_sd: float = DEFAULT_SD,
    leap_effect: float = 0.0,
    runs: int = 200,
    model: PathLike | None = None,
    out: PathLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> Analysis:
    """Let artificial listeners take the study, report on them, and estimate power from ``runs`` such studies.

    ``listeners`` counts all conditions together, and defaults to the paper's number. ``effect`` is on the
    response's scale of 0 to 1: the shift in preference at the onset, or the change in rating with one SD
    of the ``model``'s score (illusion) or of distance (intonation). In a dichotic study one number
    goes to each condition but the controls, and ``leap_effect`` is added for each semitone of leap.
    ``melody_sd`` is the spread among melodies, clips or pairs. Real data is neither read nor changed.

    >>> simulate_study("my-study", listeners=80, effect={"short": 0.05}).tables["power"]  # doctest: +SKIP
    """
    study, seed = load_study(folder), choose_seed(seed)
    task, paths = study.settings.task, _listed(model)
    listeners = PAPER_LISTENERS[task] if listeners is None else listeners
    check_range("listeners", listeners, len(study.conditions))
    check_size(study, listeners)
    check_range("runs", runs, 0, 10_000)
    worker_count(jobs)
    if leap_effect and task != "dichotic":
        raise SynthError("only a dichotic study has leaps; leave out --leap-effect")
    population = Population(
        effects_by_condition(effect, study.conditions), listener_sd, melody_sd, leap_effect
    )
    destination = Destination(Path(out or study.folder / "simulated"), simulated=True, force=force)
    database = database_path(out or study.folder, simulated=True)
    destination.check()
    check_free(database, force=force)
    predict = _predictor(task, study.folder, {}, models_for(task, paths), jobs)

    with TemporaryDirectory() as scratch:
        draft = database_path(scratch, simulated=True)
        with Store(study, simulated=True, path=draft) as store:
            cohort = Cohort.enrol(store, listeners)
            clips = predict(cohort.trials[~cohort.trials["practice"]]) if task == "illusion" else None
            artificial = _artificial(task, cohort.trials, population, clips)
            cohort.answer(artificial, stream(seed, "answers"))
        tests = replications(artificial.replicate, runs, seed=seed, jobs=jobs) if runs else None
        report = power_report(task, population, listeners, seed, tests)
        report += _report(read_tables(draft), Rules(), lambda trials: clips or predict(trials), {})
        settings = asdict(population) | {"listeners": listeners, "runs": runs, "seed": seed, "model": paths}
        analysis = destination.write(report, task=task, title=study.settings.title, settings=settings)
        with draft.open("rb") as source, atomic(database, force=force) as copy:
            shutil.copyfileobj(source, copy)
    return analysis
