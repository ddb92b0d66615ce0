"""Writing CSV files in which text stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path

import numpy as np

from synth.files import PathLike, atomic

_ROWS_AT_ONCE = 20_000
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")


def guarded(text: str) -> str:
    """``text``, behind an apostrophe if a spreadsheet would run it as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """The inverse of :func:`guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: object) -> object:
    if isinstance(value, (str, Path)):
        return guarded(str(value))
    return value if value == value else "NaN"


def write_csv(
    path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]], *, force: bool = False
) -> Path:
    """Write ``rows`` atomically, one at a time, as UTF-8. None becomes an empty cell."""
    with (
        atomic(path, force=force) as file,
        io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="") as text,
    ):
        writer = csv.writer(text)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
    return Path(path)


def _rows(label: str, columns: Sequence[np.ndarray | None]) -> Iterator[tuple[object, ...]]:
    length = max(len(column) for column in columns if column is not None)
    for start in range(0, length, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        cells = [repeat(None) if column is None else column[part].tolist() for column in columns]
        yield from zip(repeat(label), *cells, strict=False)


def write_numbers(
    path: PathLike,
    header: Sequence[str],
    blocks: Iterable[tuple[str, Sequence[np.ndarray | None]]],
    *,
    force: bool = False,
) -> Path:
    """As :func:`write_csv`, from blocks. Each is a label for the first column, and columns of numbers."""
    return write_csv(path, header, (row for block in blocks for row in _rows(*block)), force=force)
