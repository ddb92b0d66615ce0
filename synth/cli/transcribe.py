"""``synth transcribe``."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from synth.cli._options import Force, Jobs, Json, Scheduler
from synth.cli._output import columns, present
from synth.errors import SynthError

if TYPE_CHECKING:
    from synth.transcription.result import Transcription
    from synth.workflows.transcription.fit import TranscriptionFit

_NOTES_SHOWN = 16


def _summary(results: list["Transcription"]) -> Iterator[str]:
    from synth.melody.names import note_name

    for result in results:
        pitches = result.melody.pitches
        names = " ".join(map(note_name, pitches[:_NOTES_SHOWN])) + (
            " ..." if len(pitches) > _NOTES_SHOWN else ""
        )
        count = f"{len(pitches)} note{'' if len(pitches) == 1 else 's'} in {result.duration_s:.2f} s"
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
                    for table in (fit.thesis_table, fit.table)
                    for loss in table[method].values()
                ),
            ]
            for method in fit.table
        ],
    )
    yield ""
    held_out = "needs two recordings" if fit.held_out_loss is None else f"{fit.held_out_loss:.4f}"
    yield f"Loss {fit.thesis_loss:.4f} before, {fit.loss:.4f} after; on recordings left out: {held_out}."
    yield f"{fit.found_notes} notes found, {fit.annotated_notes} annotated. The loss ignores extra notes."


def command(
    audio: Annotated[list[Path], Argument(metavar="AUDIO...", help="Recordings, or folders of them.")],
    out: Annotated[
        list[str] | None,
        Option(
            metavar="PATH",
            help="A .json, .csv, .mid, .TextGrid, .wav or .flac file, or a folder. Repeatable.",
        ),
    ] = None,
    formats: Annotated[
        str | None,
        Option(
            "--format", metavar="LIST", help="For a folder; also wav, png. Default: json,csv,mid,textgrid."
        ),
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the notes: PNG, PDF or SVG.")] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="A note's pitch: rule (the default), stable or mean.")
    ] = None,
    split_steps: Annotated[
        bool | None,
        Option(help="Split notes at pitch steps too (the default), or keep the thesis's syllables."),
    ] = None,
    quantise: Annotated[bool, Option("--quantise", help="Round pitches to semitones.")] = False,
    bayes: Annotated[bool, Option("--bayes", help="Add the most probable melody, and its key.")] = False,
    instrument: Annotated[
        str | None, Option(metavar="NAME", help="For MIDI and sound. Default: violin.")
    ] = None,
    parameters: Annotated[Path | None, Option(metavar="FILE", help="Use parameters saved by --fit.")] = None,
    fit: Annotated[
        Path | None,
        Option(metavar="PATH", help="Refit the seven parameters to these annotations; save them with --out."),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Find the notes in speech, song or one instrument."""
    from synth.parallel import cluster

    options = {
        "method": method,
        "split_steps": split_steps,
        "quantise": quantise,
        "jobs": jobs,
        "force": force,
    }
    shared: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    with cluster(scheduler):
        if fit is None:
            from synth.workflows.transcription.transcribe import transcribe

            job = partial(
                transcribe,
                audio,
                out=out,
                formats=formats,
                plot=plot,
                bayes=bayes,
                parameters=parameters,
                instrument=instrument,
                **shared,
            )
            present(job, _summary, as_json=as_json)
            return
        unused: dict[str, object] = {
            "--format": formats,
            "--plot": plot,
            "--bayes": bayes,
            "--instrument": instrument,
        }
        unused |= {"--parameters": parameters, "a second --out": out and out[1:]}
        if given := [name for name, value in unused.items() if value]:
            raise SynthError(
                f"--fit makes one file of parameters, and has no use for {given[0]}; leave it out"
            )
        from synth.workflows.transcription.fit import fit_transcription

        present(
            partial(fit_transcription, audio, fit, out=out[0] if out else None, **shared),
            _fit_summary,
            as_json=as_json,
        )
