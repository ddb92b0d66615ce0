"""``synth transcribe --fit``: the seven parameters, refitted to a user's annotations."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from synth.audio.inputs import RECORDINGS, recording_of
from synth.audio.sound import Recording, sound_info
from synth.errors import BatchError, SynthError
from synth.files import PathLike, check_not_input, check_output
from synth.inputs import gather, without_repeats
from synth.melody import Melody
from synth.options import Force, Jobs, Option, public
from synth.parallel import divide, map_jobs
from synth.results import Result
from synth.transcription.annotations import read_annotations
from synth.transcription.channels import channels_of
from synth.transcription.parameter_search import Example, example_losses, fit_parameters, loss_table
from synth.transcription.parameters import FORMAT, PLAIN, THESIS, VERSION, Parameters
from synth.transcription.stretches import stretches
from synth.transcription.tracks import STEP, Tracks
from synth.transcription.transcribe import Method, Quantise, Recordings, SplitSteps

MAX_SECONDS = 600

#: An annotation may run this many seconds past the end of its recording.
_OVERHANG_S = 0.25


@dataclass(frozen=True, repr=False)
class TranscriptionFit(Result):
    """The fitted ``parameters``, and the thesis's Table 2.2 before and after, by method and then by rounding.

    ``loss`` is the one that was minimised, and ``thesis_loss`` is the same with Table 2.1. ``held_out_loss``
    comes from cross-validation by recording, and is None for one recording.
    """

    parameters: Parameters
    thesis_loss: float
    loss: float
    held_out_loss: float | None
    thesis_table: dict[str, dict[str, float]]
    fitted_table: dict[str, dict[str, float]]
    annotated_notes: int
    found_notes: int
    fitted_on: dict[str, Any]
    format: str = FORMAT
    version: int = VERSION

    def to_dict(self) -> dict[str, Any]:
        return {"table" if name == "fitted_table" else name: value for name, value in vars(self).items()}

    def summary(self) -> str:
        return f"loss {self.loss:.4f}, from {self.thesis_loss:.4f}, on {self.annotated_notes} annotated notes"

    def rows(self) -> Iterator[dict[str, Any]]:
        for name, value in asdict(self.parameters).items():
            yield {"parameter": name, "thesis": getattr(THESIS, name), "fitted": value}


@public
def fit_transcription(
    audio: Recordings,
    annotations: Annotated[
        PathLike,
        Option(
            "A folder with a TextGrid, CSV or MIDI file named after each recording; one such file; or one "
            "CSV file with the columns source, onset, duration and pitch."
        ),
    ],
    *,
    out: Annotated[PathLike | None, Option("Write the parameters to this JSON file.")] = None,
    method: Method = None,
    split_steps: SplitSteps = None,
    quantise: Quantise = False,
    jobs: Jobs = None,
    force: Force = False,
) -> TranscriptionFit:
    """Refit the seven parameters of transcription: minimise the thesis's octave-blind loss on annotations.

    >>> fit = fit_transcription("phrase.wav", "notes.csv", out="mine.json")
    >>> fit.loss <= fit.thesis_loss, len(transcribe("phrase.wav", parameters="mine.json")[0].melody)
    (True, 5)
    """
    method, split_steps = method or "rule", split_steps is not False
    found, failures = divide(without_repeats(gather(audio, RECORDINGS)))
    if failures:
        raise BatchError(failures, [])
    sources, recordings = [given.name for given in found], list(map(recording_of, found))
    check_not_input([out], recordings)
    check_output(out, [".json"], force=force)
    melodies = read_annotations(Path(annotations), sources)
    if sum(map(_checked_duration, recordings, melodies)) > MAX_SECONDS:
        raise SynthError(
            f"the recordings last more than the limit of {MAX_SECONDS // 60} minutes; fit on fewer"
        )
    tracks = map_jobs(_tracks, recordings, jobs=jobs, label="Analysing")
    examples = [Example(parts, melody) for parts, melody in zip(tracks, melodies, strict=True)]

    losses = partial(example_losses, examples, method=method, split_steps=split_steps, quantise=quantise)
    parameters, held_out_loss = fit_parameters(losses)
    fit = TranscriptionFit(
        parameters=parameters,
        thesis_loss=float(losses(THESIS).mean()),
        loss=float(losses(parameters).mean()),
        held_out_loss=held_out_loss,
        thesis_table=loss_table(examples, THESIS, split_steps=split_steps),
        fitted_table=loss_table(examples, parameters, split_steps=split_steps),
        annotated_notes=sum(map(len, melodies)),
        found_notes=sum(len(example.estimate(parameters, method, split_steps)) for example in examples),
        fitted_on={"sources": sources, "method": method, "split_steps": split_steps, "quantise": quantise},
    )
    if out is not None:
        fit.save(out, force=force)
    return fit


def _tracks(source: Recording) -> list[Tracks]:
    channel, *others = channels_of(source)
    if others:
        raise SynthError(f"{source}: has a different voice in each channel; save the annotated one as mono")
    return [part.tracks for part in stretches(source, channel, PLAIN)]


def _checked_duration(source: Recording, annotation: Melody) -> float:
    duration, name = sound_info(source).duration, annotation.source
    if not len(annotation) or not annotation.timed or annotation.durations.max() <= STEP:
        raise SynthError(f"{name}: has no timed notes; give each an onset, a duration in seconds and a pitch")
    if annotation.onsets[0] < 0 or annotation.offsets.max() > duration + _OVERHANG_S:
        raise SynthError(
            f"{name}: runs from {annotation.onsets[0]:g} to {annotation.offsets.max():g} s, but {source} "
            f"lasts {duration:.2f} s; check that they match, and that times are in seconds"
        )
    return duration
