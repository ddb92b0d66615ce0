"""``synth find``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from synth.cli._options import Force, Jobs, Json, Scheduler
from synth.cli._output import columns, present

if TYPE_CHECKING:
    from synth.workflows.scoring.find import Found


def _summary(results: list["Found"]) -> Iterator[str]:
    if not results:
        yield "No phrase with a melody was found."
        return
    yield from columns(
        ["rank", "illusion", "start (s)", "end (s)", "source"],
        (
            [
                r.rank,
                f"{r.illusion:.3f}",
                r.start,
                r.end,
                f"{r.source} ({r.channel})" if r.channel else r.source,
            ]
            for r in results
        ),
    )
    if results[0].file and results[0].loop:
        yield f"\nWrote the phrases to {results[0].file.parent} and their loops to {results[0].loop.parent}."


def command(
    inputs: Annotated[list[str], Argument(metavar="AUDIO...", help="Recordings of any length, or folders.")],
    top: Annotated[int, Option(metavar="N", help="How many phrases to keep, over all the inputs.")] = 10,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Export each phrase alone and as a loop, with a table.")
    ] = None,
    repetitions: Annotated[int | None, Option(metavar="N", help="Plays in a loop. Default: 8.")] = None,
    pause: Annotated[float | None, Option(metavar="SECONDS", help="Between plays. Default: 1.")] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Rank with a model from `synth train illusion`.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Scan recordings for the phrases likeliest to turn into song when looped.

    They are ranked by the illusion score of `synth score`. The shipped one is a percentile among phrases of
    read speech, with the thesis's weights, and we could not validate it on ratings.
    """
    from synth.parallel import cluster
    from synth.workflows.scoring.find import find

    with cluster(scheduler):
        present(
            lambda: find(
                inputs,
                top=top,
                out=out,
                repetitions=repetitions,
                pause_s=pause,
                model=model,
                jobs=jobs,
                force=force,
            ),
            _summary,
            as_json=as_json,
        )
