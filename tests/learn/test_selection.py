from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.preprocessing import scale

from synth.learn.classifiers import CLASSIFIERS, fit_classifier, sklearn_classifier
from synth.learn.examples import Controls, Examples
from synth.learn.nested_validation import compare
from synth.learn.selection import Evaluation, SubsetScorer, search

NO_NOTES = np.zeros((0, 6))


def planted(seed, count=100, width=6, effect=1.5):
    """Features 0 and 1 decide the label."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, width))
    labels = effect * (x[:, 0] - x[:, 1]) + random.normal(size=count) > 0.3
    return Examples(tuple(f"f{i}" for i in range(width)), list(x[:, None]), labels, np.arange(count) % 10)


def run(examples, classifiers=("logistic",), clear=None, **options):
    clear = np.ones(len(examples.labels), dtype=bool) if clear is None else clear
    settings = {"max_features": 3, "breadth": 2, "seed": 0, "jobs": 1} | options
    return compare(examples, clear, Controls(), classifiers, **settings)


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("subset", [(0,), (1, 4), (0, 1, 2, 3, 5)])
def test_the_fast_evaluation_agrees_with_cross_val_score(kind, subset):
    examples = planted(1)
    objective = SubsetScorer(examples, Controls(), seed=0)
    z, labels, plain = scale(examples.means())[:, subset], examples.labels, sklearn_classifier(kind)
    expected = cross_val_score(
        plain, z, labels, cv=PredefinedSplit(objective.folds), scoring="balanced_accuracy"
    )
    found = objective.evaluate({kind: subset})
    assert (found.accuracy, found.accuracy_sd) == pytest.approx((expected.mean(), expected.std()))
    assert found.auc == pytest.approx(
        roc_auc_score(labels, plain.fit(z, labels).decision_function(z)), abs=2e-3
    )


def test_score_5_2_by_hand():
    whole = Evaluation(0.7, 0.1, 0.8, delta_altered=3, gamma_positive=0.6, gamma_negative=0.4)
    assert whole.score == pytest.approx(0.75 * 0.6 + (1 + 0.8 + 0.6 + 0.4) / 16)
    assert Evaluation(0.7, 0.1, 0.8).score == pytest.approx((0.75 * 0.6 + 0.8 / 16) / (13 / 16))
    assert Evaluation(1, 0, 1, gamma_negative=1).score == 1


@pytest.mark.parametrize("kind", ["logistic", "svm-rbf"])
def test_controls_get_the_outputs_of_the_fitted_model(kind):
    examples, random = planted(2), np.random.default_rng(0)
    positive, pairs = random.normal(size=(3, 6)), random.normal(size=(4, 2, 1, 6))
    model = fit_classifier(
        kind, examples.means(), examples.labels, examples.features, groups=examples.speakers
    )
    before, after = model(pairs[:, 0, 0]), model(pairs[:, 1, 0])
    found = SubsetScorer(examples, Controls(positive, NO_NOTES, list(pairs)), seed=0).evaluate(
        {kind: tuple(range(6))}
    )
    assert found.gamma_positive == pytest.approx(model(positive).mean(), abs=1e-3)
    assert found.gamma_negative == 1
    assert found.delta_altered == pytest.approx((after - before).mean() / after.std(), abs=0.01)


def test_a_control_that_is_a_test_clip_is_left_out():
    a, b, c = planted(0).clips[:3]
    left = Controls(a, NO_NOTES, [(a, b), (c, b)]).without([a.copy(), NO_NOTES])
    assert left.positive is None
    assert left.negative is NO_NOTES
    assert [pair[0] is c for pair in left.altered] == [True]


def test_a_broad_search_is_exhaustive_and_a_narrow_one_greedy():
    table = {(0,): 0.5, (1,): 0.4, (2,): 0.3, (0, 1): 0.45, (0, 2): 0.5, (1, 2): 0.9}
    assert list(search(table.get, range(3), max_features=2, breadth=1)) == [(0,), (0, 2), (0, 1), (1,), (2,)]
    assert next(iter(search(table.get, range(3), max_features=2, breadth=2))) == (1, 2)
    asked = []
    search(lambda subset: asked.append(subset) or 0, range(5), max_features=3, breadth=99)
    assert sorted(asked) == sorted(each for size in (1, 2, 3) for each in combinations(range(5), size))


def test_planted_features_are_found_and_speakers_stay_in_one_fold():
    examples = planted(3)
    found = run(examples, ["svm-linear"])
    outcome = found.outcomes["svm-linear"]
    assert outcome.weights["f0"] > 0 > outcome.weights["f1"]
    assert outcome.times_chosen["f0"] == 5
    assert outcome.nested.balanced_accuracy > 0.75
    assert found.by_speaker
    assert len(set(zip(examples.speakers, found.folds, strict=True))) == 10


def test_on_noise_the_selection_figure_flatters_and_the_nested_one_does_not():
    outcomes = [run(planted(seed, 50, 15, effect=0)).outcomes["logistic"] for seed in range(20)]
    assert np.mean([each.selection.accuracy for each in outcomes]) > 0.63
    assert np.mean([each.nested.balanced_accuracy for each in outcomes]) == pytest.approx(0.5, abs=0.07)


def test_ambiguous_and_noteless_clips_are_tested_but_never_fitted():
    examples, clear = planted(4), np.arange(100) >= 20
    examples = replace(examples, clips=[*examples.clips[:-1], NO_NOTES])
    flipped = replace(examples, labels=examples.labels == clear)
    first, second = run(examples, clear=clear), run(flipped, clear=clear)
    assert first.outcomes["logistic"].weights == second.outcomes["logistic"].weights
    assert (first.outcomes["logistic"].nested.count, first.outcomes["logistic"].nested_all.count) == (80, 100)
    assert first.held_out["logistic"][-1] == 0


def test_a_class_from_one_speaker_cannot_be_held_out_by_speaker():
    examples = planted(5, 40)
    assert not run(replace(examples, speakers=np.where(examples.labels, 10, examples.speakers))).by_speaker


def test_ensembles_average_their_members_whatever_the_jobs():
    names = [*CLASSIFIERS, "ensemble-svm"]
    one, two = (run(planted(6, 40, 4), names, jobs=jobs) for jobs in (1, 2))
    assert one.outcomes == two.outcomes
    expected = np.mean([one.held_out[kind] for kind in CLASSIFIERS[1:]], axis=0)
    assert two.held_out["ensemble-svm"] == pytest.approx(expected)
