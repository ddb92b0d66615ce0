"""``synth score`` and ``synth find``, against Praat's own pitch and intensity analysis of the same sound."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import parselmouth
import soundfile

from experiments.benchmarks.harness import Case, command
from synth.arrays import Floats
from synth.audio.render import render_melody
from synth.melody.melody import Melody
from synth.scoring.find import find
from synth.scoring.score import musicality_of, score

RATE = 16000
PRAAT = "Praat's pitch and intensity"
_PRAAT_SCRIPT = """
import sys, parselmouth
for sound in map(parselmouth.Sound, sys.argv[1:]):
    sound.to_pitch(0.01), sound.to_intensity(100, 0.01)
"""


def _praat(paths: Sequence[Path]) -> None:
    for path in paths:
        sound = parselmouth.Sound(str(path))
        sound.to_pitch(0.01)
        sound.to_intensity(100, 0.01)


def _one_by_one(paths: Sequence[Path]) -> None:
    for path in paths:
        score(path)


def _melody(notes: int) -> Melody:
    return Melody.isochronous(np.random.default_rng(notes).integers(55, 84, notes))


def _write(path: Path, samples: Floats, seconds: int, rate: int = RATE) -> Path:
    """``samples`` over and over for ``seconds``, written a piece at a time."""
    with soundfile.SoundFile(path, "w", rate, 1, "PCM_16") as file:
        for start in range(0, seconds * rate, len(samples)):
            file.write(samples[: seconds * rate - start])
    return path


def _against_praat(name: str, paths: Sequence[Path], seconds: int) -> Iterator[Case]:
    rate = {"count": seconds, "unit": "s of sound"}
    yield Case(f"score(), {name}", partial(score, paths), partial(_praat, paths), PRAAT, 1 / 3, **rate)
    peer = [sys.executable, "-c", _PRAAT_SCRIPT, *map(str, paths)]
    yield Case(f"synth score, {name}", command("score", *paths, "--json"), peer, PRAAT, 1 / 3, **rate)


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    """The sound is LibriSpeech where ``data`` is given, and otherwise a clarinet. It takes 1.3 GB of disk."""
    if data:
        files = sorted((data / "librispeech").glob("*.flac"))
        kind, samples = "speech", np.concatenate([soundfile.read(path)[0] for path in files])
    else:
        kind = "clarinet"
        samples = render_melody(_melody(900), instrument="clarinet", sample_rate=RATE).samples[:, 0]
    clip = _write(work / "clip.wav", samples, 8)
    yield Case(
        f"score(), 8 s of {kind}", partial(score, clip), partial(_praat, [clip]), PRAAT, 1 / 3, repeats=25
    )
    script = [sys.executable, "-c", _PRAAT_SCRIPT, str(clip)]
    yield Case(f"synth score, 8 s of {kind}", command("score", clip), script, PRAAT, 1 / 3, repeats=25)
    yield Case(f"find(), 8 s of {kind}", partial(find, clip))
    yield Case(f"synth find, 8 s of {kind}", command("find", clip))
    long = _write(work / "long.wav", samples, 600)
    yield from _against_praat(f"10 minutes of {kind}", [long], 600)
    violin = _write(work / "violin.wav", render_melody(_melody(570)).samples[:, 0], 300, 44100)
    yield from _against_praat("5 minutes of violin at 44.1 kHz", [violin], 300)
    batch = [_write(work / f"{n}.wav", np.roll(samples, -8 * n * RATE)[: 8 * RATE], 8) for n in range(200)]
    singly = partial(_one_by_one, batch[:40])
    yield Case(
        f"score(), 40 clips of {kind}, a call each",
        singly,
        partial(_praat, batch[:40]),
        PRAAT,
        1 / 3,
        repeats=5,
    )
    yield from _against_praat(f"200 clips of {kind}", batch, 1600)
    one_core = command("score", *batch, "--jobs", 1)
    yield Case("synth score, 200 clips on all cores", command("score", *batch), one_core, "--jobs 1", 1.0)
    for notes in (57, 570):
        yield Case(f"musicality_of(), {notes} notes", partial(musicality_of, _melody(notes)), repeats=20)
    yield Case(f"find(), 10 minutes of {kind}", partial(find, long), partial(_praat, [long]), PRAAT, 1 / 3)
    export = ["--out", work / "found", "--force"]
    yield Case(f"synth find, 10 minutes of {kind}", command("find", long, *export))
    hours = _write(work / "ten-hours.wav", samples, 36_000)
    for name, options in (("score", ["--json"]), ("find", export)):
        yield Case(
            f"synth {name}, ten hours of {kind}",
            command(name, hours, *options),
            max_megabytes=500,
            repeats=1,
            slow=True,
        )
