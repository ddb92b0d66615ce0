"""Scoring recordings and melodies for the speech-to-song illusion and for musicality."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from synth.audio.inputs import RECORDINGS
from synth.errors import SynthError
from synth.features.line import measure_line
from synth.features.phrases import phrases_of
from synth.features.table import FEATURES
from synth.files import FIGURE_SUFFIXES, PathLike, check_not_input, check_output
from synth.inputs import gather, only_inputs
from synth.learn.models import TrainedModel, shipped_model
from synth.melody import Melody
from synth.melody.inputs import MELODIES
from synth.options import Force, Jobs, Option, Part, Plot, public
from synth.scoring.measure import measure_all
from synth.scoring.results import TASKS, PhraseScore, Scores, choose_models, curve, listed_models, score_line
from synth.scoring.textgrids import TextGrids, plan_textgrids, write_textgrids

log = logging.getLogger(__name__)


@public
def score(
    inputs: Annotated[Any, Option("Recordings, melodies, corpora or folders.", "INPUT...")],
    *,
    model: Annotated[
        PathLike | TrainedModel | Iterable[PathLike | TrainedModel] | None,
        Option("A model that you trained, in place of the shipped one for its score; or thesis.", "FILE"),
    ] = None,
    part: Part = None,
    out: Annotated[PathLike | None, Option("Write the results as .json or .csv.", "FILE")] = None,
    phrases: Annotated[
        PathLike | None, Option("Write each phrase's scores and features as .csv.", "FILE")
    ] = None,
    textgrid: TextGrids = None,
    plot: Plot = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Scores:
    """Score recordings and melodies: one result each, or one for each ear of a dichotic file.

    ``illusion`` is a percentile among phrases of read speech, and ``musicality`` runs from speech and
    aimless notes (0) to song and composed melody (1). Input is scored in phrases of about 1.3 s, and gets
    their mean. Files that cannot be read raise a ``BatchError`` once the others are done.

    >>> (result,) = score("chorales/7")
    >>> result.musicality > 0.5, result.illusion
    (True, None)
    """
    check_output(out, (".json", ".csv"), force=force)
    check_output(phrases, (".csv",), force=force)
    check_output(plot, FIGURE_SUFFIXES, force=force)
    if out is not None and phrases is not None and Path(out).resolve() == Path(phrases).resolve():
        raise SynthError(f"{out}: is given for both `out` and `phrases`; use two names")
    given = listed_models(model)
    models, entries = choose_models(given), gather(inputs, RECORDINGS, MELODIES)
    check_not_input([out, phrases], [*(each.source for each in only_inputs(entries)), *given])
    grids = plan_textgrids(entries, textgrid, force)
    lines, failures = measure_all(entries, part=part, jobs=jobs)
    results = Scores(score_line(line, models) for line in lines)
    if any(line.notated for line in lines) and models["musicality"] is not shipped_model("musicality"):
        _warn_of_unheard_features(models["musicality"])
    if results:
        for path in filter(None, [out, plot]):
            results.save(path, force=force)
        if phrases is not None:
            results.save_phrases(phrases, force=force)
        by_source: dict[str, dict[str | None, list[PhraseScore]]] = {}
        for result in results:
            by_source.setdefault(result.source, {})[result.channel] = result.phrases
        write_textgrids(grids, by_source, dict.fromkeys(TASKS, ".3f"), force)
    return results.or_raise(failures)


def _warn_of_unheard_features(model: TrainedModel) -> None:
    if lacking := [each.name for each in FEATURES if each.needs_sound and each.name in model.features]:
        log.warning(
            f"The musicality model uses {', '.join(lacking)}, which count as average in notated melodies."
        )


def musicality_of(melody: Melody) -> float | None:
    """The shipped musicality of a notated melody, as :func:`score` gives it. None for a single pitch."""
    model = shipped_model("musicality")
    scores = curve(measure_line(phrases_of(melody), wanted=model.features), model)
    return float(scores.mean()) if len(scores) else None
