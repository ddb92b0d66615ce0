"""The numbers of a large table, through pandas's much faster parser.

Nothing is decided here. A table with anything but full rows of plain numbers is left to :class:`Table`.
"""

import io
import re
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np

from synth.arrays import Floats

#: Below this, importing pandas takes longer than it saves.
MIN_BULK_BYTES = 1_000_000

_EMPTY_ROW = re.compile(rb'\n[ "]*[,;\t][ ",;\t]*\n')


def _has_full_rows(body: bytes, delimiter: str, rows: int, width: int) -> bool:
    """Whether ``rows`` lines have ``width`` cells each. pandas would pad a short row and cut a long one."""
    mark = delimiter.encode()
    if delimiter == " ":
        if b'"' in body:
            return False
        codes = np.frombuffer(body, np.uint8)
        filled, ends = codes > ord(" "), codes == ord("\n")
        kept = ends[1:] | (filled[1:] & ~filled[:-1])
        outline, row = np.where(ends[1:][kept], b"\n", mark).tobytes(), mark * width
    else:
        others = bytes(set(range(256)) - set(mark + b'"\n'))
        outline, row = body.translate(None, others).replace(b'""', b""), mark * (width - 1)
    return b'"' not in outline and row + mark not in outline and (not row or outline.count(row) == rows)


def bulk_numbers(
    body: bytes, delimiter: str, width: int, positions: list[int], missing: Collection[str]
) -> Floats | None:
    """The columns at ``positions`` of the rows in ``body``, or None where they need a closer reading."""
    import pandas as pd

    body = b"".join([b"\n", body.replace(b"\r", b"\n"), b"\n"])
    # Before 3.1, the default was not exact.
    exact = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
    options: dict[str, Any] = {} if exact else {"float_precision": "round_trip"}
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if delimiter == " " else delimiter,
                decimal="," if delimiter == ";" and b"," in body else ".",
                header=None,
                usecols=sorted(set(positions)),
                skipinitialspace=True,
                keep_default_na=False,
                na_values=["NaN", *missing, *map(str.upper, missing)],
                **options,
            )
    except ValueError:
        return None
    if any(kind.kind not in "if" for kind in frame.dtypes):
        return None
    values: Floats = np.empty((len(frame), len(positions)))
    for column, position in enumerate(positions):
        values[:, column] = frame[position]
    if np.isinf(values).any() or not _has_full_rows(body, delimiter, len(values), width):
        return None
    blank = np.isnan(values[np.isnan(values[:, 0])]).all(axis=1).any()
    return None if blank and _EMPTY_ROW.search(body) else values
