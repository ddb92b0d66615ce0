"""Scanning recordings for the phrases likeliest to turn into song, and exporting them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from synth.audio.inputs import RECORDINGS, recording_of
from synth.audio.sound import Sound, read_frames
from synth.errors import SynthError
from synth.features.line import Line
from synth.files import PathLike, check_free, check_not_input
from synth.inputs import Input, gather, map_inputs, only_inputs, without_repeats
from synth.learn.models import TrainedModel
from synth.options import Force, Jobs, Option, public
from synth.parallel import divide
from synth.results import Result, Results
from synth.scoring.measure import lines_of
from synth.scoring.results import choose_models, curve
from synth.scoring.textgrids import TextGrids, plan_textgrids, write_textgrids
from synth.tables import write_csv
from synth.transcription.limits import report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

REPETITIONS, PAUSE_S = 8, 1.0
TABLE, PHRASES, LOOPS = "found.csv", "phrases", "loops"

_FADE_S = 0.005


@dataclass(frozen=True, repr=False)
class Found(Result):
    """A phrase from ``start`` to ``end`` seconds of ``source``. ``file`` and ``loop`` are its exports.

    ``limits`` names those of transcription that the recording is beyond, such as ``second talker``.
    """

    rank: int
    source: str
    channel: str | None
    start: float
    end: float
    illusion: float
    origin: tuple[Input, int] = field(compare=False)  # The input, and the index of the channel.
    file: Path | None = None
    loop: Path | None = None
    limits: tuple[str, ...] = ()

    def sound(self) -> Sound:
        """The channel that was scored, at its own rate and level, with fades that prevent clicks."""
        given, channel = self.origin
        sound = read_frames(recording_of(given), start_s=self.start, duration_s=self.end - self.start)
        frames = np.arange(len(sound.samples))
        ramp = np.minimum(np.minimum(frames, frames[::-1]) / (_FADE_S * sound.rate), 1)
        clip = sound.samples[:, channel] * np.sin(ramp * np.pi / 2) ** 2
        return Sound(clip / max(np.abs(clip).max(initial=0), 1), sound.rate)

    def summary(self) -> str:
        return f"{self.source} from {self.start:.2f} to {self.end:.2f} s, illusion {self.illusion:.2f}"

    def rows(self) -> Iterator[dict[str, Any]]:
        yield self.to_dict() | {"limits": "; ".join(self.limits)}

    def plot(self) -> "Figure":
        return self.sound().plot()

    def wav(self) -> bytes:
        return self.sound().wav()

    def to_dict(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "origin"}


@public
def find(
    inputs: Annotated[Any, Option("Recordings of any length, or folders.", "AUDIO...")],
    *,
    top: Annotated[int, Option("How many phrases to keep, over all the inputs.", "N", 1, 100_000)] = 10,
    out: Annotated[
        PathLike | None, Option("Export each phrase alone and as a loop, with a table.", "DIR")
    ] = None,
    textgrid: TextGrids = None,
    repetitions: Annotated[int | None, Option("Plays in a loop. Default: 8.", "N", 2, 32)] = None,
    pause_s: Annotated[float | None, Option("The pause between plays. Default: 1.", "SECONDS", 0, 5)] = None,
    model: Annotated[
        PathLike | TrainedModel | None,
        Option("Rank with an illusion model that you trained, or thesis.", "FILE"),
    ] = None,
    jobs: Jobs = None,
    force: Force = False,
) -> Results[Found]:
    """The phrases with the highest illusion scores over all the recordings, best first.

    They are those of :func:`synth.score`, so none overlap. The folder ``out`` gets each alone under
    ``phrases/``, each as a loop under ``loops/``, and the table ``found.csv``.

    >>> [found.rank for found in find("clips", top=2)]
    [1, 2]
    """
    if out is None and (repetitions is not None or pause_s is not None):
        raise SynthError("`repetitions` and `pause_s` shape the exported loops; add `out`")
    illusion = choose_models(model, ["illusion"])["illusion"]
    entries = without_repeats(gather(inputs, RECORDINGS))
    if out is not None:
        _check_folder(Path(out), force)
        check_not_input(_exports(Path(out)), (given.source for given in only_inputs(entries)))
    grids = plan_textgrids(entries, textgrid, force)
    outcomes = map_inputs(partial(lines_of, wanted=illusion.features), entries, jobs=jobs, label="Scoring")
    candidates = [
        found
        for given, lines in zip(entries, outcomes, strict=True)
        if isinstance(given, Input) and isinstance(lines, list)
        for line in lines
        for found in _phrases(given, line, illusion)
    ]
    best = sorted(candidates, key=lambda found: -found.illusion)[:top]
    results = Results(replace(found, rank=rank) for rank, found in enumerate(best, 1))
    if out is not None and results:
        looping = repetitions or REPETITIONS, PAUSE_S if pause_s is None else pause_s
        results = Results(_export(found, Path(out), *looping, force) for found in results)
        _write_table(Path(out), results, force)
    batches, failures = divide(outcomes)
    write_textgrids(grids, _by_source(results, batches), {"rank": "d", "illusion": ".3f"}, force)
    return results.or_raise(failures)


def _by_source(
    results: Sequence[Found], batches: Sequence[list[Line]]
) -> dict[str, dict[str | None, list[Found]]]:
    """The phrases that were kept, by source and ear. One with none has an empty list."""
    kept: dict[str, dict[str | None, list[Found]]] = {
        lines[0].source: {line.channel.name: [] for line in lines if line.channel} for lines in batches
    }
    for found in results:
        kept[found.source][found.channel].append(found)
    return kept


def _phrases(given: Input, line: Line, model: TrainedModel) -> Iterator[Found]:
    """Every phrase of a line that can be scored, yet to be ranked."""
    assert line.channel
    if line.reason:
        log.info(f"{line.source}: {line.reason}")
    report(line.label, line.limits)
    spans, origin = line.spans[line.counted(model.features)].round(6).tolist(), (given, line.channel.index)
    for score, (start, end) in zip(curve(line, model).tolist(), spans, strict=True):
        yield Found(0, line.source, line.channel.name, start, end, score, origin, limits=line.limits)


def _exports(out: Path) -> list[Path]:
    return sorted([*(out / PHRASES).glob("phrase-*.wav"), *(out / LOOPS).glob("loop-*.wav")])


def _check_folder(out: Path, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise SynthError(f"{out}: is a file; give `out` a folder")
    check_free(out / TABLE, *_exports(out), force=force)


def _export(found: Found, out: Path, repetitions: int, pause_s: float, force: bool) -> Found:
    clip = found.sound()
    pause = round(pause_s * clip.rate)
    loop = Sound(np.tile(np.pad(clip.samples[:, 0], (pause, 0)), repetitions)[pause:], clip.rate)
    return replace(
        found,
        file=clip.save(out / PHRASES / f"phrase-{found.rank:03}.wav", force=force),
        loop=loop.save(out / LOOPS / f"loop-{found.rank:03}.wav", force=force),
    )


def _write_table(out: Path, results: Sequence[Found], force: bool) -> None:
    files = [(found.file, found.loop) for found in results]
    rows = (
        [
            *(path.relative_to(out).as_posix() for path in pair if path),
            *(found.rank, found.source, found.channel, found.start, found.end, found.illusion),
            "; ".join(found.limits),
        ]
        for found, pair in zip(results, files, strict=True)
    )
    header = ["file", "loop", "rank", "source", "channel", "start_s", "end_s", "illusion", "limits"]
    write_csv(out / TABLE, header, rows, force=force)
    if stale := sorted(set(_exports(out)).difference(*files)):
        log.warning(
            f"{out}: {len(stale)} files of an earlier run, such as {stale[0].name}, are not in {TABLE}"
        )
