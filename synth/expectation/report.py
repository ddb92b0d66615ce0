"""The surprisal of one input, and its forms as a table, a MATLAB file and JSON."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError, naming
from synth.expectation.inputs import Batch, Series
from synth.expectation.regressors import Regressors, regressors_of, write_regressors
from synth.files import PathLike, check_output, write_bytes
from synth.results import Result, Results
from synth.tables import write_numbers

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMATS = (".csv", ".json", ".mat", ".npz")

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
class Prediction:
    """The probability of each of a feature's ``values``: for one note, or with a row for each note."""

    values: Floats
    probabilities: Floats

    @classmethod
    def stacked(cls, predictions: Sequence["Prediction"]) -> Self:
        """Successive notes' predictions as one."""
        return cls(predictions[0].values, np.array([each.probabilities for each in predictions]))

    def surprisal(self, actual: Floats) -> Floats:
        """Row by row, that of the value nearest to the ``actual`` one. NaN where that is missing."""
        nearest = abs(actual[:, None] - self.values).argmin(axis=1)
        shares = self.probabilities[np.arange(len(actual)), nearest]
        return np.where(np.isnan(actual), np.nan, -np.log2(shares))

    def entropy(self) -> Floats:
        """That of each row, in bits."""
        logs = np.log2(np.where(self.probabilities > 0, self.probabilities, 1))
        return -(self.probabilities * logs).sum(axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class SurprisalReport(Result):
    """What a listener made of one input. ``surprisal`` and ``entropy`` are time × feature.

    ``predictions`` has one for each feature, with a row before each note and one after the last.
    ``prior_from`` says what the listener had learnt from.
    """

    SUFFIXES = (".mat", *Result.SUFFIXES)

    series: Series
    model: str
    options: dict[str, Any]
    surprisal: Floats
    entropy: Floats | None = None
    predictions: Sequence[Prediction] | None = None
    prior_from: str = ""
    regressors: Regressors | None = None

    @classmethod
    def from_predictions(
        cls,
        series: Series,
        model: str,
        options: dict[str, Any],
        predictions: Sequence[Prediction],
        batch: Batch,
    ) -> Self:
        """The report that follows from each feature's predictions, with what ``batch`` asks for."""
        surprisal = np.column_stack(list(map(Prediction.surprisal, predictions, series.values.T)))
        entropy = np.column_stack([each.entropy()[:-1] for each in predictions]) if batch.entropy else None
        return cls(series, model, options, surprisal, entropy, predictions if batch.predictions else None)

    @property
    def source(self) -> str:
        """The file or corpus id."""
        return self.series.source

    @property
    def joint_surprisal(self) -> Floats:
        """The sum over the features that a note has, and NaN where it has none."""
        return np.where(np.isnan(self.surprisal).all(axis=1), np.nan, np.nansum(self.surprisal, axis=1))

    @property
    def first_change(self) -> int | None:
        """The first step after a change, if the model looks for one and finds it."""
        return None

    def in_probabilities(self, bits: Floats) -> Floats:
        """Its surprisal or entropy as that of a probability. A model of densities converts them."""
        return bits

    def with_regressors(self, rate: float) -> Self:
        """This report with its signals at ``rate`` samples a second. It must have its entropy."""
        assert self.entropy is not None
        measures = {
            "surprisal": self.in_probabilities(self.surprisal),
            "entropy": self.in_probabilities(self.entropy),
        }
        heights = {
            f"{measure}_{feature}": np.where(np.isnan(self.surprisal[:, f]), 0, bits[:, f])
            for f, feature in enumerate(self.series.features)
            for measure, bits in measures.items()
        }
        with naming(self.source):
            return replace(self, regressors=regressors_of(self.series, heights, rate))

    def mean_and_peak(self) -> tuple[float, float] | tuple[None, None]:
        """Of the joint surprisal."""
        present = self.joint_surprisal[~np.isnan(self.joint_surprisal)]
        return (present.mean(), present.max()) if len(present) else (None, None)

    def summary(self) -> str:
        mean, features = self.mean_and_peak()[0], ", ".join(self.series.features)
        bits = "" if mean is None else f", mean {mean:.2f} bits"
        return f"{self.source}, {len(self.surprisal):,} values of {features}{bits} ({self.model})"

    def steps(self) -> dict[str, np.ndarray]:
        """The outputs that have one value for each step."""
        return {"joint_surprisal": self.joint_surprisal}

    def to_dict(self) -> dict[str, Any]:
        """Everything, under the keys of the JSON output. It can serve as ``params``."""
        series, predictions = self.series, [vars(each) for each in self.predictions or ()] or None
        asked = {"entropy": self.entropy, "predictions": predictions, "regressors": self.regressors}
        return {
            "source": series.source,
            "model": self.model,
            "features": series.features,
            "onset_s": series.onsets,
            "values": series.values,
            "surprisal": self.surprisal,
            **self.steps(),
            **{name: value for name, value in asked.items() if value is not None},
            "options": self.options,
            "prior_from": self.prior_from,
        }

    def columns(self) -> dict[str, np.ndarray]:
        """The columns of the tidy table, apart from ``source``."""
        series, steps = self.series, len(self.series.values)
        table = {
            "note": np.arange(1, steps + 1),
            "onset_s": np.full(steps, np.nan) if series.onsets is None else series.onsets,
        }
        for f, name in enumerate(series.features):
            clashes = name in _OWN_COLUMNS or name.startswith(("surprisal_", "entropy_"))
            table[f"value_{name}" if clashes else name] = series.values[:, f]
            table[f"surprisal_{name}"] = self.surprisal[:, f]
            if self.entropy is not None:
                table[f"entropy_{name}"] = self.entropy[:, f]
        return table | self.steps()

    def table(self) -> "pd.DataFrame":
        return SurprisalReports([self]).table()

    def rows(self) -> Iterator[dict[str, Any]]:
        yield from self.table().to_dict("records")

    def plot(self) -> "Figure":
        from synth.expectation.figure import surprisal_figure

        return surprisal_figure(self.series, self.surprisal)

    def wav(self) -> bytes | None:
        return None if self.series.melody is None else self.series.melody.wav()

    def write(self, path: Path, force: bool) -> None:
        if path.suffix.lower() in (".csv", ".mat"):
            SurprisalReports([self]).write(path, force)
        else:
            super().write(path, force)


def _numeric(column: np.ndarray | None) -> np.ndarray | None:
    """As 0 and 1, the flags are numbers to every program that builds regressors."""
    return column.view(np.int8) if column is not None and column.dtype == bool else column


def _matlab(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _matlab(item) for name, item in value.items()}
    if isinstance(value, list | tuple) and value and isinstance(value[0], str | dict):
        return np.array([_matlab(item) for item in value], dtype=object)
    if isinstance(value, str | np.ndarray):
        return value
    return np.array([] if value is None else value, float)


class SurprisalReports(Results[SurprisalReport]):
    """A report for each input. Its table has a row for each note."""

    SUFFIXES = SurprisalReport.SUFFIXES

    def _columns(self) -> tuple[list[str], list[dict[str, np.ndarray]]]:
        """The names of all the reports' columns, and the columns that each has."""
        tables = [report.columns() for report in self]
        return list(dict.fromkeys(name for table in tables for name in table)), tables

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        header, tables = self._columns()
        blanks = [np.full(len(table["note"]), np.nan) for table in tables]
        sources = np.repeat(np.array([report.source for report in self], object), list(map(len, blanks)))
        columns = {
            name: np.concatenate(
                [table.get(name, blank) for table, blank in zip(tables, blanks, strict=True)]
            )
            for name in header
        }
        return pd.DataFrame({"source": sources, **columns})

    def save_regressors(self, path: PathLike, *, force: bool = False) -> Path:
        """Write every report's regressors to one .csv, .npz or .mat file, the last in the CND format."""
        check_output(path, (".csv", ".npz", ".mat"), force=force)
        trials = [report.regressors for report in self if report.regressors]
        if not self or len(trials) < len(self):
            raise SynthError("these reports have no regressors; make them with `regressors`")
        write_regressors(Path(path), trials, force=force)
        return Path(path)

    def write(self, path: Path, force: bool) -> None:
        if path.suffix.lower() == ".mat":
            from scipy.io import savemat

            results, buffer = [report.to_dict() for report in self], io.BytesIO()
            for result in results:
                if result.get("first_change") is not None:
                    result["first_change"] += 1  # MATLAB counts from 1.
            savemat(buffer, {"results": _matlab(results)}, oned_as="column")
            write_bytes(path, buffer.getbuffer(), force=force)
        elif path.suffix.lower() == ".csv":
            header, tables = self._columns()
            blocks = [[_numeric(table.get(name)) for name in header] for table in tables]
            sources = [report.source for report in self]
            write_numbers(path, ["source", *header], list(zip(sources, blocks, strict=True)), force=force)
        else:
            super().write(path, force)
