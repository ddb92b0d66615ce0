"""The number of listeners needed, against textbook values and plain counting."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from synth.estimates import estimate
from synth.study.analyse import simulate_study
from synth.study.analysis.report_power import why_no_number
from synth.study.analysis.sample_size import Search, t_test_power
from tests.study.analysis.studies import dichotic_study, make_study


def studies(effect, listener_sd=1.0, stimulus_sd=0.0, stimuli=20, shrunk=1.0, family=1):
    """200 studies of a mean over listeners and stimuli. The spread among stimuli is taken as known."""

    def simulate(listeners):
        rng, rows = np.random.default_rng([listeners, stimuli]), []
        for _ in range(200):
            own = rng.normal(effect * shrunk, listener_sd, listeners)
            se = np.sqrt(own.var(ddof=1) / listeners + stimulus_sd**2 / stimuli)
            rows.append(estimate(own.mean() + rng.normal(0, stimulus_sd / stimuli**0.5), se, listeners - 1))
        tests = pd.DataFrame(rows).assign(effect="mean", term="shift", planted=effect, listeners=listeners)
        return tests.assign(p_holm=(family * tests["p"]).clip(upper=1))

    return simulate


def searched(simulate, asked):
    search = Search(simulate(asked), conditions=1, most=5000, ignored=())
    search.explore(simulate)
    return search


def test_power_is_the_share_of_significant_t_tests():
    samples = np.random.default_rng(0).normal(0.6, 1, (40_000, 8))
    test = stats.ttest_1samp(samples, 0, axis=1)
    counted = np.mean((test.pvalue < 0.05) & (test.statistic > 0))
    assert t_test_power(0.6, 8**-0.5, 7) == pytest.approx(counted, abs=0.007)


# A two-sided one-sample t-test has 80% power with 199, 34 and 15 at d = 0.2, 0.5 and 0.8.
@pytest.mark.parametrize(("d", "textbook"), [(0.2, 199), (0.5, 34), (-0.5, 34), (0.8, 15)])
@pytest.mark.parametrize("asked", [5, 300])
def test_the_textbook_numbers_from_above_and_below(d, textbook, asked):
    assert searched(studies(d), asked).needed == pytest.approx(textbook, rel=0.04, abs=1)


def test_a_correction_and_a_shrunken_effect_need_more():
    assert searched(studies(0.5, family=5), 40).needed_by_all(corrected=True) == pytest.approx(
        51, abs=2
    )  # At 0.01.
    assert searched(studies(0.8, shrunk=0.625), 40).needed == pytest.approx(34, abs=3)


def test_too_few_stimuli_cannot_be_made_up_for():
    search = searched(studies(0.2, listener_sd=0.3, stimulus_sd=0.5), 30)
    ceiling = stats.norm.sf(1.96 - 0.2 / (0.5 / 20**0.5))
    assert search.needed is None and search.least_power(2000) == pytest.approx(ceiling, abs=0.02)
    assert why_no_number(search, "tunes").endswith(f"about {search.least_power(2000):.0%} with 2,000")
    assert search.doubling(studies(0.2, listener_sd=0.3, stimulus_sd=0.5, stimuli=40)).better == "stimuli"


def test_listeners_who_differ_need_more_listeners():
    search = searched(studies(0.5, stimulus_sd=0.1), 20)
    assert search.doubling(studies(0.5, stimulus_sd=0.1, stimuli=40)).better == "listeners"


def test_the_command_answers_for_several_sizes(tmp_path, cli):
    make_study(tmp_path / "s", "intonation", "pairs = 40\npractice = 0")
    options = ["--listeners", "12, 6", "--effect", 0.2, "--listener-sd", 0.2, "--runs", 30, "--seed", 1]
    result = cli("study", "simulate", "s", *options, "--jobs", 1, "--json").json
    assert [row["listeners"] for row in result["results"]["power"]] == [6, 12]
    # The listeners' own slopes outweigh all other noise, so d is near 1, where the textbook says 10.
    assert 8 <= result["listeners_needed"] <= 12 and result["listeners_needed_reason"] is None
    assert result["more_helpful"] == "listeners" and str(result["listeners_needed"]) in result["headline"]
    assert {6, 12} < {row["listeners"] for row in result["results"]["power_curve"]}
    assert (tmp_path / "s/simulated/simulated_power_curve.pdf").exists()


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"runs": 0}, "no studies"), ({"effect": 0}, "no effect"), ({}, "cannot be tested")],
)
def test_no_number_has_a_reason(tmp_path, options, reason):
    study = dichotic_study(tmp_path, melodies=2)
    result = simulate_study(study, **{"listeners": [2], "runs": 1, "seed": 1, "jobs": 1} | options)
    assert result.listeners_needed is None and reason in result.listeners_needed_reason
