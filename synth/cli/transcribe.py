"""``synth transcribe``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import synth
from synth.cli._command import Command
from synth.cli._output import columns, present
from synth.errors import SynthError

if TYPE_CHECKING:
    from synth.transcription.refit import TranscriptionFit
    from synth.transcription.result import Transcription

_NOTES_SHOWN = 16


def _summary(results: list["Transcription"]) -> Iterator[str]:
    from synth.pitches import note_name

    for result in results:
        pitches = result.melody.pitches
        names = " ".join(map(note_name, pitches[:_NOTES_SHOWN])) + (
            " ..." if len(pitches) > _NOTES_SHOWN else ""
        )
        count = f"{len(pitches)} note{'' if len(pitches) == 1 else 's'} in {result.duration_s:.2f} s"
        count += f", as {result.style}" if result.style else ""
        yield f"{result.label}: {count}: {names or 'nothing holds a pitch for long enough'}"
        if result.bayes and result.bayes.key:
            yield f"  Bayesian melody in {result.bayes.key}" + (
                "" if result.bayes.exact else " (not proved best)"
            )
    for file in dict.fromkeys(file for result in results for file in result.files):
        yield f"Wrote {file}"


def _fit_summary(fit: "TranscriptionFit") -> Iterator[str]:
    from synth.transcription.parameters import THESIS

    yield from columns(
        ["parameter", "thesis", "fitted"],
        [[name, f"{value:g}", f"{getattr(fit.parameters, name):g}"] for name, value in vars(THESIS).items()],
    )
    yield ""
    yield from columns(
        ["loss of method", "thesis", "quantised", "fitted", "quantised"],
        [
            [
                method,
                *(
                    f"{loss:.4f}"
                    for table in (fit.thesis_table, fit.fitted_table)
                    for loss in table[method].values()
                ),
            ]
            for method in fit.fitted_table
        ],
    )
    yield ""
    held_out = "needs two recordings" if fit.held_out_loss is None else f"{fit.held_out_loss:.4f}"
    yield f"Loss {fit.thesis_loss:.4f} before, {fit.loss:.4f} after; on recordings left out: {held_out}."
    yield f"{fit.found_notes} notes found, {fit.annotated_notes} annotated. The loss ignores extra notes."


def _run(
    options: dict[str, Any],
    as_json: bool,
    fit: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="Refit the seven parameters to these annotations; save them with --out."
        ),
    ] = None,
) -> None:
    if fit is None:
        present(partial(synth.transcribe, **options), _summary, as_json=as_json)
        return
    unused = {
        f"`{name}`": options.pop(name)
        for name in ("formats", "plot", "bayes", "instrument", "parameters", "style")
    }
    unused["`clean`"] = options.pop("clean")
    unused["`labels`"] = options.pop("labels", "midi") != "midi"
    out, *unused["a second `out`"] = options.pop("out") or [None]
    if given := [name for name, value in unused.items() if value]:
        raise SynthError(f"--fit makes one file of parameters, and has no use for {given[0]}; leave it out")
    present(
        partial(synth.fit_transcription, annotations=fit, out=out, **options), _fit_summary, as_json=as_json
    )


COMMAND = Command(
    "transcribe",
    "Find the notes in speech, song or one instrument.",
    run=_run,
    flags={"formats": "--format"},
    repeated=["audio", "out"],
)
