"""``synth score``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from synth.cli._command import Command
from synth.cli._output import columns

if TYPE_CHECKING:
    from synth.scoring.results import Score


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
    if any(result.models for result in results):
        yield "A score is a model's estimate, not a probability. --json says what each was fitted on."


COMMAND = Command(
    "score",
    """Rate speech and melodies for the speech-to-song illusion and for musicality.

    Both scores run from 0 to 1. Input is cut into phrases of about 1.3 s, and gets their mean.
    A dichotic file is scored ear by ear. illusion is a percentile among phrases of read speech. Neither score
    has been validated on listeners' ratings.
    """,
    _summary,
    repeated=["inputs", "model"],
)
