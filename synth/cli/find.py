"""``synth find``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from synth.cli._command import Command
from synth.cli._output import columns

if TYPE_CHECKING:
    from synth.scoring.find import Found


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


COMMAND = Command(
    "find",
    """Scan recordings for the phrases likeliest to turn into song when looped.

    They are ranked by the illusion score of `synth score`. The shipped one is a percentile among phrases of
    read speech, and we could not validate it on ratings.
    """,
    _summary,
    flags={"pause_s": "--pause"},
    repeated=["inputs"],
)
