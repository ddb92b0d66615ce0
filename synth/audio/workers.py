"""Analysing recordings on as many processes as their length makes worth starting."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from synth.audio.sound import SoundInfo, sound_info
from synth.errors import SynthError
from synth.files import PathLike
from synth.parallel import Result, attempt, map_jobs, release_workers, workers_worth

_TIMES_REAL_TIME = 200


def analysis_seconds(paths: Iterable[PathLike]) -> float:
    """Roughly what one core needs to transcribe and measure the recordings at ``paths``."""
    infos = (attempt(sound_info, path) for path in paths)
    return sum(info.duration for info in infos if isinstance(info, SoundInfo)) / _TIMES_REAL_TIME


def analyse_each(
    function: Callable[[str], Result], paths: Sequence[str], *, jobs: int | None, label: str
) -> list[Result | SynthError]:
    """The result or error of each recording. The workers then end, to free memory for what follows."""
    workers = workers_worth(analysis_seconds(paths), jobs)
    outcomes = list(map_jobs(partial(attempt, function), paths, jobs=workers, label=label))
    if workers > 1:
        release_workers()
    return outcomes
