"""``synth similarity``."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from synth.cli._options import Force, Jobs, Json, Part, Scheduler
from synth.cli._output import columns
from synth.errors import BatchError, SynthError
from synth.jsonio import encode

if TYPE_CHECKING:
    from synth.intonation.comparisons import Comparisons

_LISTED = 20
_JSON_BLOCK = 1000


def _summary(results: "Comparisons") -> Iterator[str]:
    shown = results[:_LISTED]
    if len(results) > _LISTED:
        yield f"The {_LISTED} most alike of {len(results):,} pairs; --out or --json gives all."
        shown = [results[row] for row in (-results.similarity).argsort(kind="stable")[:_LISTED]]
    yield from columns(["a", "b", "similarity"], [(each.a, each.b, each.similarity) for each in shown])
    if len(results) == 1:
        yield ""
        known = [(name, value if value >= 0 else None) for name, value in shown[0].distances.items()]
        yield from columns(["distance", "value"], known)
    yield f"\n{results.model}"


def _show(results: "Comparisons", as_json: bool) -> None:
    if as_json:
        # A matrix's JSON is far larger than the matrix, so it goes out in pieces.
        echo("[", nl=False)
        for start in range(0, len(results), _JSON_BLOCK):
            echo((b", " if start else b"") + encode(results[start : start + _JSON_BLOCK])[1:-2], nl=False)
        echo("]")
    elif results:
        echo("\n".join(_summary(results)))


def command(
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="A B | FOLDER", help="Two contours; or a folder, or more contours, for a matrix."),
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="A table with columns a and b, in place of A and B.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model from `synth train similarity`.")
    ] = None,
    register: Annotated[
        bool | None, Option(help="Count a difference in overall pitch. Default: if the model was trained so.")
    ] = None,
    keep_octaves: Annotated[
        bool,
        Option("--keep-octaves", help="Take short octave leaps in a pitch track as real, not as errors."),
    ] = False,
    part: Part = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the pairs, or the matrix, as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the aligned contours, or the matrix (PNG, PDF, SVG).")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """How alike two pitch contours sound, from 0 to 1.

    A contour is a recording, a melody, a Praat PitchTier, or a table of time and f0. The shipped model was
    fitted on melodies and is untested on speech.
    """
    given = inputs or []
    folders = any(map(os.path.isdir, given))
    if bool(given) == (pairs is not None) or (len(given) == 1 and not folders):
        raise SynthError("give two contours, or a folder, or --pairs FILE alone")

    from synth.parallel import cluster
    from synth.workflows.similarity import similarity_matrix, similarity_pairs

    if folders or len(given) > 2:
        job = partial(similarity_matrix, given)
    else:
        job = partial(similarity_pairs, pairs or [(given[0], given[1])])
    try:
        with cluster(scheduler):
            results = job(
                model=model,
                register=register,
                fix_octaves=not keep_octaves,
                part=part,
                out=out,
                plot=plot,
                force=force,
                jobs=jobs,
            )
    except BatchError as error:
        _show(error.results, as_json)
        raise
    _show(results, as_json)
