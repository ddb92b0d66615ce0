"""``synth transcribe``: the notes in recordings of speech, song or one instrument."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from synth.arrays import Floats
from synth.audio.sound import SUFFIXES
from synth.audio.workers import analysis_seconds
from synth.errors import SynthError, check_choice
from synth.files import PathLike, check_free, check_not_input, expand
from synth.parallel import attempt, conclude, run_batch, workers_worth
from synth.transcription.bayes import bayesian_melody
from synth.transcription.channels import Channel, channels_of
from synth.transcription.notes import joined, note_contours, quantised
from synth.transcription.parameters import THESIS, Parameters, Settings, read_settings
from synth.transcription.result import Transcription
from synth.transcription.stretches import LONGEST_S, stretches
from synth.transcription.tones import TONES
from synth.transcription.tracks import Tracks
from synth.workflows.transcription import files as outputs


def recordings_in(audio: PathLike | Iterable[PathLike]) -> list[str]:
    """The files named, and those in the folders named, each once."""
    sources: dict[str, str] = {}
    for source in expand(audio, SUFFIXES):
        sources.setdefault(os.path.abspath(source), source)  # noqa: PTH100
    if not sources:
        raise SynthError("no recording was given; name a sound file or a folder")
    return list(sources.values())


def transcribe(
    audio: PathLike | Iterable[PathLike],
    *,
    out: PathLike | Sequence[PathLike] | None = None,
    formats: str | Sequence[str] | None = None,
    plot: PathLike | None = None,
    method: str | None = None,
    split_steps: bool | None = None,
    quantise: bool = False,
    bayes: bool = False,
    parameters: Parameters | PathLike | None = None,
    instrument: str | int | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> list[Transcription]:
    """The notes of each recording, or of each ear of a dichotic one, in seconds and fractional MIDI numbers.

    ``out`` is one or more files (.json, .csv, .mid, .TextGrid, .wav, .flac), or a folder that gets
    ``formats`` for each recording. ``instrument`` plays the MIDI and sound, and defaults to the violin.
    ``method`` is the thesis's "rule", or its baseline "stable" or "mean". ``split_steps=False`` leaves the
    thesis's syllables as they are. ``bayes`` adds the most probable melody and its key. ``parameters`` may be
    a file from :func:`synth.fit_transcription`, which also sets ``method`` and ``split_steps`` unless they
    are given.

    >>> transcribe("phrase.wav", out="phrase.TextGrid")[0].melody.pitches
    array([58.05, 58.42, 59.70, 63.05])
    """
    if isinstance(parameters, str | os.PathLike):
        settings = read_settings(parameters)
    else:
        settings = Settings(parameters or THESIS)
    method = settings.method if method is None else method
    check_choice("method", method, TONES)
    sources = recordings_in(audio)
    plan = outputs.plan_outputs(
        sources,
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
    workers = workers_worth(analysis_seconds(sources), jobs)
    batches, failures = run_batch(work, sources, jobs=workers, label="Transcribing")
    results = [result for batch in batches for result in batch]
    for result in results:
        result.files.extend(plan.shared)
        write = partial(
            outputs.write_own, result, instrument="violin" if instrument is None else instrument, force=force
        )
        if failure := attempt(write, plan.own[result.source]):
            failures.append(failure)
    for path in plan.shared if results else []:
        outputs.write_shared(results, path, force=force)
    return conclude(results, failures)


def _check(plan: outputs.Plan, instrument: str | int | None, force: bool) -> None:
    """Refuse before the work what could not be written after it."""
    check_not_input(plan.paths, plan.own)
    check_free(*plan.paths, force=force)
    if any(outputs.kind_of(path) in outputs.FIGURES for path in plan.shared):
        from synth.plots.transcription import MAX_RECORDINGS

        if len(plan.own) > MAX_RECORDINGS:
            raise SynthError(
                f"one figure holds up to {MAX_RECORDINGS} recordings, not {len(plan.own)}; "
                "use --out FOLDER --format png for a figure of each"
            )
    if instrument is not None:
        from synth.audio.instruments import program_of
        from synth.audio.render import check_playable

        kinds = set(map(outputs.kind_of, plan.paths))
        if not kinds & {"mid", "midi", *outputs.SOUNDS}:
            raise SynthError(
                "--instrument plays the MIDI or sound file, and none is asked for; add one to --out"
            )
        (check_playable if kinds & set(outputs.SOUNDS) else program_of)(instrument)


def _transcribe(
    source: str, *, parameters: Parameters, method: str, split_steps: bool, quantise: bool, bayes: bool
) -> list[Transcription]:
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
            source,
            channel.name,
            round(end, 6),
            quantised(melody) if quantise else melody,
            Tracks.joined(opening),
        )
        return replace(result, bayes=bayesian_melody(melody, contours)) if bayes else result

    return [voice(channel) for channel in channels_of(source)]
