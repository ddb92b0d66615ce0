"""Analysing and simulating a dichotic study."""

import re

import numpy as np
import pandas as pd
import pytest

from synth import export_study
from synth.study.analyse import analyse_study, simulate_study
from synth.study.analysis.population import Population
from synth.study.analysis.power import replications
from synth.study.definition import load_study
from synth.study.plans import plan
from synth.study.tasks.dichotic import attention
from synth.study.tasks.dichotic.artificial import ArtificialAttention
from tests.study.analysis.studies import HOSTILE, dichotic_study, follower, take_part, text_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def test_a_pilot_of_two_gives_the_values_worked_by_hand(tmp_path):
    study = dichotic_study(tmp_path, ("short", HOSTILE, "control"))
    take_part(study, follower)
    take_part(study, follower)
    analysis = analyse_study(study)
    trials, tables = analysis.tables["trials"], analysis.tables
    assert (trials["pre"] == (trials["synth_ear"] == "right")).all()
    assert (trials["post"] == (0.5 * 0.5 + 1.5 * 1) / 2).all()
    assert set(trials["synth_ear"]) == {"left", "right"}
    curve = tables["time_course"].query("condition == 'short'").set_index("time_s")["preference"]
    assert curve[[-2, 0.95, 1, 2.5]].tolist() == [0.5, 0.5, 1, 1]
    assert tables["biases"].groupby("towards")["estimate"].mean().to_dict() == {"right ear": 1, "violin": 0.5}
    assert tables["effects"]["p"].isna().all()
    assert "short: mean shift +0.375, not tested: needs 3 listeners and 3 melodies." in analysis.findings
    assert "control: no data." in analysis.findings

    page = analysis.report.read_text(encoding="utf-8")
    assert "<b>" not in page and "<i>" not in page and HOSTILE in text_of(analysis)
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert "SIMULATED" not in text_of(analysis)
    assert f"'{HOSTILE}" in (study / "analysis" / "trials.csv").read_text()


