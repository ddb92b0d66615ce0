"""What can be chosen about the model."""

from dataclasses import dataclass

from synth.errors import SynthError, check_choice
from synth.ppm.events import FEATURES
from synth.ppm.viewpoints import Viewpoint

STORES = ("stm", "ltm", "ltm+", "both", "both+")

#: For each escape method, what is added to every count; then the escape count, as a constant, so much for
#: each symbol seen, and so much for each symbol seen once.
ESCAPES = {
    "a": (0.0, 1.0, 0.0, 0.0),
    "b": (-1.0, 0.0, 1.0, 0.0),
    "c": (0.0, 0.0, 1.0, 0.0),
    "d": (-0.5, 0.0, 0.5, 0.0),
    "x": (0.0, 1.0, 0.0, 1.0),
}


@dataclass(frozen=True)
class Smoothing:
    """How one store turns counts into probabilities. An ``order`` of None is unbounded (PPM*)."""

    escape: str
    update_exclusion: bool
    order: int | None = None

    def __post_init__(self) -> None:
        check_choice("an escape method", self.escape, list(ESCAPES))
        if not isinstance(self.update_exclusion, bool):
            raise SynthError(f"update exclusion cannot be {self.update_exclusion!r}: use true or false")
        if self.order is not None and (type(self.order) is not int or self.order < 0):
            raise SynthError(f"an order bound cannot be {self.order!r}: use a whole number from 0, or none")


@dataclass(frozen=True)
class PpmSettings:
    """A model of one ``feature``, from ``viewpoints`` that all derive from it."""

    feature: str
    viewpoints: tuple[Viewpoint, ...]
    store: str = "both"
    ltm: Smoothing = Smoothing("c", update_exclusion=False)
    stm: Smoothing = Smoothing("x", update_exclusion=True)

    def __post_init__(self) -> None:
        check_choice("`features`", self.feature, FEATURES)
        check_choice("`store`", self.store, STORES)
        if not self.viewpoints or not all(self.target in each.attributes for each in self.viewpoints):
            raise SynthError(f"`viewpoints` must each predict {self.feature}; see the manual's list")

    @property
    def target(self) -> int:
        """The attribute that is predicted."""
        return FEATURES[self.feature]

    @property
    def attributes(self) -> list[int]:
        """The attributes that the viewpoints read."""
        return sorted({attribute for each in self.viewpoints for attribute in each.attributes})

    @property
    def needs_key(self) -> bool:
        return any(each.needs_key for each in self.viewpoints)

    @property
    def long_term(self) -> bool:
        return self.store != "stm"

    @property
    def short_term(self) -> bool:
        return not self.store.startswith("ltm")

    @property
    def keeps_learning(self) -> bool:
        """Whether the long-term store learns the melodies that it predicts."""
        return self.store.endswith("+")
