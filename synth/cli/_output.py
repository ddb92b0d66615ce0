"""What the commands print: results on standard output; notices, progress and errors on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from synth.errors import BatchError
from synth.jsonio import encode
from synth.parallel import progress_listener

if TYPE_CHECKING:
    from rich.progress import Progress

Result = TypeVar("Result")

#: Rewords the library's errors and notices for the command that runs, with flags in place of parameters.
wording: ContextVar[Callable[[str], str]] = ContextVar("wording", default=str)


def complain(message: str) -> None:
    """Print an error as one line."""
    typer.echo("error: " + " ".join(wording.get()(message).splitlines()), err=True)


def present(job: Callable[[], Result], summary: Callable[[Result], Iterable[str]], *, as_json: bool) -> None:
    """Run ``job`` and print its result, as JSON or as the lines of ``summary``.

    If only part of a batch fails, the good part is printed before the failures.
    """

    def show(result: Any) -> None:
        typer.echo(encode(result) if as_json else "\n".join(summary(result)), nl=not as_json)

    try:
        show(job())
    except BatchError as error:
        if error.results or as_json:
            show(error.results)
        raise


def columns(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The lines of an aligned table. Floats get two decimals, and None a dash."""

    def cell(value: object) -> str:
        return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)

    table = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        yield "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip()


@contextmanager
def own_stdout() -> Iterator[None]:
    """Print through a stream that is closed, and so reports a full disk, before the block ends.

    Python's own fails on a letter that the terminal lacks, complains at exit of what it could not write and,
    when unbuffered, drops it in silence.
    """
    usual = sys.__stdout__
    if usual is None or usual is not sys.stdout:
        yield
        return
    with (
        open(
            usual.fileno(), "w", encoding=usual.encoding, errors="backslashreplace", closefd=False
        ) as stream,
        redirect_stdout(stream),
    ):
        yield


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        typer.echo(wording.get()(record.getMessage()), err=True)


class _Bar:
    """Shows work that has gone on for a second: as a bar on a terminal, and as occasional lines in a log."""

    def __init__(self) -> None:
        self._label = ""
        self._due = 0.0
        self._progress: Progress | None = None

    def __call__(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if label != self._label or done == total:
            self.close()
            self._label, self._due = label if done < total else "", now + 1
        elif self._progress:
            self._progress.update(self._progress.task_ids[0], completed=done)
        elif now >= self._due and not sys.stderr.isatty():
            typer.echo(f"{label}: {done}/{total}", err=True)
            self._due = now + 5
        elif now >= self._due:
            from rich.console import Console
            from rich.progress import Progress

            self._progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._progress.add_task(label, total=total, completed=done)
            self._progress.start()

    def close(self) -> None:
        if self._progress:
            self._progress.stop()
            self._progress = None


@contextmanager
def reporting() -> Iterator[None]:
    """Send the library's notices and progress to standard error."""
    logger, notices, bar = logging.getLogger("synth"), _Notices(), _Bar()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    token = progress_listener.set(bar)
    try:
        yield
    finally:
        bar.close()
        progress_listener.reset(token)
        logger.removeHandler(notices)
        logger.setLevel(level)
