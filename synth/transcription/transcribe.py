"""``synth transcribe``: the notes in recordings of speech, song or one instrument."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np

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
from synth.transcription.limits import in_order, report
from synth.transcription.notes import joined, note_contours, quantised
from synth.transcription.parameters import (
    AUTOMATIC,
    PLAIN,
    STYLES,
    Parameters,
    TranscriptionSettings,
    read_parameters,
)
from synth.transcription.result import Transcription, Transcriptions
from synth.transcription.stretches import LONGEST_S, stretches
from synth.transcription.textgrid import Labels, pitch_points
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
        Option(
            "One or more .json, .csv, .mid, .TextGrid, .PitchTier, .wav or .flac files, or a folder.", "PATH"
        ),
    ] = None,
    formats: Annotated[
        str | Sequence[str] | None,
        Option("What a folder gets; also pitchtier, wav, png. Default: json,csv,mid,textgrid.", "LIST"),
    ] = None,
    plot: Plot = None,
    labels: Labels = "midi",
    style: Annotated[
        str | None,
        Option(
            "speech (the thesis's method), singing or instrument. Default: as it sounds.",
            "NAME",
            choices=STYLES,
        ),
    ] = None,
    clean: Annotated[
        bool | None,
        Option("Allow for hum, noise, rooms, bleed and silence (the default), or take the sound as it is."),
    ] = None,
    method: Method = None,
    split_steps: SplitSteps = None,
    quantise: Quantise = False,
    bayes: Annotated[bool, Option("Add the most probable melody, and its key.")] = False,
    parameters: Annotated[
        Parameters | PathLike | None,
        Option(
            "Fitted parameters. Their file also gives `method` and `split_steps`, and turns `clean` off.",
            "FILE",
        ),
    ] = None,
    instrument: Annotated[str | int | None, Option("For MIDI and sound. Default: violin.", "NAME")] = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Transcriptions:
    """The notes of each recording, or of each ear of a dichotic one, in seconds and fractional MIDI numbers.

    >>> transcribe("phrase.wav", out="phrase.TextGrid")[0].melody.pitches.round()
    array([50., 52., 54., 55., 57.])
    """
    settings = _settings(parameters, style, clean, method, split_steps)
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

    work = partial(_transcribe, settings=settings, quantise=quantise, bayes=bayes, labels=labels)
    results, failures = Transcriptions(), []
    write = partial(outputs.write_own, instrument="violin" if instrument is None else instrument, force=force)
    for outcome in map_inputs(work, entries, jobs=jobs, label="Transcribing"):
        if isinstance(outcome, SynthError):
            failures.append(outcome)
            continue
        results += outcome
        for result in outcome:
            report(result.label, result.limits)
            result.files.extend(plan.shared)
            if failure := attempt(partial(write, result), plan.own[result.source]):
                failures.append(failure)
    for path in plan.shared if results else []:
        results.save(path, force=force)
    return results.or_raise(failures)


def _settings(
    parameters: Parameters | PathLike | None,
    style: str | None,
    clean: bool | None,
    method: str | None,
    split_steps: bool | None,
) -> TranscriptionSettings:
    """An option of the thesis's method asks for that method."""
    if isinstance(parameters, str | os.PathLike):
        settings = read_parameters(parameters)
    else:
        settings = AUTOMATIC if parameters is None else PLAIN._replace(parameters=parameters)
    thesis = {"parameters": parameters, "method": method, "split_steps": split_steps}
    if named := [name for name, value in thesis.items() if value is not None]:
        if style not in (None, "speech"):
            raise SynthError(f"`{named[0]}` belongs to the method for speech; leave it out, or `style`")
        style = "speech"
    given: dict[str, Any] = {"style": style, "clean": clean, "method": method, "split_steps": split_steps}
    settings = settings._replace(**{name: value for name, value in given.items() if value is not None})
    check_choice("`method`", settings.method, TONES)
    return settings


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
    given: Input, *, settings: TranscriptionSettings, quantise: bool, bayes: bool, labels: str
) -> list[Transcription]:
    source = recording_of(given)

    def voice(channel: Channel) -> Transcription:
        parts, points, end, restored = [], [], 0.0, False
        opening: list[Tracks] = []
        contours: list[Floats] = []
        styles: Counter[str] = Counter()
        limits: set[str] = set()
        for part in stretches(source, channel, settings):
            parts.append(part.notes)
            points.append(pitch_points(part.tracks))
            end, restored = part.read_s, restored or part.restored
            limits.update(part.limits)
            if part.style and len(part.notes):
                styles[part.style] += 1
            if part.start_s < LONGEST_S or not opening:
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
            style=" and ".join(style for style, _ in styles.most_common()) or settings.style,
            restored=restored,
            limits=in_order(limits),
            f0=np.concatenate(points),
            labels=labels,
        )
        return replace(result, bayes=bayesian_melody(melody, contours)) if bayes else result

    return [voice(channel) for channel in channels_of(source)]
