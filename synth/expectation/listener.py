"""The interface that every model of a listener keeps, and the table of them.

A :class:`Listener` is a model with its settings, and never changes. Starting it on a melody gives a
:class:`Hearing`, which moves on note by note. Surprisal is in bits.
"""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np

from synth.arrays import Floats, Ints
from synth.errors import SynthError, check_choice, naming
from synth.expectation.inputs import Batch, Series
from synth.expectation.report import Prediction, SurprisalReport
from synth.melody import Melody
from synth.options import Option
from synth.parallel import attempt, map_jobs

#: Each model's class, or where to import it from when it is first wanted.
LISTENERS: dict[str, "str | type[Listener]"] = {
    "drex": "synth.expectation.drex.listener:Drex",
    "tonal": "synth.expectation.tonal:Tonal",
    "ppm": "synth.expectation.ppm.listener:Ppm",
}
DEFAULT_MODEL = "drex"

NAMED_SPANS = {"short": (1, 3), "long": (8, 10)}
LONGEST_SPAN = 64

#: A range of numbers of notes: ``"short"``, ``"long"``, ``4``, ``"2-4"`` or ``(2, 4)``.
Span = str | int | Sequence[int]


class Hearing(ABC):
    """A listener part of the way through a melody, whose times and key it knows."""

    @abstractmethod
    def hear(self, pitches: Floats) -> Floats:
        """Take in the pitches of the next notes. Returns the surprisal of each."""

    @abstractmethod
    def predict(self, feature: str = "pitch") -> Prediction:
        """The distribution of a feature of the next note. Its values are the same at every note."""

    def copy(self) -> Self:
        """A hearing in the same state that goes its own way from here."""
        return copy.deepcopy(self)

    def score(self, continuations: Floats) -> Floats:
        """The total surprisal that each row of pitches would have if it came next. Nothing is heard."""
        return np.array([self.copy().hear(pitches).sum() for pitches in continuations])


class Expected(NamedTuple):
    """The next note of several melodies, in bits. ``surprisal`` is melody × pitch.

    ``timing`` is the surprisal of its onset where that depends on the pitches so far, and otherwise NaN.
    """

    surprisal: Floats
    entropy: Floats
    timing: Floats


class Branches(ABC):
    """Hearings of melodies that share their times and grow side by side, as in a beam. It never changes."""

    @abstractmethod
    def expect(self) -> Expected:
        """What each expects next, for the pitches that were named at the start."""

    @abstractmethod
    def hear(self, parents: Ints, pitches: Ints) -> "Branches":
        """The melodies with the indices ``parents``, each after one more pitch."""


@dataclass(frozen=True)
class _SeparateBranches(Branches):
    hearings: Sequence[Hearing]
    pitches: Floats

    def expect(self) -> Expected:
        predicted = Prediction.stacked([hearing.predict() for hearing in self.hearings])
        columns = abs(self.pitches[:, None] - predicted.values).argmin(axis=1)
        surprisal = -np.log2(predicted.probabilities[:, columns].clip(1e-30))
        return Expected(surprisal, predicted.entropy(), np.full(len(surprisal), np.nan))

    def hear(self, parents: Ints, pitches: Ints) -> Branches:
        hearings = [self.hearings[parent].copy() for parent in parents]
        for hearing, pitch in zip(hearings, pitches, strict=True):
            hearing.hear(np.array([pitch], dtype=float))
        return replace(self, hearings=hearings)


