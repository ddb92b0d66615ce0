"""Regressors for EEG and MEG: a melody's onsets, surprisal and entropy as signals, with its envelope."""

import io
import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from synth.arrays import Floats
from synth.audio.decoder import SUFFIXES
from synth.audio.sound import Recording, read_blocks, sound_info
from synth.errors import SynthError
from synth.expectation.inputs import Series
from synth.files import write_bytes
from synth.tables import write_numbers

log = logging.getLogger(__name__)

MAX_SAMPLES = 50_000_000
ENVELOPE = "envelope"

#: The sound of a score may ring on for so many seconds after its last note.
_RINGING_S = 3.0


@dataclass(frozen=True, eq=False)
class Regressors:
    """Named ``signals`` of one length, at ``rate`` samples a second. The first sample is at time zero."""

    source: str
    rate: float
    signals: dict[str, Floats]

    @property
    def times(self) -> Floats:
        """The time of each sample, in seconds."""
        return np.arange(len(self.signals["onset"])) / self.rate

    def __repr__(self) -> str:
        return f"<Regressors: {', '.join(self.signals)}; {len(self.times):,} samples at {self.rate:g} Hz>"


def _sound_beside(series: Series) -> Recording | None:
    """The sound with a score's name, such as ``tune.wav`` for ``tune.mid``. It must fit the notes."""
    assert series.melody is not None
    score = Path(series.source)
    if not os.path.isfile(score):  # noqa: PTH113 (Path raises on a very long name)
        return None
    candidates = map(score.with_suffix, [".wav", *sorted(SUFFIXES)])
    sound = next(filter(Path.is_file, candidates), None)
    if sound is None:
        return None
    seconds, last_onset, end = sound_info(sound).duration, series.melody.onsets[-1], series.melody.offsets[-1]
    if not last_onset < seconds <= end + _RINGING_S:
        raise SynthError(
            f"its notes last {end:.2f} s, but {sound.name} lasts {seconds:.2f} s, so they would not line up; "
            "give the `notes_per_second` that it was played at, or give the sound in place of the score"
        )
    return sound


def _envelope(recording: Recording, channel: int | None, rate: float) -> Floats:
    """The rectified sound, low-passed by resampling, without delay: one channel's, or their mean."""
    import soxr

    resampler = soxr.ResampleStream(sound_info(recording).rate, rate, 1, dtype="float64")
    channels = slice(None) if channel is None else [channel]
    blocks = (abs(block.samples[:, channels]).mean(axis=1) for _, block in read_blocks(recording))
    parts = [*map(resampler.resample_chunk, blocks), resampler.resample_chunk(np.empty(0), last=True)]
    return np.concatenate(parts).clip(min=0)


def regressors_of(series: Series, heights: dict[str, Floats], rate: float) -> Regressors:
    """Impulses at the onsets' nearest samples, of 1 and of each of ``heights``, and the envelope."""
    if series.melody is None:
        raise SynthError(
            "is a table of numbers, and `regressors` are made of notes; give a melody or a recording"
        )
    sound, channel = series.sound or (_sound_beside(series), None)
    seconds = max(series.melody.offsets[-1], 0 if sound is None else sound_info(sound).duration)
    if series.melody.onsets[0] < 0 or seconds * rate > MAX_SAMPLES:
        raise SynthError(
            f"`regressors` run from time zero, for up to {MAX_SAMPLES:,} samples; check its times"
        )
    samples = np.rint(series.melody.onsets * rate).astype(int)
    length = max(math.ceil(seconds * rate - 1e-6), samples[-1] + 1)
    signals: dict[str, Any] = {
        name: np.bincount(samples, np.nan_to_num(values), length)
        for name, values in ({"onset": np.ones(len(samples))} | heights).items()
    }
    if sound is not None:
        envelope = _envelope(sound, channel, rate)[:length]
        signals[ENVELOPE] = np.pad(envelope, (0, length - len(envelope)))
    return Regressors(series.source, rate, signals)


def _cells(rows: Sequence[Sequence[Any]]) -> np.ndarray:
    """A MATLAB cell array."""
    cells = np.empty((len(rows), len(rows[0])), dtype=object)
    for row, column in np.ndindex(cells.shape):
        cells[row, column] = rows[row][column]
    return cells


def _cnd_stimulus(trials: Sequence[Regressors], names: list[str]) -> dict[str, Any]:
    """The ``stim`` of the Continuous-event Neural Data format: signals × trials, each a column."""
    return {
        "data": _cells([[trial.signals[name][:, None] for trial in trials] for name in names]),
        "names": _cells([names]),
        "fs": float(trials[0].rate),
        "stimIdxs": np.arange(1.0, len(trials) + 1),
        "stimNames": _cells([[trial.source for trial in trials]]),
        "condIdxs": np.ones(len(trials)),
        "condNames": _cells([["listening"]]),
        "cndVersion": 1.0,
    }


def write_regressors(path: Path, trials: Sequence[Regressors], *, force: bool) -> None:
    """Write CSV, NPZ, or a CND stimulus file, by the extension. Every trial gets the same signals."""
    names = [name for name in trials[0].signals if all(name in trial.signals for trial in trials)]
    if ENVELOPE not in names and any(ENVELOPE in trial.signals for trial in trials):
        silent = next(trial.source for trial in trials if ENVELOPE not in trial.signals)
        log.warning(f"{silent}: has no sound beside it, so {path.name} has no envelope")
    suffix, contents = path.suffix.lower(), io.BytesIO()
    if suffix == ".csv":
        blocks = [(trial.source, [trial.times, *map(trial.signals.get, names)]) for trial in trials]
        write_numbers(path, ["source", "time_s", *names], blocks, force=force)
        return
    if suffix == ".npz":
        arrays: dict[str, Any] = {
            "names": names,
            "rate": trials[0].rate,
            "sources": [t.source for t in trials],
        }
        for number, trial in enumerate(trials):
            arrays[f"trial_{number}"] = np.column_stack([trial.signals[name] for name in names])
        np.savez_compressed(contents, **arrays)
    else:
        from scipy.io import savemat

        savemat(contents, {"stim": _cnd_stimulus(trials, names)}, oned_as="row", do_compression=True)
    write_bytes(path, contents.getbuffer(), force=force)
