"""Analysing and simulating studies of simulated listeners: a pilot, a paper's size, and ten times that."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from experiments.benchmarks.harness import Case, command
from experiments.study_rig import crossed_set
from synth import new_study
from synth.audio.inputs import write_sound
from synth.audio.render import render_melody
from synth.melody import Melody
from synth.seeds import stream
from synth.study.analyse import analyse_study, simulate_study
from synth.study.analysis.population import Population
from synth.study.analysis.simulation import Cohort
from synth.study.database import database_path
from synth.study.definition import load_study
from synth.study.store import Store
from synth.study.tasks import TASKS, task_named

PILOT = 8
CLIPS = 98


def _study(task: str, work: Path) -> Path:
    stimuli = work / "analysis-clips" if task == "illusion" else None
    for number in range(CLIPS if stimuli else 0):
        melody = Melody.isochronous(stream(71, number).integers(55, 70, 10))
        write_sound(work / "analysis-clips" / f"{number}.wav", render_melody(melody), force=True)
    if task == "rating":
        stimuli = crossed_set(work / "analysis-set", 26, target_surprisal=[2, 2.8], target_entropy=[1.7, 2.4])
    return new_study(task, work / f"analysis-{task}", stimuli=stimuli, seed=71, force=True).folder


def _with_answers(study: Path, listeners: int) -> Path:
    """A copy of the study whose own database is a simulated one, which is still analysed as simulated."""
    copy = shutil.copytree(study, f"{study}-{listeners}", dirs_exist_ok=True)
    loaded, rng = load_study(copy), stream(71)
    with Store(loaded, simulated=True, path=database_path(copy)) as store:
        analysis = loaded.task.analysis()(loaded.folder, [], {}, None)
        cohort = Cohort.enrol(store, listeners, analysis.planned_columns(loaded))
        population = Population(analysis.effects(loaded, 0.1))
        cohort.answer(analysis.artificial(cohort.trials, population), rng)
    return Path(copy)


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    for task in TASKS:
        study, usual = _study(task, work), task_named(task).analysis().listeners
        for listeners in (PILOT, usual, 10 * usual):
            folder, name = _with_answers(study, listeners), f"{task}, {listeners:,} listeners"
            case = partial(Case, repeats=1, slow=listeners > usual, max_megabytes=1000)
            yield case(f"synth study analyse, {name}", command("study", "analyse", folder, "--force"))
            yield case(f"analyse_study(), {name}", partial(analyse_study, folder, force=True))
            options = ["--listeners", listeners, "--seed", 71, "--force"]
            yield case(
                f"synth study simulate, {name}, 200 runs", command("study", "simulate", study, *options)
            )
            simulate = partial(simulate_study, study, listeners=listeners, seed=71, force=True)
            yield case(f"simulate_study(), {name}, 200 runs", simulate)
