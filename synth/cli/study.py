"""``synth study``."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import synth
from synth.cli._command import Command, Group
from synth.cli._output import columns, present

if TYPE_CHECKING:
    from synth.study.analysis.output import Analysis
    from synth.study.create import NewStudy
    from synth.study.status import Status


def _made(study: "NewStudy") -> Iterator[str]:
    yield f"Made the {study.summary()}."
    yield f"Trials for each listener: {study.trials}"
    if study.conditions:
        yield f"Conditions: {', '.join(study.conditions)}"
    yield f"Put your consent text and completion link in {study.settings}, then run synth study serve."


def _serve(options: dict[str, Any], as_json: bool) -> None:
    def ready(link: str) -> None:
        line = f"Serving {options['folder']} at {link} (Ctrl-C stops it)"
        present(lambda: {"url": link}, lambda _: [line], as_json=as_json)

    with suppress(KeyboardInterrupt):
        synth.serve_study(**options, ready=ready)


def _counts(status: "Status") -> Iterator[str]:
    yield status.summary()
    header = ["condition", "participants", "complete", "active", "idle", "failed checks", "trials"]
    yield from columns(header, [(each.condition or "all", *astuple(each)[1:]) for each in status.conditions])


def _findings(analysis: "Analysis") -> Iterator[str]:
    for finding in analysis.findings:
        yield textwrap.fill(finding, 110, subsequent_indent="    ")
    label = "SIMULATED report" if analysis.simulated else "Report"
    yield f"{label}: {analysis.report} (tables and figures are beside it)"


COMMAND = Group(
    "Run a listening study in a browser, and analyse it.",
    {
        "new": Command("new_study", "Build or copy a study's stimuli, and write its study.toml.", _made),
        "serve": Command(
            "serve_study", "Serve the study to participants until Ctrl-C.", run=_serve, flags={"ready": None}
        ),
        "status": Command("study_status", "Count the participants in each condition.", _counts),
        "export": Command(
            "export_study",
            "Write the data as tidy CSV files.",
            lambda paths: [f"Wrote {path}" for path in paths.values()],
        ),
        "analyse": Command(
            "analyse_study",
            """Analyse the answers: an HTML report with exclusions and their reasons, tidy CSVs and figures.

            Repeat --model, --exclude or --keep for more than one.
            """,
            _findings,
            repeated=["model", "exclude", "keep"],
        ),
        "simulate": Command(
            "simulate_study",
            "Pilot the design on artificial listeners and estimate its power. Real data is never touched.",
            _findings,
            defaults={"effect": ["0.1"]},
            repeated=["effect"],
        ),
    },
)
