"""``synth study``."""

import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import typer

import synth
from synth.cli._command import Command, Group
from synth.cli._output import columns, present

if TYPE_CHECKING:
    from synth.study.analysis.output import Analysis
    from synth.study.create import NewStudy
    from synth.study.erase import Erasure
    from synth.study.status import Status


def _made(study: "NewStudy") -> Iterator[str]:
    yield f"Made the {study.summary()}."
    yield f"Trials for each listener: {study.trials}"
    if study.conditions:
        yield f"Conditions: {', '.join(study.conditions)}"
    yield f"Put your consent text and return links in {study.settings}; then try synth study serve --pilot."


def _serve(options: dict[str, Any], as_json: bool) -> None:
    def ready(link: str) -> None:
        line = f"Serving {'a PILOT of ' * options['pilot']}{options['folder']} at {link} (Ctrl-C stops it)"
        present(lambda: {"url": link}, lambda _: [line], as_json=as_json)

    with suppress(KeyboardInterrupt):
        synth.serve_study(**options, ready=ready)


def _counts(status: "Status") -> Iterator[str]:
    yield status.summary()
    names = [
        "participants",
        "complete",
        "usable",
        "active",
        "idle",
        "failed_checks",
        "stopped",
        "withdrawn",
        "trials",
    ]
    rows = [[each.condition or "all", *(getattr(each, name) for name in names)] for each in status.conditions]
    yield from columns(["condition", *(name.replace("_", " ") for name in names)], rows)
    if status.declined or status.erased:
        yield f"Not counted above: {status.declined} declined, {status.erased} erased."
    if status.target:
        yield f"{status.usable} usable of a target of {status.target}: {status.needed} more needed."


def _erased(erasure: "Erasure") -> Iterator[str]:
    yield f"Erased {erasure.summary()}."
    if not erasure.copies:
        yield "No export, analysis or backup that synth knows of holds this person."
        return
    yield "These files still hold this person. Delete them, or make them again with --force:"
    yield from (f"  {path}" for path in erasure.copies)


def _erase(options: dict[str, Any], as_json: bool) -> None:
    def confirm(question: str) -> bool:
        typer.echo(f"{question} [y/N]", err=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    present(lambda: synth.erase_participant(**options, confirm=confirm), _erased, as_json=as_json)


def _findings(analysis: "Analysis") -> Iterator[str]:
    for finding in dict.fromkeys([analysis.headline, *analysis.findings]):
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
        "backup": Command(
            "backup_study",
            "Copy the database into one file. Safe while the study runs.",
            lambda backup: [f"Backed up {backup.summary()}."],
        ),
        "erase": Command(
            "erase_participant",
            "Remove one person from the database for good, and name the files that still hold them.",
            run=_erase,
            flags={"confirm": None},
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
            "Find how many listeners the design needs, from artificial ones. Real data is never touched.",
            _findings,
            defaults={"effect": ["0.1"]},
            repeated=["effect"],
        ),
    },
)
