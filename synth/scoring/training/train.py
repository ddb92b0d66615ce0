"""Training a user's own illusion and musicality models."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from synth.audio.decoder import SUFFIXES
from synth.errors import SynthError, check_choice, check_range
from synth.features.table import NAMES, THESIS_NAMES
from synth.files import PathLike, files_in, natural_order
from synth.learn.examples import Controls
from synth.learn.models import outputs
from synth.learn.ratings import (
    AMBIGUOUS_SHARE,
    MIN_RATINGS,
    THRESHOLDS,
    aggregate,
    is_simulated,
    listeners_in,
    unambiguous,
    unit_ratings,
)
from synth.scoring.training.clips import (
    MAX_CLIPS,
    check_features,
    check_folder,
    one_each,
    paths_in,
    phrase_table,
    phrase_tables,
    speakers_of,
)
from synth.scoring.training.fit import run
from synth.scoring.training.results import CLASS_NAMES, Labelled, Plan, Training
from synth.seeds import choose_seed
from synth.tables import Table, name_key, read_table

#: The one model of the thesis that kept its accuracy on new clips (Table 6.2).
CLASSIFIER = "svm-linear"
BREADTH = 5
#: How long a clip is says more about how it was cut than about song.
MUSICALITY_FEATURES = tuple(name for name in NAMES if name != "length")


def _controls(
    plan: Plan, folder: Path, positive: PathLike | None, negative: PathLike | None, altered: PathLike | None
) -> Controls:
    pairs = []
    if altered is not None:
        table = read_table(altered, columns=["original", "altered"])
        named = list(
            zip(paths_in(table, "original", folder), paths_in(table, "altered", folder), strict=True)
        )
        if len(set(named)) < 2:
            raise SynthError(
                f"{altered}: has one pair, and their spread is part of the score; give two or more"
            )
        tables, failures = phrase_tables(sorted({path for pair in named for path in pair}), plan.jobs)
        if failures:
            raise failures[0]
        pairs = [
            (plan.chosen(tables[before]), plan.chosen(tables[after])) for before, after in sorted(set(named))
        ]
    white_noise = np.zeros((0, len(NAMES)))  # It has no notes.
    return Controls(
        None if positive is None else plan.chosen(phrase_table(positive)),
        plan.chosen(white_noise if negative is None else phrase_table(negative)),
        pairs,
    )


def train_illusion(
    audio: PathLike,
    ratings: PathLike,
    *,
    out: PathLike | None = None,
    report: PathLike | None = None,
    scale: tuple[float, float] = (0, 1),
    aggregation: str = "mean",
    threshold: float | None = None,
    min_ratings: int = MIN_RATINGS,
    ambiguous: float = AMBIGUOUS_SHARE,
    speakers: PathLike | None = None,
    positive_control: PathLike | None = None,
    negative_control: PathLike | None = None,
    altered: PathLike | None = None,
    classifier: str = CLASSIFIER,
    compare: bool = True,
    features: Sequence[str] = THESIS_NAMES,
    max_features: int | None = None,
    breadth: int = BREADTH,
    seed: int | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> Training:
    """Fit a model of which clips turn into song, and write it to ``out`` with an HTML ``report``.

    ``ratings`` is a table of ``file, listener, rating``, and if possible ``speaker``, for the recordings in
    the folder ``audio``. ``scale`` gives the two ratings that mean speech and song. A clip
    transforms if its ``aggregation`` (mean, median or top-three), from 0 to 1, is above ``threshold``. Clips
    with fewer than ``min_ratings`` listeners are dropped, and the share ``ambiguous`` nearest the threshold
    is not fitted. ``speakers`` is a separate table of ``file, speaker``.

    The controls of score (5.2) are two recordings, and ``altered``, a table of ``original, altered`` files.
    ``classifier`` is the one to save; with ``compare`` the report has the others too. The search adds up to
    ``max_features`` of ``features`` (10, or fewer for few clips), extending ``breadth`` subsets a step.

    >>> training = train_illusion("clips", "ratings.csv", out="model.json", seed=1)
    >>> training.outcomes["svm-linear"].nested.balanced_accuracy
    """
    plan = Plan(
        "illusion", *outputs("illusion", out, report), check_features(features), classifier, compare,
        max_features, breadth, choose_seed(seed), jobs, force,
    )  # fmt: skip
    check_choice("aggregation", aggregation, THRESHOLDS)
    threshold = THRESHOLDS[aggregation] if threshold is None else threshold
    check_range("threshold", threshold, 0, 1)
    check_range("min-ratings", min_ratings, 1)
    folder, table = check_folder(audio), read_table(ratings, columns=["file", "listener", "rating"])
    files, listeners, values = (
        paths_in(table, "file", folder),
        listeners_in(table),
        unit_ratings(table, scale),
    )
    rated = aggregate(files, listeners, values, aggregation=aggregation)
    enough = rated.listeners >= min_ratings
    if not enough.any():
        raise SynthError(
            f"{ratings}: no clip has {min_ratings} listeners; collect more, or lower --min-ratings"
        )
    paths, overall = [rated.names[index] for index in np.flatnonzero(enough)], rated.ratings[enough]
    used = np.isin(files, paths) & ~np.isnan(values)
    simulated, people = is_simulated(table), len(set(np.array(listeners)[used]))
    controls = _controls(plan, folder, positive_control, negative_control, altered)
    mute = controls.positive is not None and not len(controls.positive)
    data = Labelled(
        folder,
        paths,
        speakers_of(paths, table, speakers, folder),
        labels=overall > threshold,
        clear=unambiguous(overall, threshold, ambiguous),
        source=f"rated by {people} {'simulated ' * simulated}listeners in {Path(ratings).name}",
        ratings=overall,
        simulated=simulated,
        details={
            "scale": list(scale),
            "aggregation": aggregation,
            "threshold": threshold,
            "min_ratings": min_ratings,
            "clips_with_too_few_ratings": int((~enough).sum()),
            "ambiguous": ambiguous,
        },
        notes=["The positive control has no notes, so every model fails it."] * mute,
    )
    return run(plan, data, controls)


def _labels_in(table: Table, folder: Path) -> dict[str, str]:
    cells = [name_key(cell) for cell in table.text("label", required=True)]
    for row, cell in enumerate(cells):
        if cell not in CLASS_NAMES["musicality"]:
            raise table.error(row, f"the label cannot be {cell[:40]!r}; write song or speech")
    return one_each(table, paths_in(table, "file", folder), cells, "label")


def _labels_below(folder: Path) -> dict[str, str]:
    classes = [
        each
        for each in folder.iterdir()
        if each.is_dir() and name_key(each.name) in CLASS_NAMES["musicality"]
    ]
    if len({name_key(each.name) for each in classes}) < 2:
        raise SynthError(
            f"{folder}: has no labels; put the clips in folders named song and speech, or give a table of "
            "file and label with --labels"
        )
    found = {str(path): name_key(each.name) for each in classes for path in files_in(each, SUFFIXES)}
    if len(found) > MAX_CLIPS:
        raise SynthError(f"{folder}: holds more than the limit of {MAX_CLIPS:,} clips; use a sample of them")
    return found


def train_musicality(
    audio: PathLike,
    *,
    labels: PathLike | None = None,
    out: PathLike | None = None,
    report: PathLike | None = None,
    speakers: PathLike | None = None,
    classifier: str = CLASSIFIER,
    compare: bool = True,
    features: Sequence[str] = MUSICALITY_FEATURES,
    max_features: int | None = None,
    breadth: int = BREADTH,
    seed: int | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> Training:
    """Fit a model of song against speech, and write it to ``out`` with an HTML ``report``.

    ``labels`` is a table of ``file, label`` (song or speech), and if possible ``speaker``. The default is
    ``labels.csv`` in the folder ``audio``, or else its subfolders ``song`` and ``speech``. The other options
    are those of :func:`train_illusion`.

    >>> training = train_musicality("recordings", out="model.json", seed=1)
    """
    plan = Plan(
        "musicality", *outputs("musicality", out, report), check_features(features), classifier, compare,
        max_features, breadth, choose_seed(seed), jobs, force,
    )  # fmt: skip
    folder = check_folder(audio)
    if labels is None and (folder / "labels.csv").is_file():
        labels = folder / "labels.csv"
    table = None if labels is None else read_table(labels, columns=["file", "label"])
    found = _labels_below(folder) if table is None else _labels_in(table, folder)
    paths = sorted(sorted(found), key=natural_order)
    data = Labelled(
        folder,
        paths,
        speakers_of(paths, table, speakers, folder),
        labels=np.array([found[path] == "song" for path in paths]),
        clear=np.ones(len(paths), dtype=bool),
        source="labelled by their folders" if labels is None else f"labelled in {Path(labels).name}",
    )
    return run(plan, data, Controls())
