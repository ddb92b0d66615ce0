"""From recordings and melodies to the features of their phrases."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

from synth.audio.inputs import RECORDINGS, recording_of
from synth.audio.sound import Recording
from synth.errors import SynthError
from synth.features.line import Line, measure_line
from synth.features.phrases import Phrase, phrases_of
from synth.features.table import NAMES
from synth.inputs import Entry, Input, map_inputs, only_inputs
from synth.melody.inputs import MELODIES
from synth.parallel import divide
from synth.transcription.channels import Channel, channels_of
from synth.transcription.limits import in_order, report
from synth.transcription.stretches import stretches


def _channel_line(recording: Recording, channel: Channel, wanted: Collection[str]) -> Line:
    limits: set[str] = set()

    def phrases() -> Iterator[Phrase]:
        for part in stretches(recording, channel):
            limits.update(part.limits)
            yield from phrases_of(part.notes, part.tracks, part.sound)

    line = measure_line(phrases(), str(recording), channel, wanted)
    return replace(line, limits=in_order(limits))


def recording_lines(recording: Recording, wanted: Collection[str] = NAMES) -> list[Line]:
    """The measured phrases of a recording: one line, or one for each ear of a dichotic file."""
    return [_channel_line(recording, channel, wanted) for channel in channels_of(recording)]


def lines_of(given: Input, wanted: Collection[str] = NAMES) -> list[Line]:
    """The measured phrases of a recording, or of a melody that has been read."""
    if given.kind == RECORDINGS:
        return recording_lines(recording_of(given), wanted)
    return [measure_line(phrases_of(given.source), given.name, None, wanted)]


def measure_all(
    entries: Sequence[Entry],
    *,
    part: int | str | None = None,
    wanted: Collection[str] = NAMES,
    jobs: int | None = None,
) -> tuple[list[Line], list[SynthError]]:
    """The lines of every input that can be read, in order, and the errors of the others."""
    if part is not None or only_inputs(entries, MELODIES):
        from synth.melody.corpus import read_melodies  # It takes as long to import as a clip takes to score.

        entries = read_melodies(entries, part=part, jobs=jobs)
    batches, failures = divide(
        map_inputs(partial(lines_of, wanted=wanted), entries, jobs=jobs, label="Scoring")
    )
    lines = [line for batch in batches for line in batch]
    for line in lines:
        report(line.label, line.limits)
    return lines, failures
