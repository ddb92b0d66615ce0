"""Analysing a listening study, and simulating one to pilot its design."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import pandas as pd

from synth.errors import SynthError
from synth.files import PathLike, atomic, check_free
from synth.options import Force, Jobs, Option, Seed, public
from synth.parallel import release_workers
from synth.seeds import choose_seed, stream
from synth.study.analysis.exclusions import MIN_DONE, Rules, listeners_report
from synth.study.analysis.groups import read_groups
from synth.study.analysis.output import Analysis, Destination, Simulation
from synth.study.analysis.population import DEFAULT_EFFECT, DEFAULT_SD, Population
from synth.study.analysis.power import replications
from synth.study.analysis.report import Report
from synth.study.analysis.report_power import power_report, why_no_number
from synth.study.analysis.sample_size import Doubling, Search
from synth.study.analysis.simulation import Cohort, most_listeners, sizes_asked
from synth.study.analysis.task import TaskAnalysis
from synth.study.copies import note_copy
from synth.study.database import database_path
from synth.study.definition import SETTINGS_FILE, Pilot, StudyFolder, load_study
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
    if screened.trials["practice"].all():
        return report
    own = analysis.report(tables, screened.trials)
    return report + replace(own, opening=own.first_words())


def _power(
    analysis: TaskAnalysis, cohort: Cohort, population: Population, sizes: list[int], runs: int, seed: int
) -> tuple[Search, Doubling | None]:
    """``runs`` studies of each of the ``sizes``, and fewer of those others that the power curve needs."""
    study, fewer = cohort.store.study, max(runs // 4, min(runs, 10))

    def simulate(listeners: int, runs: int = fewer, twice_the_stimuli: bool = False) -> pd.DataFrame:
        trials, label = cohort.trials_of(listeners), f"Simulating studies of {listeners:,}"
        if twice_the_stimuli:
            trials, label = analysis.with_twice_the_stimuli(trials), f"With more {analysis.stimuli_noun}"
        replicate = analysis.artificial(trials, population).replicate
        tests = replications(replicate, runs, seed=seed, jobs=analysis.jobs, label=label)
        return tests.assign(listeners=listeners)

    asked = pd.concat([simulate(listeners, runs) for listeners in sizes], ignore_index=True)
    search = Search(asked, len(study.conditions), most_listeners(study), analysis.side_effects)
    search.explore(simulate)
    doubling = search.doubling(partial(simulate, twice_the_stimuli=True))
    release_workers()
    return search, doubling


@public
def analyse_study(
    folder: StudyFolder,
    *,
    out: Annotated[
        PathLike | None, Option("Where to write. Default: analysis or pilot_analysis, in `folder`.", "DIR")
    ] = None,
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
    pilot: Pilot = False,
    jobs: Jobs = None,
    force: Force = False,
) -> Analysis:
    """Analyse a study's answers, and write a report with its exclusions, tables and figures.

    >>> "clips" in analyse_study("studies/illusion").tables
    True
    """
    folder, paths, rules = Path(folder), _listed(model), Rules(min_done, _listed(exclude), _listed(keep))
    title, tables = read_settings(folder / SETTINGS_FILE).title, read_tables(folder, pilot=pilot)
    if tables.participants.empty:
        raise SynthError(
            f"{folder}: nobody has taken part yet; use synth study serve, or synth study simulate"
        )
    usual, title = ("pilot_analysis", f"PILOT: {title}") if pilot else ("analysis", title)
    destination = Destination(Path(out or folder / usual), tables.simulated, force, [groups])
    destination.check()
    kind = _analysis_of(tables.task, model=paths, groups=groups)
    members = {} if groups is None else read_groups(groups, tables.participants)
    report = _report(kind(folder, paths, members, jobs), tables, rules)
    settings = asdict(rules) | {"model": paths, "groups": groups}
    note_copy(folder, destination.folder)
    return destination.write(report, Analysis, task=tables.task, study=folder, title=title, settings=settings)


@public
def simulate_study(
    folder: StudyFolder,
    *,
    listeners: Annotated[
        int | str | Iterable[int] | None,
        Option(
            "Listeners in all conditions together, for one size or several. Default: as in the paper.",
            "N[,N...]",
        ),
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
        int, Option("Studies to simulate of each size, for its power; 0 for none.", "N", 0, 10_000)
    ] = 200,
    model: Annotated[
        PathLike | None, Option("A model from synth train, in place of the shipped one.", "FILE")
    ] = None,
    out: Annotated[PathLike | None, Option("Where to write. Default: simulated, in `folder`.", "DIR")] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Simulation:
    """Let artificial listeners take the study, and find how many it needs for 80% power.

    The report says what the effect is in the study's task. Real answers are neither read nor changed.

    >>> pilot = new_study("intonation", "pilot").folder
    >>> simulate_study(pilot, listeners=3, effect=0.3, runs=2, seed=1).listeners_needed
    3
    """
    study, seed = load_study(folder), choose_seed(seed)
    task, paths = study.settings.task, _listed(model)
    kind = _analysis_of(task, model=paths, leap_effect=leap_effect)
    sizes = sizes_asked(study, kind.listeners if listeners is None else listeners)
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
            cohort = Cohort.enrol(store, sizes[-1], analysis.planned_columns(study))
            cohort.answer(analysis.artificial(cohort.trials, population), stream(seed, "answers"))
        search, doubling = _power(analysis, cohort, population, sizes, runs, seed) if runs else (None, None)
        del cohort  # Its memory is wanted for the answers.
        report = power_report(analysis, population, sizes, seed, search, doubling)
        report += _report(analysis, read_tables(draft), Rules())
        settings = asdict(population) | {"listeners": sizes[-1], "sizes": sizes}
        settings |= {"runs": runs, "seed": seed, "model": paths}
        result = partial(
            Simulation,
            listeners_needed=search.needed if search else None,
            listeners_needed_reason=why_no_number(search, analysis.stimuli_noun),
            more_helpful=doubling.better if doubling else None,
        )
        written = destination.write(
            report, result, task=task, study=study.folder, title=study.settings.title, settings=settings
        )
        with draft.open("rb") as source, atomic(database, force=force) as copy:
            shutil.copyfileobj(source, copy)
    return written
