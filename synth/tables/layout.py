"""Working out a table's delimiter, title and header from its first rows."""

import csv
import re
from collections.abc import Collection, Sequence
from itertools import islice, takewhile
from statistics import mode

from synth.errors import SynthError
from synth.files import PathLike, read_bytes
from synth.pitches import NOTE_NAME
from synth.tables.names import column_key
from synth.tables.table import MISSING, NO_DELIMITER, Row, Table, open_text, split_rows
from synth.tables.tools import is_open_ended, unheaded_notes, with_pesto_units
from synth.tables.units import is_units, with_units

MAX_TABLE_BYTES = 200_000_000
MAX_LINE_CHARACTERS = 10_000_000

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 100_000
_DELIMITERS = ("\t", ";", ",", " ")
#: What may stand before a number in a cell that is meant as a value, as in <0.1 or ~5.
_QUALIFIER = re.compile(r"(?<!\S)[<>≤≥~≈±$€£(\['*]+=? ?(?=[+\-−]?[.,]?\d)")
_NUMERIC = re.compile(rf"({_QUALIFIER.pattern})?[+\-−]?([.,]?\d\S*|inf|infinity|∞)", re.IGNORECASE)
_WHOLE = re.compile(r"-?\d+")
_COMMA_NUMBER = re.compile(r"[+\-−]?(0|[1-9]\d*)(,\d+(e[+-]?\d+)?)?|nan|na|\"\"", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
#: Not missing values, but they must not pass for a header either.
_PLACEHOLDER = re.compile(r"[-–—.*]?|\?+|none|missing|true|false|n\.[ad]\.?|[<>] ?[a-z]+", re.IGNORECASE)
#: Words that people put in place of a measurement, but that can also name a column.
_REMARK = re.compile(
    r"err(or)?|low|high|nd|bdl|lo[dq]|trace|overflow|invalid|undefined|unvoiced|silen(t|ce)|rest"
    r"|(not?|below|above|about|approx\.?|under|over) .+",
    re.IGNORECASE,
)
#: Names such as f0 or a1 are columns, unless other rows have notes too.
_COLUMN_OR_NOTE = re.compile(r"[A-G][0-2]", re.IGNORECASE)


def read_table(path: PathLike, *, columns: Sequence[str] = (), hints: Collection[str] = ()) -> Table:
    """Open a UTF-8 table that is delimited by commas, semicolons, tabs or spaces.

    ``columns`` names those that must be there, and the header is the first row that has them all. Without
    them the header is the row of words above the first values, if there is one. Rows above it are a title.
    ``hints`` are names that mark a row as the header, but need not be there.

    >>> table = read_table("ratings.csv", columns=["file", "rating"])
    >>> files, ratings = table.text("file"), table.numbers("rating", required=True)
    """
    data = read_bytes(path, limit=MAX_TABLE_BYTES)
    lines = _first_lines(path, data)
    try:
        table = (
            _by_names(str(path), data, lines, columns)
            or unheaded_notes(str(path), data, lines)
            or _by_contents(str(path), data, lines, [*columns, *hints])
        )
    except csv.Error as error:
        raise SynthError(f"{path}: is not a table ({error}); save it as CSV") from error
    table = with_pesto_units(with_units(table))
    for column in columns:
        table.index(column)
    if next(table.ragged_rows(), None) is None:
        raise _no_rows(path)
    return table


def _no_rows(path: PathLike) -> SynthError:
    return SynthError(f"{path}: has no rows of data; add some, or check that it is the right file")


def _first_lines(path: PathLike, data: bytes) -> list[str]:
    problem = SynthError(f'{path}: is not UTF-8 text; save it as "CSV UTF-8", or correct its extension')
    try:
        data.decode()
    except UnicodeDecodeError as error:
        raise problem from error
    if b"\0" in data:
        raise problem
    lines = list(islice(open_text(data), _SAMPLE_LINES))
    if sum(map(len, lines)) > MAX_LINE_CHARACTERS:
        raise SynthError(f"{path}: has very long lines; put each time step on a line of its own")
    return lines


def _extent(cells: Sequence[str]) -> int:
    """How many cells there are up to the last that holds something."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1]), 0)


def _headed(path: str, data: bytes, delimiter: str, row: Row) -> Table:
    line, cells = row
    header = tuple(cells[: _extent(cells)])
    return Table(path, data, delimiter, header, len(header), line, is_open_ended(header))


def _by_names(path: str, data: bytes, lines: list[str], columns: Sequence[str]) -> Table | None:
    wanted = set(map(column_key, columns))
    for delimiter in _DELIMITERS if len(wanted) > 1 else ():
        for row in split_rows((line[:_SAMPLE_CHARACTERS] for line in lines), delimiter):
            if wanted <= set(map(column_key, row[1])):
                return _headed(path, data, delimiter, row)
    return None


def _is_value(word: str) -> bool:
    patterns = _NUMERIC, NOTE_NAME, _SPREADSHEET_ERROR
    return any(pattern.fullmatch(word) for pattern in patterns) or word.casefold() in MISSING


def _mostly_values(cells: Sequence[str]) -> bool:
    """Whether this is a row of numbers or notes, even with a typing error that must not pass for a title."""
    words = _QUALIFIER.sub("", " ".join(cells[:50])).split() or [""]
    return words[0] != "#" and 2 * sum(map(_is_value, words)) + _is_value(words[0]) > len(words)


def _delimiter(lines: list[str]) -> str:
    rows = [line[:_SAMPLE_CHARACTERS] for line in lines if line.strip(' \t\n,;"')]
    if not rows:
        return NO_DELIMITER
    for delimiter in _DELIMITERS:
        # Where counts tie, the later rows decide: a title is at the top.
        split = [cells for _, cells in split_rows(iter(rows), delimiter)][::-1]
        values = [cells for cells in split if _mostly_values(cells)]
        if delimiter != " " and split and mode(map(len, values or split)) > 1:
            return delimiter
    first_values = next((line for line in rows if _mostly_values([line])), "")
    if len(first_values.split()) > 1 or (values and mode(map(len, values)) > 1):
        return " "
    return NO_DELIMITER


def _first_data_row(rows: list[Row], usual: int, delimiter: str) -> int | None:
    noted = sum(any(map(NOTE_NAME.fullmatch, cells[:50])) for _, cells in rows)
    for n, (_, cells) in enumerate(rows):
        words = [cell for cell in cells[:50] if NOTE_NAME.fullmatch(cell) or _NUMERIC.fullmatch(cell)]
        names = any(map(_COLUMN_OR_NOTE.fullmatch, words)) and not any(map(_NUMERIC.fullmatch, words))
        if names and noted == 1 and n + 1 < len(rows):
            continue
        full = 1 < usual <= _extent(cells) and delimiter != " "
        unfilled = _extent(cells) >= usual and all(map(_PLACEHOLDER.fullmatch, cells))
        if _mostly_values(cells) or unfilled or (full and any(map(_NUMERIC.fullmatch, words))):
            return n
    return None


def _is_title(row: Row, next_line: int, delimiter: str) -> bool:
    """Whether a row is a comment, a phrase or a labelled fact, or stands apart from the line below."""
    line, cells = row
    phrases = [re.sub(r" ?[(\[].*", "", cell) for cell in cells]
    prose = delimiter == " " or any(" " in phrase or phrase.endswith(":") for phrase in phrases)
    return prose or cells[0].startswith(("#", "sep=")) or next_line > line + 1


def _header_among(path: str, above: list[Row], usual: int, cells_below: int, delimiter: str) -> Row | None:
    """The last of the rows ``above`` the data that is as wide as they are."""
    found = []
    for line, cells in above:
        # NumPy writes a header as a comment.
        names = cells[1:] if cells[0] == "#" and delimiter == " " else [cells[0].lstrip("# "), *cells[1:]]
        if _extent(names) == usual or usual < _extent(names) <= cells_below:
            found.append((line, names))
    if len(found) > 1 and is_units(found[-1][1]):
        found.pop()
    if len(found) > 1:
        upper, (line, names) = found[-2][0], found[-1]
        remark = line == upper + 1 and all(map(_REMARK.fullmatch, filter(None, names)))
        if remark or not _is_title((upper, dict(above)[upper]), line, delimiter):
            raise SynthError(
                f"{path}, line {line}: {names[0][:40]!r} may be the header, or a value that is no number; "
                f"put a blank line after line {upper} if that is a title, or write a number or NaN here"
            )
    return found[-1] if found else None


def _short_header(above: list[Row], delimiter: str) -> Row | None:
    """A list of names just above the data, but too short for them. As a title, its names would be lost."""
    names = [cell for cell in above[-1][1] if cell] if above and delimiter != " " else []
    return above[-1] if len(names) > 1 and not any(" " in name for name in names) else None


def _could_be_from_pandas(rows: list[Row]) -> bool:
    """Whether the first row is 0, 1, 2..., which pandas calls unnamed columns, and is unlike the rest."""
    first, *below = (cells for _, cells in rows)
    if first != [str(n) for n in range(len(first))] or not below:
        return False
    unlike = False
    for name, column in enumerate(zip(*below, strict=False)):
        cells = [cell for cell in column if cell.casefold() not in MISSING]
        whole = [int(cell[:20]) for cell in cells if _WHOLE.fullmatch(cell)]
        if 0 < len(whole) < len(cells):
            return False  # pandas writes 2.0 in a column that has fractions.
        if whole:
            reach = max(whole) - min(whole) + 1
            unlike |= not min(whole) - reach <= name <= max(whole) + reach
        else:
            unlike |= bool(cells)
    return unlike


def _header_of_labelled_rows(rows: list[Row], start: int, lines: list[str]) -> Row | None:
    """The header that pandas gives unnamed columns, or R's, which has no cell above the row labels."""
    line, cells = rows[start]
    labels = [row[0] for _, row in rows[start : start + 2]]
    if labels == ["", "0"] and cells[1:] == [str(n) for n in range(len(cells) - 1)]:
        return rows[start]
    if start and lines[line - 1].startswith('"1"'):
        above, names = rows[start - 1]
        if len(names) == len(cells) - 1 and labels == ["1", "2"]:
            return above, ["", *names]
    return None


def _has_decimal_commas(path: str, lines: list[str], first: int, *, named: bool) -> bool:
    """Whether the rows from line ``first`` on are one column of numbers such as 1,5.

    They could be two columns of whole numbers, unless some have no comma or the one column is ``named``.
    """
    body = [line.strip() for line in lines[first - 1 :] if line.strip()]
    if len(body) < 2 or not all(map(_COMMA_NUMBER.fullmatch, body)):
        return False
    if all("," in line for line in body) and not named:
        raise SynthError(
            f"{path}, line {first}: {body[0]!r} may be one number with a decimal comma, or two; "
            "use decimal points, or add a header that names both columns"
        )
    return any("," in line for line in body)


def _by_contents(path: str, data: bytes, lines: list[str], hints: Collection[str]) -> Table:
    delimiter = _delimiter(lines)
    rows = [row for row in split_rows(iter(lines), delimiter) if any(row[1])]
    if not rows:
        raise _no_rows(path)
    if header := next((row for row in rows if is_open_ended(row[1][: _extent(row[1])])), None):
        return _headed(path, data, delimiter, header)
    usual = mode(_extent(cells) for _, cells in reversed(rows))
    known = set(map(column_key, hints))
    # Further down, a word such as "start" or "note" is a cell, and taking it for the header would lose rows.
    opening = takewhile(lambda row: sum(map(bool, map(_NUMERIC.fullmatch, row[1][:50]))) < usual, rows)
    wordy = (row for row in opening if row is rows[0] or not any(map(_NUMERIC.fullmatch, row[1][:50])))
    named = [row for row in wordy if known.intersection(map(column_key, row[1][:50]))]
    if header := next((row for row in named if _extent(row[1]) >= usual), None):
        return _headed(path, data, delimiter, header)
    start = _first_data_row(rows, usual, delimiter)
    if start is None:
        return _headed(path, data, delimiter, next(row for row in rows if _extent(row[1]) >= usual))
    first, cells = rows[start]
    header = _header_among(path, rows[:start], usual, len(cells), delimiter)
    if header := header or _header_of_labelled_rows(rows, start, lines):
        return _headed(path, data, delimiter, header)
    if delimiter in (",", NO_DELIMITER) and _has_decimal_commas(path, lines, first, named=bool(named)):
        if start:
            return _headed(path, data, NO_DELIMITER, rows[start - 1])
        return Table(path, data, NO_DELIMITER, (), 1, 0)
    if len(rows) > start + 1 and (header := _short_header(rows[:start], delimiter)):
        return _headed(path, data, delimiter, header)
    if delimiter != " " and _could_be_from_pandas(rows[start:]):
        if len(cells) > 2:
            return _headed(path, data, delimiter, rows[start])
        raise SynthError(
            f"{path}, line {first}: {delimiter.join(cells)!r} may be the header that pandas writes, or data; "
            "replace it with a name for each column, or put names above it"
        )
    width = max(_extent(cells) for _, cells in rows[start:])
    return Table(path, data, delimiter, (), width, rows[start - 1][0] if start else 0)
