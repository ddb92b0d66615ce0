"""Describing a training, and writing its model file and report."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from synth.arrays import Floats
from synth.features.table import FEATURES
from synth.files import write_text
from synth.jsonio import plain
from synth.learn.examples import Examples
from synth.learn.metrics import auc
from synth.learn.models import TrainedModel, save_model
from synth.learn.nested_validation import Comparison
from synth.scoring.training.results import CLASS_NAMES, Clip, Labelled, Plan, Training


def caveats(
    plan: Plan, data: Labelled, examples: Examples, comparison: Comparison, lengths: Floats
) -> list[str]:
    """What qualifies the figures. ``lengths`` has each clip's mean phrase length."""
    notes = list(data.notes)
    if data.simulated:
        notes.insert(0, "The ratings are from SIMULATED listeners, and say nothing about perception.")
    if not comparison.outcomes[plan.classifier].nested.interval[0] > 0.5:
        notes.append("On held-out clips this model is not clearly better than chance.")
    if data.speakers is None:
        notes.append(
            "No speakers were named, so folds hold out clips. If clips share speakers, the nested figures "
            "may be too high for new ones: add a speaker column, or a table of speakers."
        )
    elif not comparison.by_speaker:
        notes.append(
            "Too few speakers have each class to hold out whole speakers, so folds hold out clips. The "
            "nested figures may be too high for new speakers."
        )
    separation = auc(examples.labels[examples.has_notes], lengths)
    if abs(separation - 0.5) > 0.25:
        notes.append(
            f"Phrase length alone tells the classes apart (AUC {max(separation, 1 - separation):.2f}), and "
            "several features follow length. Check the model on clips of one length."
        )
    return notes


def clip_rows(
    plan: Plan, data: Labelled, kept: Sequence[int], examples: Examples, comparison: Comparison
) -> list[Clip]:
    """How each clip that could be read was used, and how it scored."""
    uses = np.where(data.clear[kept], np.where(examples.has_notes, "fitted", "no notes"), "ambiguous")
    return [
        Clip(
            file=data.paths[index],
            speaker=None if data.speakers is None else data.speakers[index],
            rating=None if data.ratings is None else float(data.ratings[index]),
            label=CLASS_NAMES[plan.task][int(data.labels[index])],
            use=str(uses[row]),
            fold=int(comparison.folds[row]) + 1,
            held_out=float(comparison.held_out[plan.classifier][row]),
        )
        for row, index in enumerate(kept)
    ]


def fitted_on(plan: Plan, data: Labelled, clips: Sequence[Clip]) -> str:
    """The training data, in one line."""
    fitted = [clip for clip in clips if clip.use == "fitted"]
    counts, (negative, positive) = Counter(clip.label for clip in fitted), CLASS_NAMES[plan.task]
    voices = (
        ""
        if data.speakers is None
        else f"; speakers: {len({str(clip.speaker).casefold() for clip in fitted})}"
    )
    return (
        f"{len(fitted)} clips in the folder {Path(os.path.abspath(data.folder)).name} "  # noqa: PTH100
        f"({counts[positive]} {positive}, {counts[negative]} {negative}{voices}), {data.source}"
    )


def write_outputs(plan: Plan, training: Training, comparison: Comparison) -> None:
    """Write the model file and the report."""
    from synth.plots.page import render_page
    from synth.scoring.training.figures import held_out_figure

    outcome = training.outcomes[plan.classifier]
    model = TrainedModel(
        task=plan.task,
        fitted_on=training.fitted_on,
        caveat=" ".join(training.notes),
        simulated=training.simulated,
        details=plain(
            {"seed": plan.seed, "grouped_by": training.grouped_by, **training.settings, **plain(outcome)}
        ),
        predictors=comparison.predictors[plan.classifier],
    )
    classes, clips = CLASS_NAMES[plan.task], training.clips
    scores = {name: [clip.held_out for clip in clips if clip.label == name] for name in classes}
    figures = [training.plot(), held_out_figure(scores, simulated=training.simulated)]
    page = render_page(
        Path(__file__).with_suffix(".html"),
        training=training,
        saved=outcome,
        classes=classes,
        uses=Counter(clip.use for clip in clips),
        meanings={feature.name: feature.meaning for feature in FEATURES},
        figures=figures,
    )
    save_model(plan.out, model, force=plan.force)
    write_text(plan.report, page, force=plan.force)