@dataclass(frozen=True, eq=False)
class Listener(ABC):
    """A subclass is a frozen dataclass whose fields are its options. It needs only ``name`` and ``start``."""

    name: ClassVar[str]
    #: The features of a melody that it predicts.
    features: ClassVar[tuple[str, ...]] = ("pitch",)
    #: Whether it hears any numbers: pitches between the semitones, as a simplex needs, and tables.
    continuous: ClassVar[bool] = False
    #: The option that the conditions ``short`` and ``long`` set. By default it is the fragments' length.
    span_option: ClassVar[str] = "K"

    @abstractmethod
    def start(self, melody: Melody, opening: int) -> Hearing:
        """A hearing of no notes yet, for notes with the times and key of ``melody``.

        It may study the first ``opening`` pitches. The later ones are not those that it will hear.
        """

    def branches(self, melody: Melody, pitches: Floats) -> Branches:
        """One branch of no notes yet, to be asked about ``pitches``. A model replaces this to be quicker."""
        return _SeparateBranches([self.start(melody, 0)], pitches)

    # A model that learns from a corpus has these two.

    def trained_on(self, corpus: Sequence[Melody], heard: Sequence[Melody]) -> "Listener":
        """This listener after learning ``corpus``. ``heard`` has the values that it may be asked about."""
        return self

    def without(self, melody: Melody) -> "Listener":
        """This listener as if ``melody`` had not been in its corpus."""
        return self

    # Whole melodies. A model replaces these to be quicker, or to report more.

    def report(self, series: Series, batch: Batch) -> SurprisalReport:
        """The surprisal of each note of one melody."""
        assert series.melody is not None
        hearing = self.start(series.melody, 0)
        rows = [[hearing.predict(feature) for feature in series.features]]
        for pitch in series.melody.pitches:
            hearing.hear(np.array([pitch]))
            rows.append([hearing.predict(feature) for feature in series.features])
        predictions = [Prediction.stacked(column) for column in zip(*rows, strict=True)]
        return SurprisalReport.from_predictions(series, self.name, self.options(), predictions, batch)

    def reports(self, batch: Batch) -> list[SurprisalReport | SynthError]:
        """For each series in turn its report or failure, from a listener that has not learnt that melody."""
        outcomes: dict[Series, SurprisalReport | SynthError] = {}
        for name, pool, members in batch.groups():
            trained = self.trained_on(_melodies(pool), _melodies(members))
            if trained is self and batch.prior is not None:
                raise SynthError(f"the model {self.name} learns from no corpus: leave out `prior`")
            work = partial(
                attempt, partial(_report, trained, batch.settings, "" if trained is self else name)
            )
            outcomes |= zip(members, map_jobs(work, members, jobs=batch.jobs, label="Modelling"), strict=True)
        return [outcomes[series] for series in batch.series]

    # What a search asks. The defaults suit a model that is the same at every step.

    @property
    def span(self) -> tuple[int, int]:
        """The shortest and longest fragments that suit it."""
        return NAMED_SPANS["short"]

    def check_opening(self, notes: int) -> None:
        """Refuse an opening that is too short to start from."""
        if notes < 1:
            raise SynthError("too short: it has no opening to keep; use a longer melody")

    def draw(self, rng: np.random.Generator) -> "Listener":
        """The variant that judges one step of a search."""
        return self

    @property
    def measure(self) -> "Listener":
        """The variant by which a continuation's gain is measured."""
        return self

    @property
    def yardsticks(self) -> Sequence["Listener"]:
        """Variants by which every continuation is also measured, so that conditions can be compared."""
        return ()

    # What records hold.

    @property
    def marks(self) -> dict[str, Any]:
        """What tells a variant from the others."""
        return {}

    @property
    def label(self) -> str:
        """A variant's name in a figure or a sentence."""
        return ", ".join(f"{name} = {value}" for name, value in self.marks.items()) or self.name

    def options(self) -> dict[str, Any]:
        """The options that differ from their defaults. What it learns goes in fields with ``repr=False``."""
        defaults: dict[str, Any] = {field.name: field.default for field in fields(self) if field.repr}
        changed = [name for name in defaults if not np.array_equal(getattr(self, name), defaults[name])]
        return {name: getattr(self, name) for name in changed}

    def settings(self) -> dict[str, Any]:
        """The arguments with which ``generate`` chooses this listener again."""
        return {"model": {"name": self.name, **self.options()} if self.options() else self.name}


def _melodies(pool: Sequence[Series]) -> list[Melody]:
    return [series.melody for series in pool if series.melody is not None]


def _report(listener: Listener, batch: Batch, prior_from: str, series: Series) -> SurprisalReport:
    assert series.melody is not None
    with naming(series.source):
        return replace(listener.without(series.melody).report(series, batch), prior_from=prior_from)


ModelLike = str | Listener | Mapping[str, Any]
ModelChoice = Annotated[ModelLike, Option("The model of the listener.", "NAME", choices=LISTENERS)]


def listener_for(model: ModelLike, **options: Any) -> Listener:
    """The listener that ``model`` is, names or describes, with those of ``options`` that were given."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    if isinstance(model, Mapping):
        given = {**model, **given}
        model = given.pop("name", None)
    if not isinstance(model, Listener):
        check_choice("`model`", str(model), LISTENERS)
        found = LISTENERS[str(model)]
        model = (resolve_name(found) if isinstance(found, str) else found)()
    assert isinstance(model, Listener)
    if unknown := [name for name in given if name not in {field.name for field in fields(model)}]:
        raise SynthError(
            f"the model {model.name} has no option `{unknown[0]}`: leave it out, or change `model`"
        )
    return replace(model, **given) if given else model


def as_text(value: Any) -> Any:
    """A pair such as ``(1, 3)`` as records hold it, ``1-3``. Anything else stays as it is."""
    return "-".join(map(str, value)) if isinstance(value, tuple | list | np.ndarray) else value


def span_of(name: str, value: Span) -> tuple[int, int]:
    """The lowest and highest number that the option ``name`` allows."""
    text = str(as_text(value)).strip().lower()
    if text in NAMED_SPANS:
        return NAMED_SPANS[text]
    if match := re.fullmatch(r"(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?", text):
        low, high = int(match[1]), int(match[2] or match[1])
        if 1 <= low <= high <= LONGEST_SPAN:
            return low, high
    raise SynthError(
        f"`{name}` cannot be {value!r}: use short, long, N or A-B, rising from 1 to {LONGEST_SPAN}"
    )
