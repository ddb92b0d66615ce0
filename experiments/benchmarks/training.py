"""Training: the feature search against a plain scikit-learn loop, and the whole commands."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_score

from experiments.benchmarks.harness import Case, command
from experiments.simulated_clips import write_study
from synth.learn.classifiers import CLASSIFIERS, sklearn_classifier
from synth.learn.examples import Controls, Examples
from synth.learn.selection import Subset, SubsetScorer, search
from synth.scoring.training.train import train_illusion, train_musicality
from synth.tables import write_csv


def _objective() -> SubsetScorer:
    """The thesis's size, 218 clips by 33 correlated features, and about its accuracy."""
    random = np.random.default_rng(1)
    x = random.normal(size=(218, 33)) + 0.5 * random.normal(size=(218, 5)) @ random.normal(size=(5, 33))
    labels = 0.2 * x[:, :5].sum(axis=1) + random.normal(size=218) > 0.15
    examples = Examples(tuple(map(str, range(33))), list(x[:, None]), labels, np.arange(218) % 30)
    return SubsetScorer(examples, Controls(), seed=1)


def _search(objective: SubsetScorer, kind: str) -> list[Subset]:
    def score(subset: Subset) -> float:
        return objective.evaluate({kind: subset}).score

    return list(search(score, objective.candidates, max_features=10, breadth=2))


def _plain(objective: SubsetScorer, kind: str, subsets: list[Subset]) -> None:
    """Only the folds' accuracies: the search also refits, calibrates and takes the AUC."""
    estimator, folds = sklearn_classifier(kind), PredefinedSplit(objective.folds)
    for subset in subsets:
        cross_val_score(
            estimator, objective.z[:, subset], objective.labels, cv=folds, scoring="balanced_accuracy"
        )


def search_cases() -> Iterator[Case]:
    objective = _objective()
    for kind in CLASSIFIERS:
        subsets = _search(objective, kind)
        yield Case(
            f"Algorithm 5.1, {kind}, one core",
            partial(_search, objective, kind),
            peer=partial(_plain, objective, kind, subsets),
            peer_name="cross_val_score on the same subsets",
            min_speedup=5,
            count=len(subsets),
            unit="subsets",
            repeats=1,
        )


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    yield from search_cases()
    out = work / "model.json"
    options = ("--out", out, "--seed", 1, "--force")
    settings = {"out": out, "seed": 1, "force": True}
    for count in (30, 300, 3000):
        folder = work / str(count)
        ratings = write_study(folder, count, noise=0.4)
        labels = [[f"clip{i}.wav", "song" if 2 * i >= count else "speech", i % 6] for i in range(count)]
        write_csv(folder / "labels.csv", ["file", "label", "speaker"], labels)
        jobs = {
            "synth train illusion": command("train", "illusion", folder, ratings, *options),
            "train_illusion()": partial(train_illusion, folder, ratings, **settings),
            "synth train musicality": command("train", "musicality", folder, *options),
            "train_musicality()": partial(train_musicality, folder, **settings),
        }
        for name, job in jobs.items():
            limit = 60 if count <= 300 else None
            yield Case(f"{name}, {count:,} clips", job, max_seconds=limit, repeats=1, slow=count > 300)
