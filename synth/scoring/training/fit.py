"""What the two kinds of training share: from labelled recordings to a model file and a report."""

from collections import Counter
from pathlib import Path

import numpy as np

from synth.arrays import Bools
from synth.errors import BatchError, SynthError
from synth.features.table import NAMES
from synth.learn.classifiers import CLASSIFIERS, ENSEMBLES
from synth.learn.examples import Controls, Examples
from synth.learn.models import Purpose
from synth.learn.nested_validation import MIN_A_CLASS, compare, smaller_class
from synth.learn.statistics import feature_tests
from synth.scoring.training.clips import phrase_tables
from synth.scoring.training.report import caveats, clip_rows, fitted_on, write_outputs
from synth.scoring.training.results import CLASS_NAMES, Labelled, Plan, Training

MAX_FEATURES = 10
CLIPS_A_FEATURE = 5


def _check_classes(task: Purpose, examples: Examples, clear: Bools, folder: Path) -> None:
    if smaller_class(examples, clear) < MIN_A_CLASS:
        usable = Counter(examples.labels[clear & examples.has_notes].tolist())
        negative, positive = CLASS_NAMES[task]
        lost = {"ambiguous": (~clear).sum(), "without notes": (clear & ~examples.has_notes).sum()}
        aside = "".join(f", {count} {why}" for why, count in lost.items() if count)
        other = ", or change `threshold`, `ambiguous` or `scale`" if task == "illusion" else ""
        raise SynthError(
            f"{folder}: gives {usable[True]} {positive} and {usable[False]} {negative} clips{aside}, and "
            f"training needs {MIN_A_CLASS} of each class; add clips{other}"
        )


def run(plan: Plan, data: Labelled, controls: Controls) -> Training:
    """Measure, select, fit and write. Unreadable clips are left out, and raised at the end."""
    tables, failures = phrase_tables(data.paths, plan.jobs)
    kept = [index for index, path in enumerate(data.paths) if path in tables]
    voices = data.paths if data.speakers is None else [name.casefold() for name in data.speakers]
    # Numbered by first appearance, so that the folds do not depend on how speakers are spelt.
    _, first, codes = np.unique(voices, return_index=True, return_inverse=True)
    speakers = first[codes]
    examples = Examples(
        plan.features, [plan.chosen(table) for table in tables.values()], data.labels[kept], speakers[kept]
    )
    clear = data.clear[kept]
    try:
        _check_classes(plan.task, examples, clear, data.folder)
    except SynthError as error:
        raise (BatchError([*failures, error], []) if failures else error) from None
    max_features = plan.max_features or min(smaller_class(examples, clear) // CLIPS_A_FEATURE, MAX_FEATURES)
    classifiers = [*CLASSIFIERS, *ENSEMBLES] if plan.compare else [plan.classifier]
    comparison = compare(
        examples,
        clear,
        controls,
        classifiers,
        max_features=max_features,
        breadth=plan.breadth,
        seed=plan.seed,
        jobs=plan.jobs,
    )
    clips = clip_rows(plan, data, kept, examples, comparison)
    lengths = np.array([table[:, NAMES.index("length")].mean() for table in tables.values() if len(table)])
    ratings = (data.labels.astype(float) if data.ratings is None else data.ratings)[kept]
    search = {
        "max_features": max_features,
        "breadth": plan.breadth,
        "subsets_tried": comparison.subsets_tried,
    }
    training = Training(
        task=plan.task,
        model_file=plan.out,
        report_file=plan.report,
        classifier=plan.classifier,
        fitted_on=fitted_on(plan, data, clips),
        simulated=data.simulated,
        seed=plan.seed,
        grouped_by="speaker" if data.speakers is not None and comparison.by_speaker else "clip",
        settings={**data.details, **search, "candidates": list(plan.features)},
        notes=caveats(plan, data, examples, comparison, lengths),
        outcomes=comparison.outcomes,
        feature_tests=feature_tests(
            examples.means()[clear], plan.features, examples.labels[clear], ratings[clear]
        ),
        clips=clips,
        failures=[str(failure) for failure in failures],
    )
    write_outputs(plan, training, comparison)
    if failures:
        raise BatchError(failures, training)
    return training
