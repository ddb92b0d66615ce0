import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from synth.errors import SynthError
from synth.learn.classifiers import KERNELS, class_weights, fit_classifier
from synth.learn.folds import class_folds, grouped_folds, splits
from synth.learn.predictors import Predictor
from synth.learn.regressors import fit_regressor
from synth.learn.solvers import MIN_SLOPE, platt_slope

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 3)) * [1, 10, 100] + 5
Z = scale(X)
LABELS = Z[:, 0] + Z[:, 1] + RANDOM.normal(size=150) > 0.7


def stored(predictor):
    return Predictor.model_validate(predictor.to_dict())


def test_logistic_regression_agrees_with_scikit_learn():
    expected = LogisticRegression(class_weight="balanced").fit(Z, LABELS).predict_proba(Z)[:, 1]
    assert stored(fit_classifier("logistic", X, LABELS, "abc"))(X) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("kind", KERNELS)
def test_a_machine_is_scikit_learns_times_a_positive_slope(kind):
    expected = SVC(kernel=KERNELS[kind], class_weight="balanced").fit(Z, LABELS).decision_function(Z)
    ours = stored(fit_classifier(kind, X, LABELS, "abc")).decision(X)
    slope = ours @ expected / (expected @ expected)
    assert slope > MIN_SLOPE
    assert ours == pytest.approx(slope * expected, abs=0.01)


def test_calibration_is_a_logistic_regression_that_never_flips():
    fitted = LogisticRegression(fit_intercept=False, class_weight="balanced", tol=1e-8).fit(Z[:, :1], LABELS)
    weights = class_weights(LABELS)
    assert platt_slope(Z[:, 0], LABELS, weights) == pytest.approx(fitted.coef_[0, 0], abs=1e-4)
    assert platt_slope(-Z[:, 0], LABELS, weights) == MIN_SLOPE


def test_interactions_recover_a_product_and_components_drop_a_copy():
    components = np.linalg.svd(Z[:, [0, 1, 2, 2]], full_matrices=False).U
    y = 0.5 + 5 * components[:, 0] * components[:, 2] - 0.02 * Z[:, 1]
    copied = X[:, [0, 1, 2, 2]]
    exact = stored(fit_regressor("interactions", copied, y, "abcd"))
    assert exact.projection.components.shape == (3, 4)
    assert exact(copied) == pytest.approx(y)


def test_the_network_predicts_held_out_ratings():
    y = 0.5 + 0.4 * np.tanh(Z[:, 0] - Z[:, 1])
    folds = grouped_folds(np.arange(150), 3)
    found = np.zeros(150)
    for train, test in splits(folds):
        found[test] = stored(fit_regressor("network", X[train], y[train], "abc"))(X[test])
    assert np.abs(found - y).mean() < 0.07


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_groups_whole_and_hold_both_classes(seed):
    groups = np.random.default_rng(seed).integers(12, size=150)
    for folds in (grouped_folds(groups, 5, seed=seed), class_folds(LABELS, groups, seed=seed)):
        assert len(set(zip(groups, folds, strict=True))) == 12
        assert all(0 < LABELS[folds == fold].mean() < 1 for fold in range(5))


def test_too_little_data_is_refused():
    with pytest.raises(SynthError, match="each class"):
        class_folds(np.arange(9) == 0, np.arange(9))
    with pytest.raises(SynthError, match="two groups"):
        grouped_folds(["a", "a"], 5)
