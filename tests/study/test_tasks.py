"""A task is one module and one registration. This module is such a task, which asks for a choice."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest

import synth
from experiments.study_rig import Visitor, edit, samples_of, serving, tone_set
from synth.estimates import one_sample
from synth.study.analysis.report import Report, Table
from synth.study.analysis.slopes import slope_row
from synth.study.analysis.task import TaskAnalysis
from synth.study.definition import load_study
from synth.study.responses import Response
from synth.study.settings import Section
from synth.study.store import Store
from synth.study.task import Task
from synth.study.tasks import TASKS
from synth.study.tidy import read_tables

ROOT = Path(__file__).parents[2]


class Question(Section):
    question: str


class Choice(Response):
    choice: str


class Choosers:
    def __init__(self, trials, population):
        self.trials, self.effects = trials, population.effects

    def answers(self, samples, rng):
        ratings = 0.5 + self.trials["tempo"].map(self.effects).to_numpy()
        return {"rating": ratings, "choice": ["calm"] * len(ratings)}

    def replicate(self, rng):
        return slope_row("fast", one_sample(rng.normal(self.effects["fast"], 0.01, 9)), self.effects["fast"])


class MoodAnalysis(TaskAnalysis):
    listeners, effect, controls = 4, "The effect is a rise in rating.", ("slow",)

    def report(self, tables, trials):
        means = trials.groupby("tempo", as_index=False)["rating"].mean()
        return Report([f"Mostly {trials['choice'].mode()[0]}."], {"Moods": [Table("means", "Means", means)]})

    def planned_columns(self, study):
        return ["tempo"]

    def artificial(self, trials, population):
        return Choosers(trials, population)


class Mood(Task):
    section, shown, response = Question, ("question",), Choice
    manifest_columns = ("file", "tempo")

    def wording(self, language):
        shared = super().wording(language)
        return replace(shared, new=shared.new | {"instructions": "Choose a mood.\n"})

    def section_text(self, draft, stimuli):
        return 'question = "Which mood?"\n'

    def conditions(self, options, stimuli):
        return sorted({row["tempo"] for row in stimuli})

    def plan(self, study, number, condition, rank):
        return [row | {"practice": False} for row in study.stimuli if row["tempo"] == condition]

    def script(self, file):
        return f"// the mood task's {file}".encode()

    def analysis(self):
        return MoodAnalysis


TASK = Mood()


def tone(hz, seconds=0.5):
    return 0.1 * np.sin(2 * np.pi * hz * np.arange(8000 * seconds) / 8000), 8000


def test_a_new_task_works_through_every_public_function(tmp_path, monkeypatch):
    monkeypatch.setitem(TASKS, "mood", __name__)
    synth.write_sound(tmp_path / "set/a.wav", tone(200))
    synth.write_sound(tmp_path / "set/b.wav", tone(300, seconds=1))
    (tmp_path / "set/manifest.csv").write_text("file,tempo\na.wav,fast\nb.wav,slow\n")
    made = synth.new_study("mood", tmp_path / "s", stimuli=tmp_path / "set")
    assert made.conditions == ["fast", "slow"] and made.table()["file"].tolist() == ["a.wav", "b.wav"]

    register = f"import sys; sys.path[:] = {sys.path}; from synth.study.tasks import TASKS; TASKS['mood'] = "
    with (
        serving(made.folder, prelude=register + repr(__name__)) as server,
        httpx.Client(base_url=server.url) as client,
    ):
        assert client.get("/api/study").json()["options"] == {"question": "Which mood?"}
        assert client.get("/page/plugin.js").text == client.get("/plugins/mood.js").text
        assert client.get("/page/timeline.js").text == "// the mood task's timeline.js"
        assert all(client.get(f"/plugins/{name}.js").is_success for name in TASKS)
        for rating, frames in ((0.75, 4000), (0.25, 8000)):
            visitor = Visitor(client).pass_checks()
            assert len(samples_of(visitor.get("trials/1/sounds/0").content)[0]) == frames
            assert visitor.put("trials/1", rating=rating).status_code == 422
            assert visitor.put("trials/1", rating=rating, choice="tense").json()["step"] == "complete"

    status = synth.study_status(made.folder)
    assert repr(status) == "<Status: mood: 2 of 2 participants have finished>"
    assert status.table()["complete"].tolist() == [1, 1] and "<img" in status._repr_html_()
    export = synth.export_study(made.folder)
    assert export.table()["table"].tolist() == ["participants", "checks", "trials", "consents", "outcomes"]
    assert pd.read_csv(export["trials"])["choice"].tolist() == ["tense", "tense"]
    analysis = synth.analyse_study(made.folder)
    assert analysis.table()["rating"].tolist() == [0.75, 0.25] and "Mostly tense." in analysis._repr_html_()
    simulated = synth.simulate_study(made.folder, effect=0.25, runs=2, seed=1)
    assert simulated.tables["means"]["rating"].tolist() == [0.75, 0.5]
    assert simulated.table()["power"].tolist() == [1]


def test_only_a_tasks_folder_and_the_registry_name_it():
    study = ROOT / "synth/study"
    files = [path for path in study.rglob("*") if path.suffix in (".py", ".js", ".css", ".html", ".jinja")]
    files.remove(study / "tasks/__init__.py")
    for path in [*files, ROOT / "synth/cli/study.py"]:
        code = re.sub(r"(>>>|\.\.\.) .*", "", path.read_text(encoding="utf-8")).lower()  # Less the examples.
        named = {name for name in TASKS if name in code and path.parent != study / "tasks" / name}
        if not re.search(r"tasks.rating|rating\.js|rating task", code):
            named.discard("rating")  # It is also the answer of other tasks.
        assert not named, path
    for path in {*(ROOT / "synth").rglob("*.py")} - {*study.rglob("*.py")}:
        assert "study.tasks." not in path.read_text(encoding="utf-8"), path


def test_loading_the_tasks_imports_no_analysis():
    program = "import sys; from synth.study.tasks import *; [*map(task_named, TASKS)]; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "synth.study.tasks.dichotic" in modules
    assert not [name for name in modules if re.match(r"pandas|matplotlib|synth\..*analysis", name)]


def test_an_unknown_task_is_named_wherever_it_is_stored(tmp_path):
    folder = synth.new_study("intonation", tmp_path / "s").folder
    with Store(load_study(folder)) as store:
        store.enrol()
    with closing(sqlite3.connect(folder / "data.sqlite")) as db, db:
        db.execute("UPDATE study SET design = replace(design, 'intonation', 'tapping')")
    edit(folder, task="tapping")
    for function in (load_study, read_tables, synth.study_status, synth.analyse_study):
        with pytest.raises(synth.SynthError, match="task cannot be 'tapping': use one of dichotic"):
            function(folder)


def test_clips_and_the_demonstration_may_be_in_memory(tmp_path):
    file = synth.write_sound(tmp_path / "a.wav", tone(200))
    with pytest.raises(synth.BatchError, match="silent") as partly:
        synth.new_study("illusion", tmp_path / "s", stimuli=[file, tone(300), tone(0)], demo=tone(400, 1))
    stimuli = partly.value.results.table()
    assert stimuli["file"].tolist() == ["demonstration/recording.wav", "a.wav", "recording 2.wav"]
    assert stimuli["duration_s"].tolist() == [1, 0.5, 0.5]
    twin = synth.write_sound(tmp_path / "other/a.wav", tone(500))
    with pytest.raises(synth.SynthError, match="same name"):
        synth.new_study("illusion", tmp_path / "t", stimuli=[file, twin])


@pytest.mark.parametrize(("column", "spelling"), [("melody", "TUNE0"), ("condition", "Short")])
def test_data_collected_with_two_spellings_of_a_name_keeps_them(tmp_path, monkeypatch, column, spelling):
    folder = synth.new_study("dichotic", tmp_path / "s", stimuli=tone_set(tmp_path / "set")).folder
    manifest = pd.read_csv(folder / "stimuli/manifest.csv")
    if column == "melody":
        manifest.loc[(manifest["condition"] == "control") & (manifest[column] == "tune0"), column] = spelling
    else:
        manifest[column] = manifest[column].replace("control", spelling)
        edit(folder, conditions=["short", spelling])
    manifest.to_csv(folder / "stimuli/manifest.csv", index=False)
    assert spelling not in {row[column] for row in load_study(folder).stimuli}

    with monkeypatch.context() as unfolded:  # As version 0.1.0 read a manifest.
        unfolded.setattr("synth.study.definition.with_first_spellings", lambda rows: rows)
        with Store(load_study(folder)) as store:
            store.enrol()
    with Store(load_study(folder)) as store:
        assert spelling in {trial[column] for trial in store.trials(store.enrol().number)}
