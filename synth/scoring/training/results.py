"""What a training takes and gives: its options, its labelled clips and its result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth.arrays import Bools, Floats
from synth.errors import SynthError
from synth.features.table import NAMES
from synth.files import check_free
from synth.learn.models import Purpose
from synth.learn.nested_validation import Outcome
from synth.learn.statistics import FeatureTest
from synth.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLASS_NAMES = {"illusion": ("non-transforming", "transforming"), "musicality": ("speech", "song")}


@dataclass(frozen=True)
class Plan:
    """A run's options, checked before any work is done."""

    task: Purpose
    out: Path
    report: Path
    features: tuple[str, ...]
    classifier: str
    compare: bool
    max_features: int | None
    breadth: int
    seed: int
    jobs: int | None
    force: bool

    def __post_init__(self) -> None:
        for path, suffixes in ((self.out, [".json"]), (self.report, [".html", ".htm"])):
            if path.suffix.lower() not in suffixes or path.is_dir():
                raise SynthError(f"{path}: give the name of a file that ends in {suffixes[0]}")
        check_free(self.out, self.report, force=self.force)

    def chosen(self, table: Floats) -> Floats:
        """The candidate features' columns of a table of all features."""
        return table[:, [NAMES.index(name) for name in self.features]]


@dataclass(frozen=True, eq=False)
class Labelled:
    """The clips to learn from. ``source`` describes the labels, and ``details`` how they were made."""

    folder: Path
    paths: Sequence[str]
    speakers: Sequence[str] | None
    labels: Bools
    clear: Bools
    source: str
    ratings: Floats | None = None
    simulated: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Clip:
    """``use`` is fitted, ambiguous or no notes. ``held_out`` is its score in the nested test."""

    file: str
    speaker: str | None
    rating: float | None
    label: str
    use: str
    fold: int
    held_out: float


@dataclass(frozen=True, repr=False)
class Training(Result):
    """The result of a training. ``outcomes`` has every classifier tried; ``classifier`` names the saved one.

    ``grouped_by`` says what the outer folds held out: speaker or clip. ``notes`` qualify the figures.
    The model itself is in ``model_file``.
    """

    task: str
    model_file: Path
    report_file: Path
    classifier: str
    fitted_on: str
    simulated: bool
    seed: int
    grouped_by: str
    settings: dict[str, Any]
    notes: list[str]
    outcomes: dict[str, Outcome]
    feature_tests: list[FeatureTest]
    clips: list[Clip]
    failures: list[str]

    def summary(self) -> str:
        accuracy = self.outcomes[self.classifier].nested.balanced_accuracy
        return f"{self.model_file}, {self.classifier}, nested balanced accuracy {accuracy:.2f}"

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each classifier."""
        for name, outcome in self.outcomes.items():
            low, high = outcome.nested.interval
            accuracies = {"selection": outcome.selection.accuracy, "nested": outcome.nested.balanced_accuracy}
            yield {
                "classifier": name,
                "features": len(outcome.features),
                **accuracies,
                "low": low,
                "high": high,
            }

    def plot(self) -> "Figure":
        from synth.scoring.training.figures import accuracy_figure

        return accuracy_figure(self.table(), simulated=self.simulated)
