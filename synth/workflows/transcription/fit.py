"""``synth transcribe --fit``: the seven parameters, refitted to a user's annotations."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from synth.audio.sound import sound_info
from synth.audio.workers import analysis_seconds
from synth.errors import SynthError, check_choice
from synth.files import PathLike, check_free, check_not_input
from synth.jsonio import write_json
from synth.melody import Melody
from synth.parallel import map_jobs, workers_worth
from synth.transcription.annotations import read_annotations
from synth.transcription.channels import channels_of
from synth.transcription.fit import Example, example_losses, fit_parameters, loss_table
from synth.transcription.parameters import FORMAT, THESIS, VERSION, Parameters
from synth.transcription.stretches import stretches
from synth.transcription.tones import TONES
from synth.transcription.tracks import STEP, Tracks
from synth.workflows.transcription.transcribe import recordings_in

MAX_SECONDS = 600

#: An annotation may run this many seconds past the end of its recording.
_OVERHANG_S = 0.25


@dataclass(frozen=True)
class TranscriptionFit:
    """The fitted ``parameters``, and the thesis's Table 2.2 before and after, by method and then by rounding.

    ``loss`` is the one that was minimised, and ``thesis_loss`` is the same with Table 2.1. ``held_out_loss``
    comes from cross-validation by recording, and is None for one recording.
    """

    parameters: Parameters
    thesis_loss: float
    loss: float
    held_out_loss: float | None
    thesis_table: dict[str, dict[str, float]]
    table: dict[str, dict[str, float]]
    annotated_notes: int
    found_notes: int
    fitted_on: dict[str, Any]
    format: str = FORMAT
    version: int = VERSION


def fit_transcription(
    audio: PathLike | Iterable[PathLike],
    annotations: PathLike,
    *,
    out: PathLike | None = None,
    method: str = "rule",
    split_steps: bool = True,
    quantise: bool = False,
    jobs: int | None = None,
    force: bool = False,
) -> TranscriptionFit:
    """Minimise the thesis's octave-blind loss on annotated recordings, and write the result to JSON ``out``.

    ``annotations`` is a folder with a TextGrid, CSV or MIDI file named after each recording; one such file,
    for one recording; or one CSV file with the columns source, onset, duration and pitch, in seconds.

    >>> fit = fit_transcription("clips", "annotations", out="mine.json")
    >>> transcribe("new.wav", parameters="mine.json")
    """
    check_choice("method", method, TONES)
    sources = recordings_in(audio)
    if out is not None:
        if Path(out).suffix.lower() != ".json":
            raise SynthError(f"{out}: the fitted parameters are written as JSON; end the name in .json")
        check_not_input([out], sources)
        check_free(out, force=force)
    melodies = read_annotations(Path(annotations), sources)
    if sum(map(_checked_duration, sources, melodies)) > MAX_SECONDS:
        raise SynthError(
            f"the recordings last more than the limit of {MAX_SECONDS // 60} minutes; fit on fewer"
        )
    tracks = map_jobs(
        _tracks, sources, jobs=workers_worth(analysis_seconds(sources), jobs), label="Analysing"
    )
    examples = [Example(parts, melody) for parts, melody in zip(tracks, melodies, strict=True)]

    losses = partial(example_losses, examples, method=method, split_steps=split_steps, quantise=quantise)
    parameters, held_out_loss = fit_parameters(losses)
    fit = TranscriptionFit(
        parameters=parameters,
        thesis_loss=float(losses(THESIS).mean()),
        loss=float(losses(parameters).mean()),
        held_out_loss=held_out_loss,
        thesis_table=loss_table(examples, THESIS, split_steps=split_steps),
        table=loss_table(examples, parameters, split_steps=split_steps),
        annotated_notes=sum(map(len, melodies)),
        found_notes=sum(len(example.estimate(parameters, method, split_steps)) for example in examples),
        fitted_on={"sources": sources, "method": method, "split_steps": split_steps, "quantise": quantise},
    )
    if out is not None:
        write_json(out, fit, force=force)
    return fit


def _tracks(source: str) -> list[Tracks]:
    channel, *others = channels_of(source)
    if others:
        raise SynthError(f"{source}: has a different voice in each channel; save the annotated one as mono")
    return [part.tracks for part in stretches(source, channel.index)]


def _checked_duration(source: str, annotation: Melody) -> float:
    duration, name = sound_info(source).duration, annotation.source
    if not len(annotation) or not annotation.timed or annotation.durations.max() <= STEP:
        raise SynthError(f"{name}: has no timed notes; give each an onset, a duration in seconds and a pitch")
    if annotation.onsets[0] < 0 or annotation.offsets.max() > duration + _OVERHANG_S:
        raise SynthError(
            f"{name}: runs from {annotation.onsets[0]:g} to {annotation.offsets.max():g} s, but {source} "
            f"lasts {duration:.2f} s; check that they match, and that times are in seconds"
        )
    return duration
