"""Training a user's own illusion and musicality models."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from synth.audio.decoder import SUFFIXES
from synth.audio.inputs import SoundLike
from synth.errors import SynthError
from synth.features.table import NAMES, THESIS_NAMES
from synth.files import PathLike, files_in, natural_order
from synth.learn.classifiers import CLASSIFIERS, ENSEMBLES
from synth.learn.examples import Controls
from synth.learn.models import ModelOut, Purpose, ReportOut, output_paths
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
from synth.options import Force, Jobs, Option, Seed, gathered, public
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
MUSICALITY_FEATURES = tuple(name for name in NAMES if name not in ("length", "context_notes"))


def _controls(
    plan: Plan, folder: Path, positive: SoundLike, negative: SoundLike, altered: PathLike | None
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


Folder = Annotated[PathLike, Option("The folder of recordings.", "FOLDER")]
Speakers = Annotated[PathLike | None, Option("A table of file and speaker, to group the folds.", "FILE")]
Classifier = Annotated[str, Option("The classifier to save.", "NAME", choices=[*CLASSIFIERS, *ENSEMBLES])]
Compare = Annotated[bool, Option("Report the other classifiers too.")]
Features = Annotated[str | Sequence[str] | None, Option("Choose only among these features.", "A,B,...")]
MaxFeatures = Annotated[
    int | None, Option("Features a classifier may use. Default: 10, fewer for few clips.", "N", 1, len(NAMES))
]
Breadth = Annotated[
    int, Option("Subsets that each step of the search extends. The thesis has 40.", "N", 1, 200)
]


def _plan(task: Purpose, usual_features: Sequence[str], given: Mapping[str, Any]) -> Plan:
    out, report = output_paths(task, given["out"], given["report"])
    named = usual_features if given["features"] is None else given["features"]
    features = check_features(named.replace(",", " ").split() if isinstance(named, str) else named)
    settled = {
        "task": task,
        "out": out,
        "report": report,
        "features": features,
        "seed": choose_seed(given["seed"]),
    }
    return gathered(Plan, {**given, **settled})


@public
def train_illusion(
    audio: Folder,
    ratings: Annotated[
        PathLike, Option("A table of file, listener, rating and, if you can, speaker.", "RATINGS")
    ],
    *,
    out: ModelOut = None,
    report: ReportOut = None,
    scale: Annotated[tuple[float, float], Option("The ratings that mean speech and song.", "LOW HIGH")] = (
        0,
        1,
    ),
    aggregation: Annotated[
        str, Option("How a clip's ratings become one.", "NAME", choices=THRESHOLDS)
    ] = "mean",
    threshold: Annotated[
        float | None,
        Option("A clip transforms above this. Default: 0.36, 0.35 or 0.46, by `aggregation`.", "X", 0, 1),
    ] = None,
    min_ratings: Annotated[int, Option("Drop clips with fewer listeners.", "N", 1)] = MIN_RATINGS,
    ambiguous: Annotated[
        float, Option("The share nearest the threshold, not fitted.", "X")
    ] = AMBIGUOUS_SHARE,
    speakers: Speakers = None,
    positive_control: Annotated[SoundLike, Option("A clip known to transform.", "FILE")] = None,
    negative_control: Annotated[
        SoundLike, Option("A clip known not to. Default: white noise.", "FILE")
    ] = None,
    altered: Annotated[
        PathLike | None, Option("A table of original and altered (auto-tuned) files.", "FILE")
    ] = None,
    classifier: Classifier = CLASSIFIER,
    compare: Compare = True,
    features: Features = None,
    max_features: MaxFeatures = None,
    breadth: Breadth = BREADTH,
    seed: Seed = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Training:
    """Fit a model of which clips turn into song to listeners' ratings, and write it with an HTML report.

    >>> training = train_illusion("clips", "ratings.csv", compare=False, max_features=2, seed=1)
    >>> training.outcomes["svm-linear"].nested.balanced_accuracy > 0.8
    True
    """
    plan = _plan("illusion", THESIS_NAMES, locals())
    threshold = THRESHOLDS[aggregation] if threshold is None else threshold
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
            f"{ratings}: no clip has {min_ratings} listeners; collect more, or lower `min_ratings`"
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
            "file and label as `labels`"
        )
    found = {str(path): name_key(each.name) for each in classes for path in files_in(each, SUFFIXES)}
    if len(found) > MAX_CLIPS:
        raise SynthError(f"{folder}: holds more than the limit of {MAX_CLIPS:,} clips; use a sample of them")
    return found


@public
def train_musicality(
    audio: Folder,
    *,
    labels: Annotated[
        PathLike | None,
        Option(
            "A table of file, label (song or speech) and speaker. "
            "Default: labels.csv in the folder, or its subfolders song and speech.",
            "FILE",
        ),
    ] = None,
    out: ModelOut = None,
    report: ReportOut = None,
    speakers: Speakers = None,
    classifier: Classifier = CLASSIFIER,
    compare: Compare = True,
    features: Features = None,
    max_features: MaxFeatures = None,
    breadth: Breadth = BREADTH,
    seed: Seed = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Training:
    """Fit a model of song against speech to labelled recordings, and write it with an HTML report.

    >>> train_musicality("clips", labels="labels.csv", compare=False, max_features=2, seed=1).model_file.name
    'musicality-model.json'
    """
    plan = _plan("musicality", MUSICALITY_FEATURES, locals())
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
