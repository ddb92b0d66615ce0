"""What every result offers: a short ``repr``, a table, a figure, saving, and a view in a notebook."""

import base64
import html
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, SupportsIndex, TypeVar, overload

from synth.errors import BatchError, SynthError
from synth.files import FIGURE_SUFFIXES, PathLike, check_output

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_ROWS_SHOWN = 10
_ITEMS_SHOWN = 3


class Result:
    """A subclass gives :meth:`summary`, and whichever of :meth:`rows`, :meth:`plot` and :meth:`wav` it has.

    As a dataclass it needs ``repr=False``. To save other formats, it extends ``SUFFIXES`` and :meth:`write`.
    """

    SUFFIXES: ClassVar[tuple[str, ...]] = (".json", ".csv", *FIGURE_SUFFIXES)
    #: The table's first columns, which it has even without a row.
    COLUMNS: ClassVar[tuple[str, ...]] = ()

    def summary(self) -> str:
        """One short line."""
        raise NotImplementedError

    def rows(self) -> Iterable[Mapping[str, Any]]:
        """The rows of :meth:`table`, as dictionaries."""
        raise SynthError(f"a {type(self).__name__} has no table; use its attributes, or save it as .json")

    def table(self) -> "pd.DataFrame":
        """The result as a pandas table."""
        import pandas as pd

        header, cells = self._cells()
        return pd.DataFrame(cells, columns=header)

    def _cells(self) -> tuple[list[str], list[list[Any]]]:
        rows = list(self.rows())
        header = list(dict.fromkeys(chain(self.COLUMNS, *rows)))
        return header, [[row.get(name) for name in header] for row in rows]

    def plot(self) -> "Figure":
        """The result as a Matplotlib figure."""
        raise SynthError(f"a {type(self).__name__} has no figure; use its table")

    def wav(self) -> bytes | None:
        """The WAV file that a notebook plays, if there is something to hear."""
        return None

    def save(self, path: PathLike, *, force: bool = False) -> Path:
        """Write the result in the format of the file's extension. ``force`` replaces a file that exists."""
        check_output(path, self.SUFFIXES, force=force)
        self.write(Path(path), force)
        return Path(path)

    def write(self, path: Path, force: bool) -> None:
        """The work of :meth:`save`, for a path with one of ``SUFFIXES``."""
        if path.suffix.lower() == ".json":
            from synth.jsonio import write_json

            write_json(path, self, force=force)
        elif path.suffix.lower() == ".csv":
            from synth.tables import write_csv

            write_csv(path, *self._cells(), force=force)
        else:
            from synth.plots.figure import save_figure

            save_figure(self.plot(), path, force=force)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"

    def _repr_html_(self) -> str:
        from synth.plots.page import data_uri

        parts = [f"<p>{html.escape(self.summary())}</p>"]
        with suppress(SynthError):
            parts.append(f'<img src="{data_uri(self.plot())}" alt="Its figure" style="max-width: 100%">')
        with suppress(SynthError):
            if wav := self.wav():
                source = f"data:audio/wav;base64,{base64.b64encode(wav).decode()}"
                parts.append(f'<div><audio controls src="{source}"></audio></div>')
        with suppress(SynthError):
            parts.append(
                self.table().to_html(max_rows=_ROWS_SHOWN, max_cols=12, float_format="{:.4g}".format)
            )
        return "\n".join(parts)


Item = TypeVar("Item")


class Results(Result, list[Item]):
    """A list of results that is a result itself. Its table joins theirs, and it draws and plays the first."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return type(self)(found) if isinstance(index, slice) else found

    def summary(self) -> str:
        shown = [item.summary() if isinstance(item, Result) else repr(item) for item in self[:_ITEMS_SHOWN]]
        more = [f"{len(self) - len(shown):,} more"] if len(self) > len(shown) else []
        return "; ".join(shown + more) or "none"

    def _first(self) -> Result:
        if not (self and isinstance(first := self[0], Result)):
            raise SynthError("there is nothing to draw or play")
        return first

    def rows(self) -> Iterable[Mapping[str, Any]]:
        for item in self:
            if isinstance(item, Result):
                yield from item.rows()
            else:
                yield item if isinstance(item, Mapping) else vars(item)

    def plot(self) -> "Figure":
        return self._first().plot()

    def wav(self) -> bytes | None:
        return self._first().wav()

    def to_dict(self) -> Any:
        """What JSON holds of it."""
        return list(self)

    def or_raise(self, failures: Iterable[SynthError]) -> Self:
        """End a batch whose outputs are written: return its results, or raise them with its failures."""
        if failures := list(failures):
            raise BatchError(failures, self)
        return self
