import re

import numpy as np
import pytest

import synth
from experiments.study_rig import crossed_set, edit
from synth.study.analysis.simulation import Cohort
from synth.study.definition import load_study
from synth.study.store import Store
from synth.study.tasks.rating import Ratings
from synth.study.tasks.rating.analysis import RatingAnalysis
from synth.study.tidy import read_tables

MORE = """
[[trials.questions]]
name = "known"
type = "choice"
text = "Known?"
options = ["Yes", "No"]
[[trials.questions]]
name = "moods"
type = "multiple"
text = "Moods?"
options = ["calm", "$<b>tense$"]
[[trials.questions]]
name = "remark"
type = "text"
text = "Remarks?"
[trials.while_listening]
name = "tension"
text = "Tension?"
labels = ["None", "Much"]
[checks]"""


def test_a_planted_inverted_u_is_found_and_told(tmp_path):
    stimuli = crossed_set(tmp_path / "set", 20, target_surprisal=[1.5, 2.5, 3.5])
    folder = synth.new_study("rating", tmp_path / "s", stimuli=stimuli, seed=1).folder
    found = synth.simulate_study(folder, listeners=24, effect="target_surprisal^2=-0.2", runs=3, seed=1)
    power = found.tables["power"].set_index("term")
    assert power["planted"].round(9).tolist() == [0, -0.2] and power["power"]["target_surprisal^2"] == 1
    curves = found.tables["effects"].query("meaning == 'quadratic'")
    assert curves["estimate"].tolist() == pytest.approx([-1.2, -1.2], abs=0.3)
    tables = read_tables(folder, simulated=True)
    opening = RatingAnalysis(folder, [], {}, 1).report(tables, tables.trials.query("~catch")).opening
    assert "liking curved downwards over target_surprisal" in opening.sentence


def test_every_kind_of_answer_is_analysed(tmp_path):
    stimuli = crossed_set(tmp_path / "set", 7, condition=["x", "y", "<i>$z$"])
    folder = synth.new_study("rating", tmp_path / "s", stimuli=stimuli, seed=1).folder
    settings = folder / "study.toml"
    settings.write_text(settings.read_text("utf-8").replace("\n[checks]", MORE, 1), "utf-8")
    edit(folder, catch_trials=0)
    found = synth.simulate_study(folder, listeners=21, effect=0.3, runs=0, seed=1)
    effects = found.tables["effects"].set_index("question")
    assert [*effects.index] == [
        "liking",
        "expectedness",
        "known: Yes",
        "moods: calm",
        "moods: $<b>tense$",
        "tension",
    ]
    assert (effects["effects"] == 2).all() and effects["estimate"].isna().all()
    assert "<i>" not in found.report.read_text(encoding="utf-8")

    # In a balanced design the model's means are the plain ones.
    tables = read_tables(folder, simulated=True)
    slider = tables.samples.groupby(["listener", "trial"], observed=True)["value"].mean().to_numpy()
    rated = tables.trials.assign(tension=slider, known=tables.trials["known"] == "Yes").query("~practice")
    plain = rated.groupby("condition")[["liking", "known", "tension"]].mean().loc[["x", "y", "<i>$z$"]]
    means = found.tables["means"].set_index("question")["estimate"]
    np.testing.assert_allclose(
        np.c_[means["liking"], means["known: Yes"], means["tension"]], plain, atol=0.05
    )
    course = found.tables["course"].groupby("cell", observed=True)["mean"].mean()
    np.testing.assert_allclose(course[plain.index], plain["tension"])
    first = found.tables["differences"].iloc[0]
    assert first["difference"] == "y − x" and first["estimate"] == pytest.approx(np.diff(means["liking"])[0])


def test_without_factors_each_sound_gets_its_mean(tmp_path):
    folder = synth.new_study("rating", tmp_path / "s", stimuli=crossed_set(tmp_path / "set", 6)).folder
    found = synth.simulate_study(folder, listeners=12, runs=2, seed=1)
    rated = read_tables(folder, simulated=True).trials.query("~practice and ~catch")
    sounds = found.tables["sounds"].query("question == 'liking'")
    assert sounds["mean"].tolist() == pytest.approx(rated.groupby("file")["liking"].mean().tolist())
    assert found.tables["power"]["term"].tolist() == ["mean"]


@pytest.mark.parametrize(
    ("question", "left_out"),
    [
        ('[[trials.questions]]\ntype = "scale"\nlabels = ["a", "b"]', [True, False]),
        ('[[trials.questions]]\ntype = "choice"\noptions = ["a", "b"]', [False, False]),
        ('[trials.while_listening]\nlabels = ["a", "b"]', [True, False]),
    ],
)
def test_one_answer_throughout_excludes_a_listener_unless_it_is_a_choice(tmp_path, question, left_out):
    folder = synth.new_study("rating", tmp_path / "s", stimuli=crossed_set(tmp_path / "set", 5)).folder
    settings, asked = folder / "study.toml", f'{question}\nname = "q"\ntext = "?"\n[checks]'
    settings.write_text(re.sub(r"(?s)\[\[trials.*?\n\[checks]", asked, settings.read_text("utf-8")), "utf-8")
    edit(folder, catch_trials=0)
    with Store(load_study(folder)) as store:
        trials = Cohort.enrol(store, 2, []).trials
        for listener, trial in trials[["listener", "trial"]].to_numpy().tolist():
            other = listener == 2 and trial == 3
            answers = {"answers": {"q": 1 + other if "scale" in question else "ab"[other]}}
            response = {"values": [other / 2] * 3} if "while" in question else answers
            store.save_trial(listener, trial, Ratings(**response))
    assert (~synth.analyse_study(folder).tables["listeners"]["included"]).tolist() == left_out
