"""Viewpoints: ways to see a note, such as by its interval or its scale degree.

A new one is a line in ``PARTS``. Each is worked out once for every value in every context, so that the
compiled code only looks up symbols.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.arrays import Ints
from synth.errors import SynthError, check_choice
from synth.ppm.events import ATTRIBUTES

PITCH, BIOI, DUR = range(len(ATTRIBUTES))
#: The axes of a table, before that of the note's own value.
CONTEXTS = ("previous", "first", "tonic")
UNDEFINED = -1
#: The columns of ``Tables.layout``: where a table starts, its step for each context, and its symbol's bits.
START, PER_PREVIOUS, PER_FIRST, PER_TONIC, SHIFT, MASK = range(6)
_SYMBOL_BITS = 31


class Part(NamedTuple):
    """A viewpoint that is not linked. ``see`` takes an ``attribute``'s value, and the context it ``needs``.

    It gives NaN where the viewpoint is undefined. Before the first note, ``previous`` and ``first`` are NaN.
    """

    attribute: int
    needs: str | None
    see: Callable[..., NDArray[np.float64]]


def _unless_zero(previous: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(previous == 0, np.nan, previous)


PARTS = {
    "cpitch": Part(PITCH, None, lambda pitch: pitch),
    "cpitch-class": Part(PITCH, None, lambda pitch: pitch % 12),
    "cpint": Part(PITCH, "previous", lambda pitch, previous: pitch - previous),
    "contour": Part(PITCH, "previous", lambda pitch, previous: np.sign(pitch - previous)),
    "cpintfip": Part(PITCH, "first", lambda pitch, first: pitch - first),
    "cpintfref": Part(PITCH, "tonic", lambda pitch, tonic: (pitch - tonic) % 12),
    "bioi": Part(BIOI, None, lambda bioi: bioi),
    # Division is correctly rounded, so equal ratios of whole numbers are equal floats.
    "bioi-ratio": Part(BIOI, "previous", lambda bioi, previous: bioi / _unless_zero(previous)),
    "bioi-contour": Part(BIOI, "previous", lambda bioi, previous: np.sign(bioi - _unless_zero(previous))),
    "dur": Part(DUR, None, lambda dur: dur),
}


@dataclass(frozen=True)
class Viewpoint:
    """One of ``PARTS``, or a link of several."""

    parts: tuple[str, ...]

    def __str__(self) -> str:
        return "+".join(self.parts)

    @property
    def attributes(self) -> set[int]:
        return {PARTS[name].attribute for name in self.parts}

    @property
    def needs_key(self) -> bool:
        return any(PARTS[name].needs == "tonic" for name in self.parts)


def parse_viewpoints(text: str | Sequence[str]) -> tuple[Viewpoint, ...]:
    """The viewpoints of a text such as ``cpitch,cpint+dur``, or of a list of such texts."""
    links = (text if isinstance(text, str) else ",".join(map(str, text))).lower().split(",")
    viewpoints = tuple(Viewpoint(tuple(name.strip() for name in link.split("+"))) for link in links)
    for viewpoint in viewpoints:
        for name in viewpoint.parts:
            check_choice("a name in `viewpoints`", name, PARTS)
    if len({frozenset(each.parts) for each in viewpoints}) < len(viewpoints):
        raise SynthError("`viewpoints` has one viewpoint twice: name each once")
    return viewpoints


class Tables(NamedTuple):
    """Every symbol of every viewpoint. A symbol has a field of bits, its code, for each attribute.

    ``codes`` is the tables end to end. ``layout`` is viewpoint × attribute × (``START`` ... ``MASK``), with a
    start of ``UNDEFINED`` for an attribute that the viewpoint ignores. ``sizes`` are those of the alphabets.
    """

    codes: NDArray[np.int32]
    layout: Ints
    sizes: Ints


def _numbered(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each value's rank among the distinct ones. NaN stays."""
    return np.where(np.isnan(values), np.nan, np.searchsorted(np.unique(values), values))


def _table(parts: Sequence[Part], alphabet: Ints) -> NDArray[np.int32]:
    """The joint code of ``parts``, as ``CONTEXTS`` × value. An axis that none needs has length 1."""
    earlier = np.append(alphabet, np.nan)
    *contexts, values = np.ix_(earlier, earlier, np.arange(12.0), alphabet.astype(float))
    joint = np.zeros(values.shape)
    for part in parts:
        context = [contexts[CONTEXTS.index(part.needs)]] if part.needs else []
        codes = _numbered(part.see(values, *context))
        joint = _numbered(joint * codes.size + codes)
    return np.nan_to_num(joint, nan=UNDEFINED).astype(np.int32)


def tabulate(viewpoints: Sequence[Viewpoint], alphabets: Sequence[Ints]) -> Tables:
    """The tables of ``viewpoints`` over these alphabets."""
    layout = np.zeros((len(viewpoints), len(ATTRIBUTES), MASK + 1), np.int64)
    layout[:, :, START] = UNDEFINED
    tables: list[NDArray[np.int32]] = []
    for number, viewpoint in enumerate(viewpoints):
        shift = 0
        for attribute in sorted(viewpoint.attributes):
            parts = [PARTS[name] for name in viewpoint.parts if PARTS[name].attribute == attribute]
            table = _table(parts, alphabets[attribute])
            steps = [table[(0,) * (axis + 1)].size * (table.shape[axis] > 1) for axis in range(len(CONTEXTS))]
            bits = int(table.max()).bit_length()
            layout[number, attribute] = sum(map(len, tables)), *steps, shift, 2**bits - 1
            tables.append(table.ravel())
            shift += bits
        if shift > _SYMBOL_BITS:
            raise SynthError(f"{viewpoint} takes too many values in this music; link fewer `viewpoints`")
    return Tables(np.concatenate(tables), layout, np.array([len(each) for each in alphabets]))
