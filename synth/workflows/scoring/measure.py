"""From recordings, melody files and folders to the features of their phrases."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from synth import tables
from synth.audio import sound
from synth.audio.workers import analysis_seconds
from synth.errors import SynthError
from synth.features.line import Line, measure_line
from synth.features.phrases import Phrase, phrases_of
from synth.features.table import NAMES
from synth.files import PathLike, files_in
from synth.melody import Melody, read
from synth.melody.corpus import load_melodies, load_melody, melody_files
from synth.parallel import attempt, run_batch, workers_worth
from synth.transcription.channels import channels_of
from synth.transcription.stretches import LONGEST_S, stretches

log = logging.getLogger(__name__)

Source = PathLike | Melody

_NOTES_MEASURED_A_SECOND = 8000


def is_recording(source: Source) -> bool:
    """Whether ``source`` is read as sound: any file is, unless it has the extension of a melody."""
    if isinstance(source, Melody):
        return False
    suffix = Path(source).suffix.lower()
    return suffix in sound.SUFFIXES or (suffix not in read.SUFFIXES and os.path.isfile(source))  # noqa: PTH113


def _folder(folder: PathLike) -> list[Path]:
    files = files_in(folder, sound.SUFFIXES | read.SUFFIXES)
    if not any(map(is_recording, files)):
        return melody_files(folder)
    # Beside recordings, a text file is as likely to hold labels or a transcript as a melody.
    texts = [file for file in files if file.suffix.lower() in tables.SUFFIXES]
    others = {file for file in texts if isinstance(attempt(read.read_line, file), SynthError)}
    if others:
        log.info(
            f"{folder}: passed over {len(others)} text file(s) with no melody, such as {min(others).name}"
        )
    return [file for file in files if file not in others]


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
    if part is not None and not notated:
        raise SynthError("--part chooses a part of a score, and no input is one; leave it out")
    melodies, unread = load_melodies(notated, part=part, jobs=jobs)
    loaded = iter(melodies)
    ready = [source if is_recording(source) else next(loaded, None) for source in sources]
    work = [source for source in ready if source is not None]
    if len(work) > 1:
        seconds = analysis_seconds(source for source in work if not isinstance(source, Melody))
        jobs = workers_worth(seconds + sum(map(len, melodies)) / _NOTES_MEASURED_A_SECOND, jobs)
    batches, failures = run_batch(partial(lines_of, wanted=wanted), work, jobs=jobs, label="Scoring")
    return [line for lines in batches for line in lines], unread + failures
