"""From recordings, melody files and folders to the features of their phrases.

The readers of melodies take nearly as long to import as a clip takes to score, so they wait until needed.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from synth.audio import sound
from synth.audio.workers import analysis_seconds
from synth.errors import SynthError
from synth.features.line import Line, measure_line
from synth.features.phrases import Phrase, phrases_of
from synth.features.table import NAMES
from synth.files import PathLike
from synth.melody import Melody
from synth.parallel import run_batch, workers_worth
from synth.transcription.channels import channels_of
from synth.transcription.stretches import LONGEST_S, stretches

Source = PathLike | Melody

_NOTES_MEASURED_A_SECOND = 8000


def is_recording(source: Source) -> bool:
    """Whether ``source`` is read as sound: any file is, unless it has the extension of a melody."""
    if isinstance(source, Melody):
        return False
    if (suffix := Path(source).suffix.lower()) in sound.SUFFIXES:
        return True
    from synth.melody.read import SUFFIXES

    return suffix not in SUFFIXES and os.path.isfile(source)  # noqa: PTH113


def _folder(folder: PathLike) -> list[Path]:
    from synth.workflows.scoring.folders import scorable_files

    return scorable_files(folder)


def sources_in(inputs: Source | Iterable[Source]) -> list[Source]:
    """``inputs`` as a list, with each folder replaced by its recordings and melodies."""
    given = [inputs] if isinstance(inputs, str | os.PathLike | Melody) else inputs
    return [
        source
        for each in given
        for source in (_folder(each) if not isinstance(each, Melody) and os.path.isdir(each) else [each])  # noqa: PTH112
    ]


def _phrases(path: PathLike, channel: int) -> Iterator[Phrase]:
    entire = sound.sound_info(path).duration <= LONGEST_S
    for part in stretches(path, channel):
        yield from phrases_of(part.notes, part.tracks, part.sound, entire=entire)


def lines_of(source: Source, wanted: Collection[str] = NAMES) -> list[Line]:
    """The measured phrases of a melody or recording: one line, or one for each ear of a dichotic file."""
    if isinstance(source, Melody) or not is_recording(source):
        from synth.melody.corpus import load_melody

        melody = load_melody(source)
        return [measure_line(phrases_of(melody), melody.source, None, wanted)]
    return [
        measure_line(_phrases(source, channel.index), os.fspath(source), channel, wanted)
        for channel in channels_of(source)
    ]


def measure_all(
    sources: Sequence[Source],
    *,
    part: int | str | None = None,
    wanted: Collection[str] = NAMES,
    jobs: int | None = None,
) -> tuple[list[Line], list[SynthError]]:
    """The lines of every source that can be read, in order, and the errors of the others."""
    notated = [source for source in sources if not is_recording(source)]
    if notated:
        from synth.melody.corpus import load_melodies

        melodies, unread = load_melodies(notated, part=part, jobs=jobs)
    elif part is None:
        melodies, unread = [], []
    else:
        raise SynthError("--part chooses a part of a score, and no input is one; leave it out")
    loaded = iter(melodies)
    ready = [source if is_recording(source) else next(loaded, None) for source in sources]
    work = [source for source in ready if source is not None]
    if len(work) > 1:
        seconds = analysis_seconds(source for source in work if not isinstance(source, Melody))
        jobs = workers_worth(seconds + sum(map(len, melodies)) / _NOTES_MEASURED_A_SECOND, jobs)
    batches, failures = run_batch(partial(lines_of, wanted=wanted), work, jobs=jobs, label="Scoring")
    return [line for lines in batches for line in lines], unread + failures
