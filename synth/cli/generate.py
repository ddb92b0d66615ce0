"""``synth generate``."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import synth
from synth.cli._command import Command
from synth.cli._output import columns, present
from synth.errors import SynthError

if TYPE_CHECKING:
    from synth.stimuli.record import Generation


def _summary(generations: list["Generation"]) -> Iterator[str]:
    scores = [name for name in ("musicality", "similarity") if getattr(generations[0], name) is not None]
    yield from _results(generations, scores)
    for name in scores:
        from synth.learn.models import shipped_model

        model = shipped_model(name)
        yield f"The {name} model was fitted on {model.fitted_on}. {model.caveat}"


def _results(generations: list["Generation"], scores: list[str]) -> Iterator[str]:
    first = generations[0]
    if len(generations) == 1:
        added = len(first.pitches) - first.onset
        yield f"{first.source}: kept {first.onset} notes and added {added} (seed {first.seed})"
        yield (
            f"Surprisal gained: {first.gain_bits:+.2f} bits a note {first.measured} "
            f"(from {first.original_bits:.2f} to {first.new_bits:.2f})"
        )
        if first.transposition:
            yield f"The fragments were moved by {first.transposition:+d} semitones, to the melody's register"
        yield from [f"Key: {first.key}"] if first.key else []
        yield from (f"{name.capitalize()}: {getattr(first, name):.2f}" for name in scores)
        yield from (f"  {kind:<7}{path}" for kind, path in first.files.items())
        return
    names = ["source", "seed", "gain_bits", *scores]
    yield from columns(names, ([getattr(generation, name) for name in names] for generation in generations))
    mean = fmean(generation.gain_bits for generation in generations)
    yield f"Mean surprisal gained: {mean:+.2f} bits a note {first.measured}"
    yield f"The files of {len(generations)} melodies are in {first.files['record'].parent}"


def _run(
    options: dict[str, Any],
    as_json: bool,
    again: Annotated[
        str | None, Option(metavar="RECORD", help="Make a melody's files again from its JSON.")
    ] = None,
) -> None:
    job = partial(synth.generate, **options)
    if again:
        writing = {name: options.pop(name) for name in ("out", "audio", "plot", "force")}
        for parameter in COMMAND.parameters():
            if options.get(parameter.name, parameter.default) != parameter.default:
                raise SynthError(f"--again takes its settings from the record: leave out `{parameter.name}`")
        job = partial(synth.remake, again, **writing)
    present(job, _summary, as_json=as_json)


COMMAND = Command(
    "generate",
    "Continue a melody as surprisingly as possible, and play it.",
    run=_run,
    flags={"audio": "--no-audio", "plot": "--no-plot", "avoid": None},
    defaults={"out": "synth-out"},
)
