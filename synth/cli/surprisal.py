"""``synth surprisal``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import synth
from synth.cli._command import Command
from synth.cli._output import columns, present

if TYPE_CHECKING:
    from synth.expectation.report import SurprisalReport


def _row(report: "SurprisalReport") -> list[object]:
    features, change = ", ".join(report.series.features), report.first_change
    counted = None if change is None else change + 1
    return [
        report.source,
        features,
        len(report.surprisal),
        *report.mean_and_peak(),
        counted,
        report.prior_from or None,
    ]


def _summary(out: str | None, reports: list["SurprisalReport"]) -> Iterator[str]:
    header = ["source", "features", "values", "mean bits", "peak bits", "change at", "prior"]
    yield from columns(header, map(_row, reports))
    if reports[0].regressors:
        yield f"{len(reports)} trials of {', '.join(reports[0].regressors.signals)}"
        yield from [] if out else ["To write them, add --out dataStim.mat, or a .csv or .npz file."]
    elif out:
        yield f"Wrote {out}"
    else:
        yield "For every note's values, add --out FILE.csv or --json."


def _run(options: dict[str, Any], as_json: bool) -> None:
    present(partial(synth.surprisal_reports, **options), partial(_summary, options["out"]), as_json=as_json)


COMMAND = Command(
    "surprisal_reports",
    "A listener's surprisal at each note of melodies, or each row of tables.",
    run=_run,
    flags={"features": "--feature", "min_variance": None},
    repeated=["inputs"],
)
