"""How long some recordings take to analyse, which decides how many processes are worth starting."""

from collections.abc import Iterable

from synth.audio.sound import SoundInfo, sound_info
from synth.files import PathLike
from synth.parallel import attempt

_TIMES_REAL_TIME = 200


def analysis_seconds(paths: Iterable[PathLike]) -> float:
    """Roughly what one core needs to transcribe and measure the recordings at ``paths``."""
    infos = (attempt(sound_info, path) for path in paths)
    return sum(info.duration for info in infos if isinstance(info, SoundInfo)) / _TIMES_REAL_TIME
