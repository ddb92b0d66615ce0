"""A study's data as CSV files."""

import logging
import os
from pathlib import Path
from typing import Annotated

import pandas as pd

from synth.errors import SynthError
from synth.files import PathLike, atomic, check_free
from synth.options import Force, Option, public
from synth.results import Result
from synth.study.analysis.exclusions import usable_listeners
from synth.study.copies import note_copy
from synth.study.database import database_path
from synth.study.definition import STIMULI_FOLDER, Pilot, StudyFolder
from synth.study.tasks import task_named
from synth.study.tidy import StudyTables, read_tables
from synth.tables import write_csv

logger = logging.getLogger(__name__)

_BLOCK_ROWS = 500_000


class Export(Result, dict[str, Path]):
    """The path of each exported table, by its name."""

    def summary(self) -> str:
        return f"{', '.join(self)} in {self['trials'].parent}"

    def rows(self) -> list[dict[str, object]]:
        return [{"table": name, "file": path} for name, path in self.items()]


def _ratings(tables: StudyTables, stimuli: Path, out: Path) -> pd.DataFrame:
    """The table that ``synth train`` reads: no practice, no failed checks, and nobody's second go."""
    people = tables.participants
    unusable = people.loc[people["repeat"] | ~people["passed_checks"].fillna(True), "listener"]
    trials = tables.trials[~tables.trials["practice"]]
    if left_out := trials.loc[trials["listener"].isin(unusable), "listener"].nunique():
        logger.info(
            f"ratings.csv leaves out {left_out} listener(s) who failed the checks or took part again."
        )
    ratings = trials[~trials["listener"].isin(unusable)].filter(
        [
            *task_named(tables.task).rating_columns,
            *["simulated"] * tables.simulated,
            *["pilot"] * tables.pilot,
        ]
    )
    if "file" in ratings:
        way = Path(os.path.relpath(stimuli.resolve(), out.resolve()))
        ratings = ratings.assign(file=[(way / file).as_posix() for file in ratings["file"]])
    return ratings


def _outcomes(tables: StudyTables, usable: pd.Series) -> pd.DataFrame:
    """Everyone who answered the consent page, by what became of them, as a flow diagram needs it."""
    statuses = ["started", "complete", "screened_out", "stopped", "withdrawn"]
    groups = usable.groupby(tables.participants["status"]).agg(people="size", usable="sum")
    counts = pd.concat([groups.reindex(statuses), pd.Series(tables.unrecorded, name="people").to_frame()])
    counts = counts.fillna(0).astype(int).reset_index(names="outcome")
    return counts.assign(**tables.participants.filter(["simulated", "pilot"]).iloc[0])


def write_frame(path: Path, frame: pd.DataFrame, *, force: bool) -> Path:
    """Write a table whose missing values are empty cells, and whose text is safe in a spreadsheet."""
    columns = [column.astype(object).where(column.notna(), None) for _, column in frame.items()]
    return write_csv(path, list(frame.columns), zip(*columns, strict=True), force=force)


def _write_samples(path: Path, samples: pd.DataFrame, *, force: bool) -> Path:
    """Millions of rows with nobody's text, and few distinct values: each is formatted once."""
    with atomic(path, force=force) as file:
        for start in range(0, max(len(samples), 1), _BLOCK_ROWS):
            block = samples.iloc[start : start + _BLOCK_ROWS].astype("category")
            texts = pd.DataFrame({name: column.cat.rename_categories(str) for name, column in block.items()})
            texts.to_csv(file, header=not start, index=False, lineterminator="\r\n")
    return path


@public
def export_study(
    folder: StudyFolder,
    *,
    out: Annotated[
        PathLike | None, Option("Where to write. Default: export or pilot_export, in `folder`.", "FOLDER")
    ] = None,
    pilot: Pilot = False,
    force: Force = False,
) -> Export:
    """Write the study's real data, or its pilot's, as tidy CSV files. Safe while the study runs.

    ``ratings``, if the task has it, is what ``synth train`` reads.

    >>> export_study("studies/illusion")["ratings"].name
    'ratings.csv'
    """
    out = Path(folder, "pilot_export" if pilot else "export") if out is None else Path(out)
    tables = read_tables(database_path(folder, pilot=pilot))
    if tables.participants.empty:
        raise SynthError(f"{folder}: has no participants yet; collect some data with synth study serve")
    frames = {name: getattr(tables, name) for name in ("participants", "checks", "trials", "consents")}
    usable = usable_listeners(Path(folder), tables)
    frames |= {
        "participants": tables.participants.assign(usable=usable),
        "outcomes": _outcomes(tables, usable),
    }
    if tables.design.keys() & {"before", "after"}:
        frames["questionnaires"] = tables.questionnaires
    task = task_named(tables.task)
    if task.step_s:
        frames["samples"] = tables.samples
    if task.rating_columns:
        frames["ratings"] = _ratings(tables, Path(folder, STIMULI_FOLDER), out)
    paths = Export({name: out / f"{name}.csv" for name in frames})
    check_free(*paths.values(), force=force)
    note_copy(folder, out)
    for name, frame in frames.items():
        (_write_samples if name == "samples" else write_frame)(paths[name], frame, force=force)
    return paths
