"""``synth transcribe``: the notes in recordings of speech, song or one instrument."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from synth.arrays import Floats
from synth.audio.inputs import RECORDINGS, recording_of
from synth.errors import SynthError, check_choice
from synth.files import PathLike, check_free, check_not_input
from synth.inputs import Input, gather, map_inputs, only_inputs, without_repeats
from synth.options import Force, Jobs, Option, Plot, public
from synth.parallel import attempt
from synth.transcription import outputs
from synth.transcription.bayes import bayesian_melody
from synth.transcription.channels import Channel, channels_of
from synth.transcription.notes import joined, note_contours, quantised
from synth.transcription.parameters import THESIS, ParameterFile, Parameters, read_parameters
from synth.transcription.result import Transcription, Transcriptions
from synth.transcription.stretches import LONGEST_S, stretches
from synth.transcription.tones import TONES
from synth.transcription.tracks import Tracks

Recordings = Annotated[Any, Option("Recordings, or folders of them.", "AUDIO...")]
Method = Annotated[
    str | None,
    Option("A note's pitch: the thesis's rule (the default), stable or mean.", "NAME", choices=TONES),
]
SplitSteps = Annotated[
    bool | None, Option("Split notes at pitch steps too (the default), or keep the thesis's syllables.")
]
Quantise = Annotated[bool, Option("Round pitches to semitones.")]


@public
def transcribe(
    audio: Recordings,
    *,
    out: Annotated[
        PathLike | Sequence[PathLike] | None,
        Option("One or more .json, .csv, .mid, .TextGrid, .wav or .flac files, or a folder.", "PATH"),
    ] = None,
    formats: Annotated[
        str | Sequence[str] | None,
        Option("What a folder gets; also wav, png. Default: json,csv,mid,textgrid.", "LIST"),
    ] = None,
    plot: Plot = None,
    method: Method = None,
    split_steps: SplitSteps = None,
    quantise: Quantise = False,
    bayes: Annotated[bool, Option("Add the most probable melody, and its key.")] = False,
    parameters: Annotated[
        Parameters | PathLike | None,
        Option("Fitted parameters. Their file also gives `method` and `split_steps`.", "FILE"),
    ] = None,
    instrument: Annotated[str | int | None, Option("For MIDI and sound. Default: violin.", "NAME")] = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Transcriptions:
    """The notes of each recording, or of each ear of a dichotic one, in seconds and fractional MIDI numbers.

    >>> transcribe("phrase.wav", out="phrase.TextGrid")[0].melody.pitches.round()
    array([54., 57., 52., 55., 50.])
    """
    if isinstance(parameters, str | os.PathLike):
        settings = read_parameters(parameters)
    else:
        settings = ParameterFile(parameters or THESIS)
    method = settings.method if method is None else method
    check_choice("`method`", method, TONES)
    entries = without_repeats(gather(audio, RECORDINGS))
    plan = outputs.plan_outputs(
        [given.name for given in only_inputs(entries)],
        [out] if isinstance(out, str | os.PathLike) else out or [],
        formats.split(",") if isinstance(formats, str) else formats,
    )
    if plot is not None:
        check_choice(f"{plot}: a figure's extension", outputs.kind_of(Path(plot)), outputs.FIGURES)
        plan.shared.append(Path(plot))
    check_not_input(plan.paths, [parameters])
    _check(plan, instrument, force)

    work = partial(
        _transcribe,
        parameters=settings.parameters,
        method=method,
        split_steps=settings.split_steps if split_steps is None else split_steps,
        quantise=quantise,
        bayes=bayes,
    )
    results, failures = Transcriptions(), []
    write = partial(outputs.write_own, instrument="violin" if instrument is None else instrument, force=force)
    for outcome in map_inputs(work, entries, jobs=jobs, label="Transcribing"):
        if isinstance(outcome, SynthError):
            failures.append(outcome)
            continue
        results += outcome
        for result in outcome:
            result.files.extend(plan.shared)
            if failure := attempt(partial(write, result), plan.own[result.source]):
                failures.append(failure)
    for path in plan.shared if results else []:
        results.save(path, force=force)
    return results.or_raise(failures)


def _check(plan: outputs.Plan, instrument: str | int | None, force: bool) -> None:
    """Refuse before the work what could not be written after it."""
    check_not_input(plan.paths, plan.own)
    check_free(*plan.paths, force=force)
    if any(outputs.kind_of(path) in outputs.FIGURES for path in plan.shared):
        from synth.transcription.figure import MAX_RECORDINGS

        if len(plan.own) > MAX_RECORDINGS:
            raise SynthError(
                f"one figure holds up to {MAX_RECORDINGS} recordings, not {len(plan.own)}; "
                'use a folder as `out`, with `formats="png"`, for a figure of each'
            )
    if instrument is not None:
        from synth.audio.instruments import program_of
        from synth.audio.render import check_playable

        kinds = set(map(outputs.kind_of, plan.paths))
        if not kinds & {"mid", "midi", *outputs.SOUNDS}:
            raise SynthError(
                "`instrument` plays the MIDI or sound file, and none is asked for; add one to `out`"
            )
        (check_playable if kinds & set(outputs.SOUNDS) else program_of)(instrument)


def _transcribe(
    given: Input, *, parameters: Parameters, method: str, split_steps: bool, quantise: bool, bayes: bool
) -> list[Transcription]:
    source = recording_of(given)

    def voice(channel: Channel) -> Transcription:
        parts, opening, end = [], [], 0.0
        contours: list[Floats] = []
        for part in stretches(source, channel.index, parameters, method=method, split_steps=split_steps):
            parts.append(part.notes)
            end = part.start_s + part.sound.duration
            if part.start_s < LONGEST_S:
                opening.append(part.tracks)
            if bayes:
                contours += note_contours(part.tracks, part.notes)
        melody = joined(parts)
        result = Transcription(
            given.name,
            channel.name,
            round(end, 6),
            quantised(melody) if quantise else melody,
            Tracks.joined(opening),
        )
        return replace(result, bayes=bayesian_melody(melody, contours)) if bayes else result

    return [voice(channel) for channel in channels_of(source)]
