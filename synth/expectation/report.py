"""The surprisal of one input, and its forms as a table, a MATLAB file and JSON."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from synth.drex import Model, Result
from synth.expectation.inputs import Series
from synth.files import PathLike, write_bytes
from synth.jsonio import write_json
from synth.tables import write_numbers

if TYPE_CHECKING:
    import pandas as pd

FORMATS = (".csv", ".json", ".mat")

_OWN_COLUMNS = {
    "source",
    "note",
    "onset_s",
    "joint_surprisal",
    "change_probability",
    "change_detected",
    "belief_shift",
    "in_prior",
}


@dataclass(frozen=True, eq=False)
class SurprisalReport:
    """D-REX's ``result`` for one input. ``prior_from`` says where the prior came from.

    ``threshold`` is None unless changes are decided by the change probability.
    """

    series: Series
    model: Model
    result: Result
    prior_from: str
    threshold: float | None

    @property
    def source(self) -> str:
        """The file or corpus id."""
        return self.series.source

    def _steps(self) -> dict[str, np.ndarray]:
        result = self.result
        steps, first = np.arange(len(result.joint_surprisal)), result.first_change(self.threshold)
        return {
            "joint_surprisal": result.joint_surprisal,
            "change_probability": result.change_probability,
            "change_detected": steps >= (len(steps) if first is None else first),
            "belief_shift": result.belief_shift,
            "in_prior": steps < result.prior_length,
        }

    def to_dict(self) -> dict[str, Any]:
        """Everything, under the keys of the JSON output. It can serve as ``--params``."""
        series, result = self.series, self.result
        asked = {"entropy": result.entropy, "beliefs": result.beliefs}
        return {
            "source": series.source,
            "features": series.features,
            "onset_s": series.onsets,
            "values": series.values,
            "surprisal": result.surprisal,
            **self._steps(),
            "first_change": result.first_change(self.threshold),
            "final_beliefs": result.final_beliefs,
            **{name: value for name, value in asked.items() if value is not None},
            "options": asdict(self.model),
            "priors": [asdict(prior) for prior in result.priors],
            "prior_from": self.prior_from,
        }

    def columns(self) -> dict[str, np.ndarray]:
        """The columns of the tidy table, apart from ``source``."""
        series, result, steps = self.series, self.result, len(self.series.values)
        table = {
            "note": np.arange(1, steps + 1),
            "onset_s": np.full(steps, np.nan) if series.onsets is None else series.onsets,
        }
        for f, name in enumerate(series.features):
            clashes = name in _OWN_COLUMNS or name.startswith(("surprisal_", "entropy_"))
            table[f"value_{name}" if clashes else name] = series.values[:, f]
            table[f"surprisal_{name}"] = result.surprisal[:, f]
            if result.entropy is not None:
                table[f"entropy_{name}"] = result.entropy[:, f]
        return table | self._steps()


def _numeric(column: np.ndarray | None) -> np.ndarray | None:
    """As 0 and 1, the flags are numbers to every program that builds regressors."""
    return column.view(np.int8) if column is not None and column.dtype == bool else column


def _matlab(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _matlab(item) for name, item in value.items()}
    if isinstance(value, list | tuple) and isinstance(value[0], str | dict):
        return np.array([_matlab(item) for item in value], dtype=object)
    if isinstance(value, str | np.ndarray):
        return value
    return np.array([] if value is None else value, float)


def _tables(reports: Sequence[SurprisalReport]) -> tuple[list[str], list[dict[str, np.ndarray]]]:
    """The names of all the reports' columns, and the columns that each has."""
    tables = [report.columns() for report in reports]
    return list(dict.fromkeys(name for table in tables for name in table)), tables


def write_reports(reports: Sequence[SurprisalReport], path: PathLike, *, force: bool) -> None:
    """Write the reports in the format of the file's extension."""
    suffix = Path(path).suffix.lower()
    if suffix == ".json":
        write_json(path, list(reports), force=force)
    elif suffix == ".mat":
        from scipy.io import savemat

        results, buffer = [report.to_dict() for report in reports], io.BytesIO()
        for result in results:
            if result["first_change"] is not None:
                result["first_change"] += 1  # MATLAB counts from 1.
        savemat(buffer, {"results": _matlab(results)}, oned_as="column")
        write_bytes(path, buffer.getbuffer(), force=force)
    else:
        header, tables = _tables(reports)
        blocks = [
            (r.source, [_numeric(t.get(name)) for name in header])
            for r, t in zip(reports, tables, strict=True)
        ]
        write_numbers(path, ["source", *header], blocks, force=force)


def to_frame(reports: Sequence[SurprisalReport]) -> "pd.DataFrame":
    """The tidy table of the reports."""
    import pandas as pd

    header, tables = _tables(reports)
    blanks = [np.full(len(table["note"]), np.nan) for table in tables]
    sources = np.repeat(np.array([report.source for report in reports], object), list(map(len, blanks)))
    columns = {
        name: np.concatenate([table.get(name, blank) for table, blank in zip(tables, blanks, strict=True)])
        for name in header
    }
    return pd.DataFrame({"source": sources, **columns})
