"""``synth similarity``."""

import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import synth
from synth.cli._command import Command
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


def _run(
    options: dict[str, Any],
    as_json: bool,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="A B | FOLDER", help="Two contours; or a folder, or more contours, for a matrix."),
    ] = None,
    pairs: Annotated[
        str | None, Option(metavar="FILE", help="A table with columns a and b, in place of A and B.")
    ] = None,
) -> None:
    given = inputs or []
    if bool(given) == (pairs is not None):
        raise SynthError("give two contours, or a folder, or --pairs FILE alone")
    if pairs or (len(given) == 2 and not any(map(os.path.isdir, given))):
        job = partial(synth.similarity_pairs, pairs or [(given[0], given[1])])
    else:
        job = partial(synth.similarity_matrix, given)
    try:
        _show(job(**options), as_json)
    except BatchError as error:
        _show(error.results, as_json)
        raise


COMMAND = Command(
    "similarity_matrix",
    """How alike two pitch contours sound, from 0 to 1.

    A contour is a recording, a melody, a Praat PitchTier, or a table of time and f0. The shipped model was
    fitted on melodies and is untested on speech.
    """,
    run=_run,
    flags={"inputs": None, "fix_octaves": "--keep-octaves"},
)
