"""Writing a report: one page, its tables as CSV, its figures as PDF, and its results as JSON.

Simulated results are labelled here, once for all: in each file's name, in a column of each table, on each
figure and on the page.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from matplotlib.figure import Figure

from synth.files import PathLike, check_free, check_not_input, write_text
from synth.jsonio import read_json, write_json
from synth.parallel import attempt
from synth.plots.figure import mark_simulated, save_figure
from synth.plots.page import render_page
from synth.results import Result
from synth.study.analysis.report import Picture, Report, Table
from synth.study.export import write_frame

VERSION = 1

Written = TypeVar("Written", bound="Analysis")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """``headline`` is the report's first sentence, and ``findings`` follow it.

    ``tables`` holds each CSV file's table, by its name.
    ``results`` names the tables on the page, which also go into JSON. ``settings`` are the options used.
    """

    task: str
    simulated: bool
    settings: dict[str, Any]
    headline: str
    findings: list[str]
    tables: dict[str, pd.DataFrame]
    results: list[str]
    report: Path
    files: list[Path]
    figures: dict[str, Figure]

    def summary(self) -> str:
        return f"{'SIMULATED ' if self.simulated else ''}{self.task} study, reported in {self.report}"

    def rows(self) -> list[dict[str, Any]]:
        """The report's first table of results."""
        names = [name for name in self.results if name not in ("listener_counts", "exclusions")]
        return list(self.tables[(names or self.results)[0]].to_dict("records"))

    def plot(self) -> Figure:
        """The report's first figure. ``figures`` has them all."""
        return next(iter(self.figures.values())) if self.figures else super().plot()

    def _repr_html_(self) -> str:
        findings = "".join(f"<li>{escape(finding)}</li>" for finding in self.findings)
        return f"<p><b>{escape(self.headline)}</b></p><ul>{findings}</ul>{super()._repr_html_()}"

    def to_dict(self) -> dict[str, Any]:
        records = {name: self.tables[name].to_dict("records") for name in self.results}
        plain = {name: value for name, value in vars(self).items() if name != "figures"}
        return {"version": VERSION, **plain, "tables": list(self.tables), "results": records}


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Analysis):
    """``listeners_needed`` give every planted effect 80% power, or ``listeners_needed_reason`` says why not.

    ``more_helpful`` says which is better doubled: "listeners", "stimuli" or "either".
    """

    listeners_needed: int | None
    listeners_needed_reason: str | None
    more_helpful: str | None

    def rows(self) -> list[dict[str, Any]]:
        """The table of power, if any studies were run for it."""
        return list(self.tables["power"].to_dict("records")) if "power" in self.tables else super().rows()


@dataclass(frozen=True)
class Destination:
    """The folder that a report goes to. The files ``inputs`` are never replaced."""

    folder: Path
    simulated: bool
    force: bool
    inputs: Sequence[PathLike | None] = ()

    @property
    def prefix(self) -> str:
        return "simulated_" if self.simulated else ""

    def path(self, name: str) -> Path:
        return self.folder / (self.prefix + name)

    def check(self) -> None:
        """Refuse to replace a report, before the work is done."""
        check_free(self.path("report.html"), self.path("results.json"), force=self.force)

    def _earlier_files(self) -> set[Path]:
        """What the last report here wrote. A table that the new one lacks must not be left behind."""
        earlier = attempt(read_json, self.path("results.json"))
        if not isinstance(earlier, dict) or not {"task", "findings", "files"} <= set(earlier):
            return set()
        return {self.folder / Path(name).name for name in earlier["files"]}

    def write(
        self,
        report: Report,
        result: Callable[..., Written],
        *,
        task: str,
        study: Path,
        title: str,
        settings: dict[str, Any],
    ) -> Written:
        """``result`` makes what is returned and saved as JSON, from the fields of an :class:`Analysis`."""
        opening = report.first_words()
        shown = {block.name: block.frame for block in report.blocks if isinstance(block, Table)}
        tables = {
            name: table.assign(simulated=self.simulated) for name, table in (shown | report.data).items()
        }
        figures = {block.name: block.figure for block in report.blocks if isinstance(block, Picture)}
        names = [*(f"{name}.csv" for name in tables), *(f"{name}.pdf" for name in figures), "results.json"]
        page, files = self.path("report.html"), [self.path(name) for name in names]
        check_free(page, *files, force=self.force)
        stale = self._earlier_files() - {*files}
        check_not_input([*files, *stale], self.inputs)

        for name, table in tables.items():
            write_frame(self.path(f"{name}.csv"), table, force=self.force)
        for name, figure in figures.items():
            if self.simulated:
                mark_simulated(figure)
            save_figure(figure, self.path(f"{name}.pdf"), force=self.force)
        values = {"task": task, "title": title, "simulated": self.simulated, "prefix": self.prefix}
        values["name"] = study.resolve().name
        html = render_page(Path(__file__).with_name("report.html"), report=report, opening=opening, **values)
        write_text(page, html, force=self.force)
        findings = opening.sentence, report.findings
        analysis = result(
            task, self.simulated, settings, *findings, tables, list(shown), page, files, figures
        )
        write_json(self.path("results.json"), analysis, force=self.force)
        for path in stale:
            path.unlink(missing_ok=True)
        return analysis