def planned(folder, listeners):
    study = load_study(folder)
    return pd.DataFrame(
        trial | {"listener": number}
        for number in range(listeners)
        for trial in plan(study, number + 1, study.conditions[number % 2], number // 2)
    )


def test_the_leading_test_recovers_an_effect_and_holds_its_level(tmp_path):
    trials = planned(dichotic_study(tmp_path, ("a", "b"), melodies=12), 30)
    listeners = ArtificialAttention(trials, Population({"a": 0.1, "b": 0}, 0.1, 0.1))
    tests = replications(listeners.replicate, 100, seed=0, jobs=1).query("effect == 'total'")
    means = tests.groupby("term")["estimate"].mean().to_dict()
    assert means == pytest.approx({"a": 0.1, "b": 0, "a vs b": 0.1}, abs=0.015)
    assert 0.015 < 1 - tests["planted"].between(tests["low"], tests["high"]).mean() < 0.09


def test_the_time_course_interval_covers_the_truth(tmp_path):
    trials = planned(dichotic_study(tmp_path, ("a", "b"), melodies=12), 30)
    listeners, rng = (
        ArtificialAttention(trials, Population({"a": 0, "b": 0}, 0.15, 0.15)),
        np.random.default_rng(0),
    )
    curves = pd.concat(
        attention.time_course(trials, listeners.cursor(-8, len(attention.TIMES), rng), attention.TIMES)
        for _ in range(40)
    )
    after = curves[curves["time_s"] > 0.5]
    assert 0.91 < ((after["low"] < 0.5) & (after["high"] > 0.5)).mean() < 0.99


def test_the_shortest_stimulus_fills_both_windows():
    trials = pd.DataFrame({"listener": "p", "trial": [1, 2], "onset_s": [2, 2.01], "duration_s": [4.5, 4.51]})
    steps = np.tile(np.arange(91), 2)
    samples = pd.DataFrame(
        {"listener": "p", "trial": np.repeat([1, 2], 91), "time_s": steps / 20, "value": 1.0 * steps}
    )
    measured = attention.with_windows(trials.assign(synth_ear="right"), *attention.aligned(trials, samples))
    assert (2 * measured[["pre", "post"]] - 1).to_numpy().tolist() == [[19.5, 69.5], [20.5, 70.5]]


def test_an_artificial_cursor_is_captured_after_a_reaction_and_rests_before(tmp_path):
    trials = planned(dichotic_study(tmp_path, ("a", "b")), 20)
    listeners = ArtificialAttention(trials, Population({"a": 0.5, "b": -0.5}))
    cursor = listeners.answers(120, np.random.default_rng(0))["values"]
    since = np.arange(120) * 0.05 - trials[["onset_s"]].to_numpy()
    drawn = np.where(trials["condition"] == "a", 1, -1) * np.where(trials["synth_ear"] == "right", 1, -1)
    assert (cursor == drawn[:, None])[since >= 0.5].all()
    assert 0.3 < (cursor == drawn[:, None])[(since >= 0) & (since < 0.2)].mean() < 0.5
    assert np.count_nonzero(np.diff(cursor[:, :30]), axis=1).max() == 1


def test_a_line_is_fitted_through_the_gains_of_a_target_only_if_it_was_missed(tmp_path):
    study = dichotic_study(tmp_path, ("target:1", "target:9", "control"), gains={"target:1": [1, 1.01, 1, 1]})
    for _ in range(3):
        take_part(study, follower)
    assert analyse_study(study).tables["gain"]["condition"].tolist() == ["target:9", "control"]


CEILING = [2.5, 3, 3, 3.5]
REACHED = {"target:0": [0] * 4, "target:2": [2] * 4, "target:20": CEILING, "target:30": CEILING}


def test_a_simulated_trend_is_planted_and_found_per_bit_reached(tmp_path, cli):
    study = dichotic_study(tmp_path / "s", tuple(REACHED), gains=REACHED)
    effect = "target:2=0.2,target:20=0.3,target:30=0.3"
    options = ["--listeners", 24, "--effect", effect, "--runs", 8, "--seed", 1, "--jobs", 1, "--json"]
    analysis = cli("study", "simulate", "s", *options).json
    tables = {name: pd.DataFrame(rows) for name, rows in analysis["results"].items()}
    assert tables["targets"][["reached_bits", "missed", "same_as"]].to_numpy().tolist() == [
        [0, 0, ""],
        [2, 0, ""],
        [3, 4, ""],
        [3, 4, "target:20"],
    ]
    term = ("total", "trend over targets, per bit reached")
    power, effects = (tables[name].set_index(["effect", "term"]) for name in ("power", "effects"))
    assert power.loc[term, "planted"] == pytest.approx(0.1)
    assert power.loc[term, "mean_estimate"] == pytest.approx(0.1, abs=0.03)
    shifts = [effects.loc[("total", name), "estimate"] for name in REACHED]
    assert effects.loc[term, "estimate"] == pytest.approx(np.polyfit([0, 2, 3, 3], shifts, 1)[0])
    findings = " ".join(analysis["findings"])
    assert "3.00 for target:30 (not reached in 4 of 4 melodies)" in findings
    assert "target:30 has the same gain as target:20" in findings
    assert (study / "simulated" / "simulated_trend.pdf").exists()


@pytest.mark.parametrize(
    ("gains", "cause"),
    [
        ({"target:2": [2] * 4, "target:20": CEILING, "target:30": CEILING}, "different gains, and has 2"),
        ({"target:0": [0] * 4, "target:1": [1] * 4, "target:2": [2, 2, 2, None]}, "bits reached are unknown"),
    ],
)
def test_no_trend_is_fitted_without_three_known_gains(tmp_path, gains, cause):
    study = dichotic_study(tmp_path, tuple(gains), gains=gains)
    analysis = simulate_study(study, listeners=9, runs=0, seed=1)
    assert "trend" not in set(analysis.tables["effects"]["kind"])
    assert any(line.startswith("No trend") and cause in line for line in analysis.findings)


def test_a_level_too_small_to_test_is_left_out_of_the_planted_trend(tmp_path):
    gains = {f"target:{bits}": [bits] * 4 for bits in range(4)}
    study = load_study(dichotic_study(tmp_path, tuple(gains), gains=gains))
    trials = pd.DataFrame(
        trial | {"listener": n}
        for n in range(11)
        for trial in plan(study, n + 1, study.conditions[n % 4], n // 4)
    )
    population = Population(dict(zip(gains, [0, 0.1, 0.2, 0], strict=True)))
    tests = ArtificialAttention(trials, population).replicate(np.random.default_rng(0))
    assert tests.query("effect == 'total' and kind == 'trend'")["planted"].item() == pytest.approx(0.1)


def test_samples_are_exported_whole_across_blocks(tmp_path, monkeypatch):
    study = dichotic_study(tmp_path)
    take_part(study, follower)
    take_part(study, follower)
    export_study(study)
    whole = (study / "export" / "samples.csv").read_bytes()
    monkeypatch.setattr("synth.study.export._BLOCK_ROWS", 100)
    export_study(study, force=True)
    assert (study / "export" / "samples.csv").read_bytes() == whole
    assert whole.count(b"\n") == 1 + 2 * 8 * 121
