"""Analysing a listening study, and simulating one to pilot its design."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from synth.errors import SynthError, check_range
from synth.files import PathLike, atomic, check_free
from synth.options import Force, Jobs, Option, Seed, public
from synth.seeds import choose_seed, stream
from synth.study.analysis.exclusions import MIN_DONE, Rules, listeners_report
from synth.study.analysis.groups import read_groups
from synth.study.analysis.output import Analysis, Destination
from synth.study.analysis.population import DEFAULT_EFFECT, DEFAULT_SD, Population
from synth.study.analysis.power import replications
from synth.study.analysis.report import Report
from synth.study.analysis.report_power import power_report
from synth.study.analysis.simulation import Cohort, check_size
from synth.study.analysis.task import TaskAnalysis
from synth.study.database import database_path
from synth.study.definition import SETTINGS_FILE, StudyFolder, load_study
from synth.study.settings import read_settings
from synth.study.store import Store
from synth.study.task import refuse_unused
from synth.study.tasks import task_named
from synth.study.tidy import StudyTables, read_tables

Paths = PathLike | Iterable[PathLike]
Names = str | Iterable[str]


def _listed(values: Paths | None) -> list[str]:
    return [
        os.fspath(value) for value in ([values] if isinstance(values, str | os.PathLike) else values or [])
    ]


def _analysis_of(task: str, **options: Any) -> type[TaskAnalysis]:
    """The analysis of ``task``, if it has a use for each of the ``options`` that is set."""
    kind = task_named(task).analysis()
    refuse_unused([name for name, value in options.items() if value], kind.takes, f"the {task} task")
    return kind


def _report(analysis: TaskAnalysis, tables: StudyTables, rules: Rules) -> Report:
    screened = analysis.screened(tables, rules)
    report = listeners_report(screened)
    return report if screened.trials["practice"].all() else report + analysis.report(tables, screened.trials)


@public
def analyse_study(
    folder: StudyFolder,
    *,
    out: Annotated[PathLike | None, Option("Where to write. Default: analysis, in `folder`.", "DIR")] = None,
    model: Annotated[
        Paths | None, Option("Models from synth train to validate. Default: the shipped one.", "FILE")
    ] = None,
    min_done: Annotated[
        float, Option("The share of their trials that a listener needs.", "SHARE", 0, 1)
    ] = MIN_DONE,
    exclude: Annotated[Names, Option("Listeners, or recruiters' ids, to leave out.", "LISTENER")] = (),
    keep: Annotated[Names, Option("Listeners to keep despite the rules.", "LISTENER")] = (),
    groups: Annotated[
        PathLike | None, Option("A table of listener and, say, musician, to compare groups.", "FILE")
    ] = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Analysis:
    """Analyse a study's answers, and write a report with its exclusions, tables and figures.

    >>> "clips" in analyse_study("studies/illusion").tables
    True
    """
    folder, paths, rules = Path(folder), _listed(model), Rules(min_done, _listed(exclude), _listed(keep))
    title, tables = read_settings(folder / SETTINGS_FILE).title, read_tables(folder)
    if tables.participants.empty:
        raise SynthError(
            f"{folder}: nobody has taken part yet; use synth study serve, or synth study simulate"
        )
    destination = Destination(Path(out or folder / "analysis"), tables.simulated, force, [groups])
    destination.check()
    kind = _analysis_of(tables.task, model=paths, groups=groups)
    members = {} if groups is None else read_groups(groups, tables.participants)
    report = _report(kind(folder, paths, members, jobs), tables, rules)
    settings = asdict(rules) | {"model": paths, "groups": groups}
    return destination.write(report, task=tables.task, title=title, settings=settings)


@public
def simulate_study(
    folder: StudyFolder,
    *,
    listeners: Annotated[
        int | None, Option("Listeners in all conditions together. Default: as in the paper.", "N")
    ] = None,
    effect: Annotated[
        float | Mapping[str, float] | Names,
        Option(
            "The planted effect, on a scale of 0 to 1. One number goes to every condition but the controls.",
            "SIZE|NAME=SIZE,...",
        ),
    ] = DEFAULT_EFFECT,
    listener_sd: Annotated[float, Option("The spread among listeners.", "SD", 0, 0.5)] = DEFAULT_SD,
    melody_sd: Annotated[
        float, Option("The spread among melodies, clips or pairs.", "SD", 0, 0.5)
    ] = DEFAULT_SD,
    leap_effect: Annotated[
        float, Option("A further shift for each semitone of mean leap.", "SIZE", -0.5, 0.5)
    ] = 0.0,
    runs: Annotated[
        int, Option("Studies to simulate for the power estimate; 0 for none.", "N", 0, 10_000)
    ] = 200,
    model: Annotated[
        PathLike | None, Option("A model from synth train, in place of the shipped one.", "FILE")
    ] = None,
    out: Annotated[PathLike | None, Option("Where to write. Default: simulated, in `folder`.", "DIR")] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Analysis:
    """Let artificial listeners take the study, report on them, and estimate its power.

    The report says what the effect is in the study's task. Real answers are neither read nor changed.

    >>> pilot = new_study("intonation", "pilot").folder
    >>> len(simulate_study(pilot, listeners=3, effect=0.05, runs=2).tables["power"])
    1
    """
    study, seed = load_study(folder), choose_seed(seed)
    task, paths = study.settings.task, _listed(model)
    kind = _analysis_of(task, model=paths, leap_effect=leap_effect)
    listeners = kind.listeners if listeners is None else listeners
    check_range("`listeners`", listeners, len(study.conditions))
    check_size(study, listeners)
    effects = kind.effects(study, effect)
    population = Population(effects, listener_sd, melody_sd, leap_effect)
    destination = Destination(Path(out or study.folder / "simulated"), simulated=True, force=force)
    database = database_path(out or study.folder, simulated=True)
    destination.check()
    check_free(database, force=force)
    analysis = kind(study.folder, paths, {}, jobs)

    with TemporaryDirectory() as scratch:
        draft = database_path(scratch, simulated=True)
        with Store(study, simulated=True, path=draft) as store:
            cohort = Cohort.enrol(store, listeners, analysis.planned_columns(study))
            artificial = analysis.artificial(cohort.trials, population)
            cohort.answer(artificial, stream(seed, "answers"))
        tests = replications(artificial.replicate, runs, seed=seed, jobs=jobs) if runs else None
        report = power_report(analysis, population, listeners, seed, tests)
        report += _report(analysis, read_tables(draft), Rules())
        settings = asdict(population) | {"listeners": listeners, "runs": runs, "seed": seed, "model": paths}
        written = destination.write(report, task=task, title=study.settings.title, settings=settings)
        with draft.open("rb") as source, atomic(database, force=force) as copy:
            shutil.copyfileobj(source, copy)
    return written
