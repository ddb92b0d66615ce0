"""``synth compose``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import synth
from synth.cli._command import Command
from synth.cli._output import columns, present
from synth.errors import SynthError

if TYPE_CHECKING:
    from synth.stimuli.compose.tunes import Tunes


def _table(rows: list[dict[str, Any]]) -> Iterator[str]:
    return columns(list(rows[0]), (list(row.values()) for row in rows))


def _summary(tunes: "Tunes", *, is_set: bool) -> Iterator[str]:
    first = tunes[0]
    if len(tunes) == 1:
        yield first.summary()
        yield from (f"  {kind:<9}{path}" for kind, path in first.files.items())
    else:
        yield tunes.outcome()
        yield from _table(tunes.cells())
    if matching := tunes.matching():
        yield "The largest differences left between the cells:"
        yield from _table(matching)
    if is_set:
        folder = first.files["record"].parent
        yield f"See and play in {folder / 'report.html'}, beside manifest.csv (seed {first.seed})"


def _run(
    options: dict[str, Any],
    as_json: bool,
    again: Annotated[
        str | None, Option(metavar="RECORD", help="Make a tune's files again from its JSON.")
    ] = None,
) -> None:
    from synth.seeds import choose_seed

    if again:
        writing = {name: options.pop(name) for name in ("out", "audio", "plot", "force")}
        for parameter in COMMAND.parameters():
            if options.get(parameter.name, parameter.default) != parameter.default:
                raise SynthError(f"--again takes its settings from the record: leave out `{parameter.name}`")
        writing["out"] = writing["out"] or "synth-out"
        job = partial(synth.recompose, again, **writing)
    else:
        options["seed"] = choose_seed(options["seed"])
        options["out"] = options["out"] or f"synth-out/tunes-{options['seed']}"
        job = partial(synth.compose, **options)
    present(job, partial(_summary, is_set=not again), as_json=as_json)


COMMAND = Command(
    "compose",
    "Compose tunes, with surprise and uncertainty to order.",
    run=_run,
    flags={"audio": "--no-audio", "plot": "--no-plot", "match": "--no-match"},
)
