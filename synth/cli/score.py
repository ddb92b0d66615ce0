"""``synth score``."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from synth.cli._command import Command
from synth.cli._output import columns

if TYPE_CHECKING:
    from synth.scoring.results import Score

_LONG_S = 2


def _some(labels: list[str]) -> str:
    return labels[0] + (f" and {len(labels) - 1} more" if len(labels) > 1 else "")


def _drivers(result: "Score", task: str) -> str | None:
    strongest = list(result.drivers.get(task, {}).items())[:2]
    return ", ".join(f"{name} {share:+.1f}" for name, share in strongest) or None


def _summary(results: list["Score"]) -> Iterator[str]:
    yield from columns(
        ["source", "illusion", "musicality", "phrases", "drove illusion", "drove musicality"],
        (
            [
                r.label,
                r.illusion,
                r.musicality,
                len(r.phrases),
                _drivers(r, "illusion"),
                _drivers(r, "musicality"),
            ]
            for r in results
        ),
    )
    yield ""
    undefined: dict[str, list[str]] = {}
    for result in results:
        if result.reason:
            undefined.setdefault(result.reason, []).append(result.label)
    for reason, labels in undefined.items():
        yield f"{_some(labels)}: {reason}"
    long = [
        r.label
        for r in results
        if r.illusion is not None and len(r.phrases) == 1 and r.phrases[0].end - r.phrases[0].start > _LONG_S
    ]
    if long:
        yield f"{_some(long)}: over {_LONG_S} s and scored whole, which lowers illusion (made for 1.3 s)"
    for task, basis in {task: basis for result in results for task, basis in result.models.items()}.items():
        yield textwrap.fill(f"{task}: {basis}", 100, subsequent_indent="  ")


COMMAND = Command(
    "score",
    """Rate speech and melodies for the speech-to-song illusion and for musicality.

    Both scores run from 0 to 1. Input of over 3 s is cut into phrases of about 1.3 s, and gets their mean.
    A dichotic file is scored ear by ear.
    """,
    _summary,
    repeated=["inputs", "model"],
)
