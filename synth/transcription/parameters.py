"""The thesis's seven parameters, the other settings of transcription, and the file that holds them."""

from dataclasses import asdict, dataclass, fields
from typing import NamedTuple

from synth.errors import SynthError, check_range, naming
from synth.files import PathLike
from synth.formats import migrated
from synth.jsonio import read_json

#: What a file of parameters says about itself.
FORMAT, VERSION = "synth transcription parameters", 1


@dataclass(frozen=True)
class Parameters:
    """The defaults are those of Table 2.1.

    The dips and ``threshold`` are in dB, ``min_length`` is in seconds, and the last two are in Hz per frame.
    """

    max_dip: float = 0.5
    min_dip_before: float = 2.1
    min_dip_after: float = 0.5
    threshold: float = 0.0
    min_length: float = 0.05
    unstable: float = 4.5
    max_unstable: float = 8.8

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if isinstance(value, bool) or not isinstance(value, int | float):
                raise SynthError(f"{name} cannot be {value!r}: use a number")
            check_range(name, value, 0)


THESIS = Parameters()
STYLES = ("speech", "singing", "instrument")


class TranscriptionSettings(NamedTuple):
    """How notes are found. The first three are those of the thesis's method.

    ``style`` is one of ``STYLES``, or None to tell it from the sound. Without ``clean``, the tracks are
    Praat's, of the sound as it is.
    """

    parameters: Parameters = THESIS
    method: str = "rule"
    split_steps: bool = True
    style: str | None = None
    clean: bool = True

    @property
    def default_syllables(self) -> bool:
        """Whether syllables are cut in the way that the room network learnt."""
        return self.parameters == THESIS and self.split_steps


AUTOMATIC = TranscriptionSettings()
#: What parameters are fitted with, and so used with.
PLAIN = TranscriptionSettings(style="speech", clean=False)


def read_parameters(path: PathLike) -> TranscriptionSettings:
    """The contents of a file from ``synth transcribe --fit``. Whatever it leaves out has its default."""
    data = read_json(path)
    if not (
        isinstance(data, dict) and data.get("format") == FORMAT and isinstance(data.get("parameters"), dict)
    ):
        raise SynthError(
            f"{path}: holds no transcription parameters; make a file with synth transcribe --fit"
        )
    data = migrated(path, data, data.get("version"))
    names = [field.name for field in fields(Parameters)]
    if unknown := sorted(data["parameters"].keys() - names):
        raise SynthError(f"{path}: there is no parameter {unknown[0]!r}; use {', '.join(names)}")
    used = data["fitted_on"] if isinstance(data.get("fitted_on"), dict) else {}
    options = {name: used[name] for name in ("method", "split_steps") if name in used}
    if any(type(value) is not type(getattr(PLAIN, name)) for name, value in options.items()):
        raise SynthError(f"{path}: method must be a name, and split_steps true or false; fit it again")
    with naming(path):
        return PLAIN._replace(parameters=Parameters(**data["parameters"]), **options)
