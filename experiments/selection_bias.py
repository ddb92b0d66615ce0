"""How far do the two accuracies that `synth train` reports lie from the truth? Uses simulated features.

    python experiments/selection_bias.py

Each set has the thesis's size, 218 clips and 33 features. The truth is the fitted model's balanced accuracy
on 20,000 fresh clips.
"""

import numpy as np

from synth.arrays import Bools, Floats
from synth.learn.classifiers import fit_classifier
from synth.learn.examples import Controls, Examples
from synth.learn.nested_validation import compare
from synth.learn.selection import SubsetScorer, search

NAMES = tuple(f"f{i}" for i in range(33))
KIND = "logistic"


def simulate(seed: int, count: int, effect: float) -> tuple[Floats, Bools]:
    """Five features shift the label by ``effect`` each, against noise of 1."""
    random = np.random.default_rng([seed, count])
    x = random.normal(size=(count, len(NAMES)))
    return x, effect * x[:, :5].sum(axis=1) + random.normal(size=count) > 0.15


def examples(seed: int, effect: float) -> Examples:
    x, labels = simulate(seed, 218, effect)
    return Examples(NAMES, list(x[:, None]), labels, np.arange(218) % 30)


def truth(data: Examples, subset: list[int], effect: float) -> float:
    model = fit_classifier(KIND, data.means()[:, subset], data.labels, [NAMES[i] for i in subset])
    x, labels = simulate(0, 20_000, effect)
    right = (model(x[:, subset]) > 0.5) == labels
    return (right[labels].mean() + right[~labels].mean()) / 2


def bias(effect: float, seed: int) -> list[float]:
    data = examples(seed, effect)
    found = compare(
        data, np.ones(218, bool), Controls(), [KIND], max_features=10, breadth=5, seed=seed, jobs=1
    )
    outcome = found.outcomes[KIND]
    actual = truth(data, [NAMES.index(name) for name in outcome.features], effect)
    low, high = outcome.nested.interval
    return [outcome.selection.accuracy, outcome.nested.balanced_accuracy, actual, low <= actual <= high]


def reach(breadth: int, seed: int) -> list[float]:
    data = examples(seed, 0.3)
    objective = SubsetScorer(data, Controls(), seed=seed)
    scores = search(
        lambda s: objective.evaluate({KIND: s}).score, range(33), max_features=10, breadth=breadth
    )
    best = next(iter(scores))
    return [len(scores), objective.evaluate({KIND: best}).accuracy, truth(data, list(best), 0.3)]


if __name__ == "__main__":
    print("effect  selection  nested  truth  interval covers truth (means of 20 sets)")
    for effect in (0, 0.3):
        print(effect, *np.mean([bias(effect, seed) for seed in range(20)], axis=0).round(3), flush=True)
    print("breadth  subsets  selection  truth (means of 20 sets, effect 0.3)")
    for breadth in (1, 5, 40):
        print(breadth, *np.mean([reach(breadth, seed) for seed in range(20)], axis=0).round(3), flush=True)
