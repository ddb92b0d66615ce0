"""``synth transcribe``, its refit, the Bayesian melody, and ``synth autotune``."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import parselmouth
import soundfile

from experiments.benchmarks.harness import Case, command
from synth.arrays import Floats
from synth.audio.inputs import write_sound
from synth.audio.render import render_melody
from synth.melody.melody import Melody
from synth.transcription.autotune import autotune
from synth.transcription.bayes import FRAME_VARIANCE, bayesian_melody, log_prior
from synth.transcription.refit import fit_transcription
from synth.transcription.transcribe import transcribe

RATE = 16000


def _praat(path: Path) -> None:
    sound = parselmouth.Sound(str(path))
    sound.to_pitch()
    sound.to_intensity()


def _last_six(melody: Melody, contours: list[Floats]) -> Floats:
    """The thesis's search: the posterior of each of the 15,625 ways to move the last six notes."""
    centre, start = np.concatenate(contours).mean(), np.rint(melody.pitches)

    def posterior(pitches: Floats) -> float:
        errors = sum(((frames - pitch) ** 2).sum() for frames, pitch in zip(contours, pitches, strict=True))
        return log_prior(pitches, centre) - errors / (2 * FRAME_VARIANCE)

    fixed = (0,) * (len(start) - 6)
    return max(
        (start + np.array(fixed + moves) for moves in itertools.product(range(-2, 3), repeat=6)),
        key=posterior,
    )


def _bayes_cases() -> Iterator[Case]:
    for notes in (9, 90, 9000):
        rng = np.random.default_rng(notes)
        melody = Melody.isochronous(rng.normal(57, 4, notes))
        contours = [pitch + rng.normal(0, 1.5, 14) for pitch in melody.pitches]
        job, name = partial(bayesian_melody, melody, contours), f"Bayesian melody, all {notes:,} notes"
        if notes == 9:
            peer = partial(_last_six, melody, contours)
            yield Case(
                name, job, peer, "the thesis's search of the last six", min_speedup=1000, max_seconds=0.01
            )
        else:
            yield Case(name, job, count=notes, unit="notes")


def _recording_cases(name: str, path: Path) -> Iterator[Case]:
    out = path.with_suffix("")
    yield Case(
        f"transcribe(), {name}",
        partial(transcribe, path),
        partial(_praat, path),
        "Praat's pitch and intensity",
        0.5,
    )
    yield Case(
        f"synth transcribe to four formats, {name}", command("transcribe", path, "--out", out, "--force")
    )


def _speech_cases(work: Path, speech: Floats) -> Iterator[Case]:
    for seconds in (8, 80):
        name, path, out = f"{seconds} s of speech", work / f"speech-{seconds}.wav", work / "tuned.wav"
        soundfile.write(path, speech[: seconds * RATE], RATE)
        yield from _recording_cases(name, path)
        yield Case(f"autotune(), {name}", partial(autotune, path, out, force=True))
        yield Case(f"synth autotune, {name}", command("autotune", path, "--out", out, "--force"))
    for count in (5, 50):
        clips, heard = work / f"clips-{count}", work / f"heard-{count}.csv"
        clips.mkdir()
        for index, clip in enumerate(np.split(speech[: count * 2 * RATE], count)):
            soundfile.write(clips / f"{index}.wav", clip, RATE)
        results = transcribe(clips, out=heard, method="mean", quantise=True)
        voiced = [result.source for result in results if result.notes]
        name = f"{len(voiced)} clips of 2 s"
        yield Case(f"fit_transcription(), {name}", partial(fit_transcription, voiced, heard), repeats=1)
        yield Case(
            f"synth transcribe --fit, {name}", command("transcribe", *voiced, "--fit", heard), repeats=1
        )
    yield Case(
        "synth transcribe, an hour of speech",
        command("transcribe", _repeated(work / "hour.wav", speech), "--out", work / "hour.csv", "--force"),
        max_megabytes=500,
        repeats=1,
        slow=True,
    )


def _repeated(path: Path, speech: Floats) -> Path:
    soundfile.write(path, np.resize((speech * 32767).astype(np.int16), 3600 * RATE), RATE)
    return path


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    yield from _bayes_cases()
    for notes in (57, 570):
        melody = Melody.isochronous(np.random.default_rng(notes).integers(55, 90, notes))
        yield from _recording_cases(
            f"{notes} violin notes", write_sound(work / f"violin-{notes}.wav", render_melody(melody))
        )
    if data:
        files = sorted((data / "librispeech").glob("*.flac"))[-20:]
        yield from _speech_cases(work, np.concatenate([soundfile.read(path)[0] for path in files]))
