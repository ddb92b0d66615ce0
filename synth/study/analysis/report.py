"""What a report is made of, and how its numbers are worded."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd
from matplotlib.figure import Figure

MAX_SHOWN_ROWS = 200
MAX_OPENING_ROWS = 10

_DECIMALS = {"df": 1, "t": 2, "d": 2, "statistic": 1}
_HEADINGS = {
    "low": "95% interval",
    "se": "SE",
    "sd": "SD",
    "p_holm": "p (Holm)",
    "power_holm": "power (Holm)",
    "listeners_needed_holm": "needed (Holm)",
    "paper_p": "paper's p",
    "r_squared": "R²",
    "f1": "F1",
    "chance_f1": "F1 by chance",
    "auc": "AUC",
}


def p_text(p: float) -> str:
    """A p-value in three decimals, or two significant figures if it is smaller."""
    return f"{p:.3f}" if p >= 0.001 else f"{p:.1e}" if p >= 1e-99 else "< 1e-99"


def p_words(p: float) -> str:
    """A p-value in a sentence."""
    return f"p = {p_text(p)}".replace("= <", "<") if p >= 0 else "too few data for a test"


def ranged(row: Any) -> str:
    """An estimate with its interval."""
    return f"{row.estimate:+z.3f} (95% CI {row.low:+z.3f} to {row.high:+z.3f})"


def tested(row: Any) -> str:
    """An estimate in a sentence, with its interval and test if it has them."""
    if pd.isna(row.p):
        return "too few data" if pd.isna(row.estimate) else f"{row.estimate:+z.3f}, too few data for a test"
    return f"{ranged(row)}, t({row.df:.0f}) = {row.t:.2f}, {p_words(row.p)}"


def in_words(names: Iterable[str]) -> str:
    """Names as a list in a sentence."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    """A count with its noun."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if {"p", "q"} & set(column.split("_")):
        return p_text(value)
    return f"{value:z.{_DECIMALS.get(column, 3)}f}"


@dataclass(frozen=True, eq=False)
class Table:
    """Saved as ``name``.csv. The page omits ``hidden`` columns, and opens a ``folded`` table on a click."""

    kind: ClassVar[str] = "table"
    name: str
    caption: str
    frame: pd.DataFrame
    hidden: tuple[str, ...] = ()
    folded: bool = False

    @property
    def _shown(self) -> list[str]:
        return [name for name in self.frame if name not in (*self.hidden, "high")]

    @property
    def headings(self) -> list[str]:
        return [_HEADINGS.get(name, name.replace("_", " ")) for name in self._shown]

    @property
    def rows(self) -> list[list[str]]:
        rows = []
        for record in self.frame.head(MAX_SHOWN_ROWS).to_dict("records"):
            cells = {name: _cell(name, value) for name, value in record.items()}
            if pd.notna(record.get("low")):
                cells["low"] += f" to {cells['high']}"
            rows.append([cells[name] for name in self._shown])
        return rows


@dataclass(frozen=True, eq=False)
class Picture:
    """Shown on the page, and saved as ``name``.pdf."""

    kind: ClassVar[str] = "picture"
    name: str
    caption: str
    figure: Figure


Block = str | Table | Picture


@dataclass(frozen=True, eq=False)
class Opening:
    """What a page begins with: one plain sentence, and the few rows and columns that it rests on."""

    sentence: str
    table: pd.DataFrame

    @property
    def shown(self) -> Table:
        return Table("opening", "", self.table.head(MAX_OPENING_ROWS))


@dataclass(eq=False)
class Report:
    """``opening`` heads the page, then come ``findings``, then ``sections``. ``data`` is only saved.

    A sum of reports has the first opening among them.
    """

    findings: list[str] = field(default_factory=list)
    sections: dict[str, list[Block]] = field(default_factory=dict)
    data: dict[str, pd.DataFrame] = field(default_factory=dict)
    opening: Opening | None = None

    def __add__(self, other: "Report") -> "Report":
        return Report(
            self.findings + other.findings,
            self.sections | other.sections,
            self.data | other.data,
            self.opening or other.opening,
        )

    def first_words(self) -> Opening:
        """The opening or, for want of one, the first finding and the first table."""
        frames = (block.frame for block in self.blocks if isinstance(block, Table))
        return self.opening or Opening(next(iter(self.findings), ""), next(frames, pd.DataFrame()))

    @property
    def blocks(self) -> list[Block]:
        return [block for blocks in self.sections.values() for block in blocks]
