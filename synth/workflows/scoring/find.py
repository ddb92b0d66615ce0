"""Scanning recordings for the phrases likeliest to turn into song, and exporting them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from synth.audio.sound import SUFFIXES, Sound, read_sound, write_sound
from synth.errors import SynthError, check_range
from synth.files import PathLike, check_free, check_not_input, expand
from synth.learn.models import Model
from synth.parallel import conclude
from synth.tables import write_csv
from synth.workflows.scoring.measure import is_recording, measure_all
from synth.workflows.scoring.results import choose_models, curve

log = logging.getLogger(__name__)

REPETITIONS, PAUSE_S = 8, 1.0
MAX_TOP = 100_000
TABLE, PHRASES, LOOPS = "found.csv", "phrases", "loops"

_FADE_S = 0.005


@dataclass(frozen=True)
class Found:
    """A phrase from ``start`` to ``end`` seconds of ``source``. ``file`` and ``loop`` are its exports."""

    rank: int
    source: str
    channel: str | None
    start: float
    end: float
    illusion: float
    file: Path | None = None
    loop: Path | None = None


def find(
    inputs: PathLike | Iterable[PathLike],
    *,
    top: int = 10,
    out: PathLike | None = None,
    repetitions: int | None = None,
    pause_s: float | None = None,
    model: PathLike | Model | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> list[Found]:
    """The ``top`` phrases by illusion score over all the recordings and folders in ``inputs``, best first.

    The phrases are those of :func:`synth.score`, so none overlap. The folder ``out`` gets each alone under
    ``phrases/``, each one played ``repetitions`` times (8) with ``pause_s`` seconds (1) between under
    ``loops/``, and the table ``found.csv``.

    >>> find("interview.flac", top=5, out="candidates")[0].start
    """
    check_range("top", top, 1, MAX_TOP)
    if out is None and (repetitions is not None or pause_s is not None):
        raise SynthError("--repetitions and --pause shape the exported loops; add --out DIR")
    repetitions = REPETITIONS if repetitions is None else repetitions
    pause_s = PAUSE_S if pause_s is None else pause_s
    check_range("repetitions", repetitions, 2, 32)
    check_range("pause", pause_s, 0, 5)
    if out is not None:
        _check_folder(Path(out), force)
    illusion = choose_models(model, ["illusion"])["illusion"]
    sources = list(dict.fromkeys(expand(inputs, SUFFIXES)))
    if out is not None:
        check_not_input(_exports(Path(out)), sources)
    lines, failures = measure_all(
        [source for source in sources if is_recording(source)], wanted=illusion.features, jobs=jobs
    )
    failures += [
        SynthError(f"{source}: is not a recording; give a sound file, or make one with `synth render`")
        for source in sources
        if not is_recording(source)
    ]
    for line in lines:
        if line.reason:
            log.info(f"{line.source}: {line.reason}")
    candidates = [
        (score, line, span)
        for line in lines
        for score, span in zip(
            curve(line, illusion).tolist(), line.spans[line.scorable].tolist(), strict=True
        )
    ]
    candidates.sort(key=lambda candidate: -candidate[0])
    results = []
    for rank, (score, line, (start, end)) in enumerate(candidates[:top], 1):
        assert line.channel
        found = Found(rank, line.source, line.channel.name, round(start, 6), round(end, 6), score)
        if out is not None:
            found = _export(found, line.channel.index, Path(out), repetitions, pause_s, force)
        results.append(found)
    if out is not None and results:
        _write_table(Path(out), results, force)
    return conclude(results, failures)


def _exports(out: Path) -> list[Path]:
    return sorted([*(out / PHRASES).glob("phrase-*.wav"), *(out / LOOPS).glob("loop-*.wav")])


def _check_folder(out: Path, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise SynthError(f"{out}: is a file; give --out a folder")
    check_free(out / TABLE, *_exports(out), force=force)


def _export(found: Found, channel: int, out: Path, repetitions: int, pause_s: float, force: bool) -> Found:
    """Write the channel that was scored, at its own rate and level, with fades that prevent clicks."""
    sound = read_sound(found.source, start_s=found.start, duration_s=found.end - found.start)
    frames = np.arange(len(sound.samples))
    ramp = np.minimum(np.minimum(frames, frames[::-1]) / (_FADE_S * sound.rate), 1)
    clip = sound.samples[:, channel] * np.sin(ramp * np.pi / 2) ** 2
    clip /= max(np.abs(clip).max(initial=0), 1)
    pause = round(pause_s * sound.rate)
    loop = np.tile(np.pad(clip, (pause, 0)), repetitions)[pause:]
    return replace(
        found,
        file=write_sound(out / PHRASES / f"phrase-{found.rank:03}.wav", Sound(clip, sound.rate), force=force),
        loop=write_sound(out / LOOPS / f"loop-{found.rank:03}.wav", Sound(loop, sound.rate), force=force),
    )


def _write_table(out: Path, results: Sequence[Found], force: bool) -> None:
    files = [(found.file, found.loop) for found in results]
    rows = (
        [
            *(path.relative_to(out).as_posix() for path in pair if path),
            *(found.rank, found.source, found.channel, found.start, found.end, found.illusion),
        ]
        for found, pair in zip(results, files, strict=True)
    )
    header = ["file", "loop", "rank", "source", "channel", "start_s", "end_s", "illusion"]
    write_csv(out / TABLE, header, rows, force=force)
    if stale := sorted(set(_exports(out)).difference(*files)):
        log.warning(
            f"{out}: {len(stale)} files of an earlier run, such as {stale[0].name}, are not in {TABLE}"
        )
