"""A user's table: its cells as text or numbers, and errors that name the line."""

import csv
import io
import logging
import math
import re
from array import array
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.tables.names import column_key, first_spellings, name_key
from synth.tables.write import unguarded

log = logging.getLogger(__name__)

#: Stands for the delimiter of a table with one column.
NO_DELIMITER = "\x1f"
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "<na>", "--undefined--"})
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, list[str]]


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or holds a program's word for a missing value."""
    return name_key(cell) in MISSING


def open_text(data: bytes) -> io.TextIOWrapper:
    """``data`` as lines of text, whatever they end with."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")


def split_rows(lines: Iterator[str], delimiter: str, *, strict: bool = False) -> Iterator[Row]:
    """The line number and cells of each row that is not empty. A lone ``""`` is a cell with no value."""
    trimmed = (line.strip().replace("\t", " ") for line in lines) if delimiter == " " else lines
    trimmed = ("\n" if line.isspace() else line for line in trimmed)
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=strict)
    for row in reader:
        cells = list(map(str.strip, row))
        if any(cells) or len(cells) == 1:
            yield reader.line_num, cells


@dataclass(frozen=True)
class Table:
    """The rows of a delimited file below its title and header. ``header`` is empty if it has none.

    A column is given by its name, in any letter case, or by its position from 0. Rows are parsed when they
    are asked for, so a table takes the memory of its file. In an ``open_ended`` table the last column may
    have any number of cells, or none.
    """

    path: str
    data: bytes = field(repr=False)
    delimiter: str
    header: tuple[str, ...]
    width: int
    skipped_lines: int
    open_ended: bool = False

    def find(self, *names: str) -> int | None:
        """The position of the first of ``names`` that is a column, or None."""
        keys = [column_key(name) for name in self.header]
        for key in map(column_key, names):
            if keys.count(key) > 1:
                raise SynthError(f"{self.path}: has several columns named {key!r}; rename all but one")
            if key in keys:
                return keys.index(key)
        return None

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def index(self, column: str | int) -> int:
        """The position of a column that must be there."""
        position = self.find(column) if isinstance(column, str) else column
        if position is None or position >= self.width:
            found = f"its columns are {', '.join(self.header)[:200]}" if self.header else "it has no header"
            raise SynthError(f"{self.path}: has no column {column!r} ({found}); name one so in the header")
        return position

    def ragged_rows(self) -> Iterator[Row]:
        """The line number and cells of each row, however many cells it has."""
        line = self.skipped_lines
        lines = islice(open_text(self.data), self.skipped_lines, None)
        try:
            for number, cells in split_rows(lines, self.delimiter, strict=True):
                line = self.skipped_lines + number
                yield line, cells
        except csv.Error as error:
            raise self.error_at(line + 1, f"{error}; close its quotation marks, or shorten it") from error

    def rows(self) -> Iterator[Row]:
        """The line number and the ``width`` cells of each row."""
        for line, cells in self.ragged_rows():
            if self.open_ended and len(cells) >= self.width - 1:
                cells.append("")
            elif len(cells) != self.width and (len(cells) < self.width or any(cells[self.width :])):
                raise self.error_at(
                    line,
                    f"has {len(cells)} cells where the table has {self.width}; "
                    "write NaN for a missing value, and quote a cell that holds the separator",
                )
            yield line, cells[: self.width]

    def error_at(self, line: int, problem: str) -> SynthError:
        """An error about a line of the file."""
        return SynthError(f"{self.path}, line {line}: {problem}")

    def error(self, row: int, problem: str) -> SynthError:
        """An error about a row, counted from 0 as in the results of :meth:`text` and :meth:`numbers`."""
        return self.error_at(next(islice(self.ragged_rows(), int(row), None))[0], problem)

    def text(self, column: str | int, *, required: bool = False) -> list[str]:
        """The cells of a column. ``required`` refuses an empty one."""
        position = self.index(column)
        cells = [unguarded(row[position]) for _, row in self.rows()]
        if required and "" in cells:
            raise self._no_value(cells.index(""), column)
        return cells

    def names(self, column: str | int, *, required: bool = False) -> list[str]:
        """As :meth:`text`, with each name spelt as it first is, whatever its case or Unicode form later."""
        return first_spellings(self.text(column, required=required))

    def scores(self, column: str | int) -> Floats:
        """As :meth:`numbers`, where true or yes is 1, and false or no is 0."""
        position = self.index(column)
        cells = ((line, row[position].casefold()) for line, row in self.rows())
        return np.array(
            [TRUTHS[cell] if cell in TRUTHS else self.number(cell, line) for line, cell in cells], float
        )

    def numbers(self, column: str | int, *, required: bool = False) -> Floats:
        """The numbers in a column, with NaN for a missing one. ``required`` refuses that."""
        values = self.matrix([column])[:, 0]
        if required and np.isnan(values).any():
            raise self._no_value(int(np.isnan(values).argmax()), column)
        return values

    def matrix(self, columns: Sequence[str | int]) -> Floats:
        """The numbers in ``columns``, rows by columns, with NaN for a missing one."""
        positions = [self.index(column) for column in columns]
        values = array("d")
        point = comma = decimal_comma = None
        for line, cells in self.rows():
            for position in positions:
                cell = cells[position]
                values.append(self.number(cell, line))
                if "." in cell:
                    point = point or (line, cell)
                elif "," in cell and not decimal_comma:
                    comma = comma or (line, cell)
                    decimal_comma = self.delimiter == ";" or not _THOUSANDS.fullmatch(cell)
        if comma and (point or not decimal_comma):
            line, cell = max(comma, point or comma)
            raise self.error_at(
                line, f"the mark in {cell!r} may be decimal or group thousands; use decimal points throughout"
            )
        return np.frombuffer(values).reshape(-1, len(positions))

    def number(self, cell: str, line: int) -> float:
        """The number in a cell of ``line``, or NaN if it is missing."""
        try:
            value = float(cell.replace(",", ".").replace("−", "-").replace("．", "."))
            if not math.isinf(value) and "_" not in cell:
                return value
        except ValueError:
            if is_missing(cell):
                return math.nan
        raise self.error_at(
            line, f"{cell[:40]!r} is not a finite number; write one like 1234.5, or NaN for a missing value"
        )

    def series(self, without: Collection[int] = ()) -> tuple[list[str], Floats]:
        """The table as a time series: the names of its features, and its values, time by feature.

        One row without a header is one feature. An unnamed first column holds row labels, and is left out
        along with the columns at the positions ``without``.
        """
        first = int(self.width > 1 and self.header[:1] == ("",))
        kept = [position for position in range(first, self.width) if position not in without]
        if not kept:
            raise SynthError(f"{self.path}: has only times and row numbers; add a column of values")
        values = self.matrix(kept)
        if len(values) < self._line_count():
            log.warning(f"{self.path}: skipped its empty rows; write NaN where a value is missing")
        if not self.header and len(values) == 1:
            values = values.T
        names = [self.header[position] for position in kept] if self.header else [""] * values.shape[1]
        return [unguarded(name) or f"feature{n}" for n, name in enumerate(names, 1)], values

    def _line_count(self) -> int:
        """The lines from the first row to the last."""
        body = self.data.rstrip(b"\r\n\t ,;")
        return (body.count(b"\n") or body.count(b"\r")) + 2 - next(self.ragged_rows())[0]

    def _no_value(self, row: int, column: str | int) -> SynthError:
        name = column if isinstance(column, str) else f"column {column + 1}"
        return self.error(row, f"{name} has no value; fill it in or delete the row")
