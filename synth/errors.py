"""The exceptions that synth raises on purpose."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class SynthError(Exception):
    """Something the user can put right. The message is one line: the file or value, the cause, the cure.

    It names a parameter in single backticks, as `max_leap` or `force=True`. The command line shows its flag.
    """


class BatchError(SynthError):
    """Some inputs of a batch failed. The others were done, and their results are in ``results``."""

    def __init__(self, failures: Sequence[SynthError], results: Any) -> None:
        super().__init__(failures, results)
        self.failures = list(failures)
        self.results = results

    def __str__(self) -> str:
        return "\n".join(str(failure) for failure in self.failures)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Begin any error of this block with ``source``."""
    try:
        yield
    except SynthError as error:
        raise SynthError(f"{source}: {error}") from error


def likewise(count: int) -> str:
    """The end of a notice about the first of ``count`` inputs."""
    return f" (likewise for {count - 1} more)" if count > 1 else ""


def check_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    """Refuse an option that is not a finite number from ``low`` to ``high``, both included."""
    if not (low <= value <= high and abs(value) != math.inf):
        allowed = f"{low:,} or more" if high == math.inf else f"a value from {low:,} to {high:,}"
        raise SynthError(f"{name} cannot be {value}: use {allowed}")


def suggestion(word: object, known: Collection[str]) -> str:
    """A question that offers the one of ``known`` that ``word`` is a typo of, or nothing."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(str(word).casefold(), spellings, n=1)
    return f"did you mean {spellings[close[0]]!r}?" if close else ""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse an option that is not one of ``choices``."""
    if value not in choices:
        cures = [f"use one of {', '.join(choices)}", suggestion(value, choices)]
        raise SynthError(f"{name} cannot be {value!r}: {'; '.join(filter(None, cures))}")
