"""``synth dichotic``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from synth.cli._command import Command
from synth.cli._output import columns

if TYPE_CHECKING:
    from synth.stimuli.dichotic.manifest import Manifest


def _summary(manifest: "Manifest") -> Iterator[str]:
    from synth.stimuli.dichotic.manifest import column_mean

    shown, out = manifest.gain_columns() | {"mean_leap_synth": "mean leap"}, manifest.folder
    conditions = manifest.by_condition().items()
    means = ([name, *(column_mean(rows, column) for column in shown)] for name, rows in conditions)
    yield from columns(["condition", *shown.values()], means)
    assert out
    yield f"{len(manifest)} stereo files (seed {manifest[0]['seed']}) are listed in {out / 'manifest.csv'}"
    yield f"See and play them in {out / 'report.html'}"


COMMAND = Command(
    "dichotic",
    "Build an experiment's stereo stimuli: the original in one ear, a new melody in the other.",
    _summary,
    flags={"out": "--out"},
)
