"""A row of units under a table's header."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from synth.tables.table import Table

#: What synth assumes of a column anyway.
_ASSUMED = re.compile(r"s|secs?|seconds?|midi( note)?( number)?|-*", re.IGNORECASE)
_OTHER = re.compile(
    r"[mµμu]s(ec)?|milliseconds?|min(utes?)?|beats?|ticks?|samples?|frames?|bpm|k?hz|hertz|st|semitones?|cents?"
    r"|mel|bark|erb|db.{0,6}|lufs|sones?|phons?|pa|[mµμu]?v|[cm]m|bits?|%|counts?|a\.?u\.?|°c?|deg(rees)?|rad",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"[(\[]\D.*[)\]]")


def _bare(cell: str) -> str:
    return cell.strip("()[] ")


def is_units(cells: Sequence[str]) -> bool:
    """Whether most of what a row holds are units, such as ``ms`` or ``(Hz)``, and none of it is a number."""
    if all(cell.startswith("--") and not cell.strip("-") for cell in cells):  # A line under the names.
        return True
    filled = [cell for cell in cells if _bare(cell).strip("-")]
    units = [
        cell
        for cell in filled
        if _ASSUMED.fullmatch(_bare(cell))
        or _OTHER.fullmatch(_bare(cell))
        or (len(filled) > 1 and _BRACKETED.fullmatch(cell))
    ]
    return 2 * len(units) > len(filled) and not any(re.search(r"\d", cell) for cell in filled)


def with_units(table: Table) -> Table:
    """``table`` without a first row of units. They join the names: ``time`` over ``ms`` is ``time (ms)``."""
    rows = list(islice(table.ragged_rows(), 2))
    if not table.header or len(rows) < 2:
        return table
    (line, cells), (_, below) = rows
    # Initials may look like units, but have no number below them.
    measured = any(_bare(unit) and re.search(r"\d", cell) for unit, cell in zip(cells, below, strict=False))
    if len(cells) < table.width or not (measured and is_units(cells)):
        return table
    header = tuple(
        f"{name} ({unit})" if name and not _ASSUMED.fullmatch(unit) else name
        for name, unit in zip(table.header, map(_bare, cells), strict=False)
    )
    return replace(table, header=header, skipped_lines=line)
