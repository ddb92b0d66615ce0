import numpy as np
import pytest
from scipy import stats

from synth.intonation import analysis
from synth.intonation.distances import table_distances
from synth.intonation.stimuli import curves, pair_list


@pytest.fixture(scope="module")
def study():
    """Three simulated listeners who follow the RMS difference, and one who guesses."""
    rng = np.random.default_rng(0)
    rows = [(name, str(p.a), str(p.b)) for name in "abcz" for p in pair_list(0, name)[10:]]
    listener, a, b = map(np.array, zip(*rows, strict=True))
    rating = -np.sqrt(np.mean((curves(a) - curves(b)) ** 2, axis=1)) + rng.normal(0, 0.8, len(rows))
    rating[listener == "z"] = rng.uniform(size=300)
    return analysis.judgements(listener, a, b, rating), curves(a), curves(b)


def test_answers_are_scaled_and_ordered_for_each_listener():
    answers = analysis.judgements(
        ["p", "q", "p", "p", "q"], list("xyyxx"), list("yxxxz"), [2, 7, 4, 10, 7], trial=[10, 1, 2, 3, 2]
    )
    assert answers.similarity.tolist() == [0, 0.5, 0.25, 1, 0.5]
    assert answers.pair.tolist() == [0, 0, 0, 1, 2]
    assert answers.identical.tolist() == [False, False, False, True, False]
    np.testing.assert_array_equal(answers.previous, [1, np.nan, np.nan, 0.25, 0.5])


def test_hand_worked_tests():
    rating = [1, 0.9, 0.2, 0.4, 0.6, 0]
    answers = analysis.judgements(["p"] * 6, list("xyxxxy"), list("xyyyyz"), rating)
    effect = analysis.identical_effect(answers)
    assert effect.means == pytest.approx((0.95, 0.3))
    assert effect.statistic == pytest.approx(0.65 / np.sqrt(0.005 / 2 + 0.2 / 3 / 4))
    result = analysis.consistency(answers)
    assert result.repeated == pytest.approx([0.2])
    assert result.inconsistent == []


def test_the_guesser_alone_is_inconsistent(study):
    result = analysis.consistency(study[0])
    assert result.inconsistent == ["z"]
    assert result.difference.counts == (160, 160)
    assert result.difference.p < 1e-4
    for test in ("Welch", "Mann-Whitney"):
        groups = analysis.group_effect(result, ["z"], test=test)
        assert groups.means[0] > groups.means[1]
        assert groups.p < 1e-4


def test_the_measure_that_listeners_follow_comes_first(study):
    answers, a, b = study
    kept = answers.listener != "z"
    result = analysis.distance_analysis(table_distances(a[kept], b[kept]), answers[kept])
    # The Minkowski distance is so like the Euclidean that noise decides between them.
    assert set(sorted(result.r, key=result.r.get)[-2:]) == {"contour_euclidean", "contour_minkowski"}
    assert 0.98 <= sum(part.variance for part in result.components) < 1
    assert result.components[0].group.startswith("non-correlation")
    assert result.regression_r == pytest.approx(result.r["contour_euclidean"], abs=0.02)


def test_two_performers_compare_as_in_a_t_test():
    human, model = np.random.default_rng(1).uniform(size=(2, 30)) * [[1], [1.3]]
    result = analysis.compare_with_humans(human, {"model": model})
    p = stats.ttest_ind(human, model).pvalue
    assert (result.p, result.post_hoc["human vs model"]) == pytest.approx((p, p), rel=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_answers_give_no_statistic(count):
    a, b = ["cubic(0 1 0 0)"] * count, ["cubic(0 0 1 0)"] * count
    answers = analysis.judgements(["p"] * count, a, b, [1] * count)
    result = analysis.consistency(answers)
    assert np.isnan(analysis.identical_effect(answers).p)
    assert np.isnan(result.difference.p)
    assert np.isnan(analysis.compare_with_humans(result.repeated, {"model": np.ones(3)}).p)
    assert analysis.distance_analysis(table_distances(curves(a), curves(b)), answers).components == []
