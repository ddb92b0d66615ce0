"""Analysing and simulating an intonation study."""

import re

import numpy as np
import pandas as pd
import pytest

from synth.intonation.similarity import similarity_pairs
from synth.learn.models import save_model, shipped_model
from synth.study.analyse import analyse_study, simulate_study
from synth.study.tasks.intonation import report as report_intonation
from synth.tables import write_csv
from tests.study.analysis.studies import make_study, take_part, text_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def test_an_intonation_study_with_groups(tmp_path, cli):
    study = make_study(tmp_path / "s", "intonation", "pairs = 60\npractice = 2")
    rng = np.random.default_rng(0)

    def steady(trial, _):
        return {"rating": 0.8 if trial["a"] == trial["b"] else 0.2 + trial["pair"] % 2 / 10}

    take_part(study, steady, person="ann")
    take_part(study, lambda *_: {"rating": rng.random()})
    take_part(study, lambda *_: {"rating": 0.5})
    (tmp_path / "groups.csv").write_text("Listener;musician\nann;Ｙes.\np0002;no\np0003;N/A\n")
    results = cli("study", "analyse", "s", "--groups", "groups.csv", "--json").json["results"]
    assert [row["listener"] for row in results["exclusions"]] == ["p0003"]
    _, _, musicians = results["tests"]
    assert musicians["comparison"] == "SD by musician: no, Ｙes"
    assert musicians["first_mean"] > 0.1 and musicians["second_mean"] == pytest.approx(0)
    trials = pd.read_csv(study / "analysis" / "trials.csv")
    same = trials[trials["a"] == trials["b"]]
    assert len(trials) == 120 and (same["contour_euclidean"] == 0).all()
    assert (same["model_shipped model"] == trials["model_shipped model"].max()).all()
    assert (same.query("listener == 'p0001'")["similarity"] == 1).all()

    (tmp_path / "groups.csv").write_text("listener,musician\nann,yes\np0001,no\n")
    assert "twice" in cli("study", "analyse", "s", "--groups", "groups.csv", "--force").error


def test_an_intonation_pilot_of_one_answer(tmp_path):
    study = make_study(tmp_path, "intonation", "practice = 0")
    take_part(study, lambda *_: {"rating": 0.3}, stop=1)
    analysis = analyse_study(study, min_done=0)
    assert analysis.findings[0] == "1 of 1 listener analysed, with 1 trial."
    assert not re.search(r"\bnan\b", text_of(analysis))


def test_simulated_intonation_ratings_follow_distance(tmp_path):
    study = make_study(tmp_path, "intonation", "pairs = 40")
    power = simulate_study(study, listeners=6, effect=0.08, runs=40, seed=1, jobs=1).tables["power"]
    assert power["mean_estimate"][0] == pytest.approx(0.08, abs=0.012)


def test_identical_pairs_make_no_effect_where_none_is_planted(tmp_path, monkeypatch):
    drawn = {}
    draw = report_intonation.scatter_figure
    monkeypatch.setattr(
        report_intonation,
        "scatter_figure",
        lambda panels, *labels: drawn.update(panels) or draw(panels, *labels),
    )
    study = make_study(tmp_path, "intonation", "practice = 0")
    analysis = simulate_study(study, listeners=4, effect=0, listener_sd=0, melody_sd=0.1, runs=0, seed=1)
    trials = analysis.tables["trials"].query("a != b")
    model = analysis.tables["validation"].iloc[0]
    assert model["answers"] == len(trials) == len(drawn[""][0]) == 4 * 280
    assert model["r"] == model["r_differing"]
    assert model["r"] == pytest.approx(trials["model_shipped model"].corr(trials["similarity"]))
    assert model["mean_error"] == pytest.approx(
        (trials["model_shipped model"] - trials["similarity"]).abs().mean()
    )
    assert abs(model["r"]) < 0.1 and model["r_with_identical"] > 0.25
    assert f"r = {model['r']:.2f} with single answers to differing pairs" in analysis.findings[-1]
    assert analysis.tables["distances"]["r"].abs().max() < 0.1
    assert analysis.tables["tests"]["p"][0] < 1e-6


def test_a_model_is_validated_with_the_register_that_it_was_fitted_with(tmp_path):
    study = make_study(tmp_path, "intonation", "pairs = 20\npractice = 0")
    take_part(study, lambda trial, _: {"rating": trial["pair"] % 7 / 7})
    model = shipped_model("similarity").model_copy(update={"details": {"register": True}})
    trials = analyse_study(study, model=save_model(tmp_path / "m.json", model)).tables["trials"]
    pairs = list(zip(trials["a"], trials["b"], strict=True))
    assert trials["model_m.json"].tolist() == similarity_pairs(pairs, register=True).similarity.tolist()
    assert trials["model_m.json"].tolist() != similarity_pairs(pairs).similarity.tolist()


def test_the_table_of_groups_is_never_replaced(tmp_path, cli):
    study = make_study(tmp_path / "s", "intonation", "pairs = 20\npractice = 0")
    for _ in range(2):
        take_part(study, lambda trial, _: {"rating": trial["pair"] % 7 / 7})
    groups = write_csv(study / "analysis/listeners.csv", ["listener", "sings"], [("p0001", 0), ("p0002", 1)])
    assert "one of the inputs" in cli("study", "analyse", "s", "--groups", groups, "--force").error
    assert "sings" in groups.read_text()
