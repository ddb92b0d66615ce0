"""``synth autotune``: the manipulated stimuli of the thesis's section 4.1.3."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synth.audio.sound import Sound, check_output, read_sound, sound_info, write_sound
from synth.errors import SynthError
from synth.files import PathLike, check_free, check_not_input
from synth.transcription.channels import channels_of
from synth.transcription.notes import joined
from synth.transcription.stretches import stretches
from synth.transcription.tracks import Tracks
from synth.transcription.tuning import nearest_scale, resynthesise, tuned_contour

log = logging.getLogger(__name__)

#: The three levels of Groenveld et al. (2019), as the thesis used them.
AMOUNTS = (0.3, 0.6, 0.9)
MAX_SECONDS = 300

_PEAK = 0.999


@dataclass(frozen=True)
class TunedVoice:
    """The ``scale`` that a voice was drawn to, and its notes' ``pitches`` and ``targets`` as MIDI numbers."""

    channel: str | None
    scale: str
    onsets: list[float]
    pitches: list[float]
    targets: list[float]


@dataclass(frozen=True)
class Autotuning:
    """One file. ``amount`` is from 0 to 1. ``gain_db`` is below 0 where the sound would have clipped."""

    source: str
    file: Path
    amount: float
    gain_db: float
    voices: list[TunedVoice]


def _share(amount: float | str) -> float:
    text = str(amount).strip()
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = np.nan
    if not 0 <= value <= 100:
        raise SynthError(f"amount cannot be {text!r}: use a share from 0 to 1, or a percentage such as 60%")
    return value / 100 if value > 1 or text.endswith("%") else value


def _outputs(
    audio: PathLike, amount: float | str | Sequence[float | str] | None, out: PathLike | None
) -> dict[Path, float]:
    if amount is None:
        amount = AMOUNTS if out is None else AMOUNTS[-1]
    shares = [_share(each) for each in ([amount] if isinstance(amount, str | int | float) else amount)]
    if not shares:
        raise SynthError("no amount was given; use a share from 0 to 1, or a percentage such as 60%")
    base = Path("synth-out", f"{Path(audio).stem}-autotune.wav") if out is None else Path(out)
    check_output(base)
    if out is not None and len(shares) == 1:
        return {base: shares[0]}
    return {base.with_stem(f"{base.stem}-{100 * share:g}"): share for share in shares}


def autotune(
    audio: PathLike,
    out: PathLike | None = None,
    *,
    amount: float | str | Sequence[float | str] | None = None,
    force: bool = False,
) -> list[Autotuning]:
    """Draw each syllable to the nearest diatonic scale and flatten its contour, keeping timing and level.

    Every frame moves ``amount`` of the way, in semitones, to its syllable's scale note. An amount up to 1 is
    a share; one above 1, or with a % sign, is a percentage; 0 gives a resynthesised control. ``out`` is a WAV
    or FLAC file, and the amount defaults to 90%. Without ``out``, 30, 60 and 90% go to ``synth-out/``.
    Several amounts add the percentage to the file's name.

    >>> autotune("phrase.wav", "sung.wav", amount=0.6)[0].voices[0].scale
    'D major'
    """
    outputs = _outputs(audio, amount, out)
    check_not_input(outputs, [audio])
    check_free(*outputs, force=force)
    if sound_info(audio).duration > MAX_SECONDS:
        raise SynthError(
            f"{audio}: is longer than the limit of {MAX_SECONDS // 60} minutes; cut out a passage"
        )
    sound = read_sound(audio)
    results = np.stack([sound.samples] * len(outputs))
    voices = []
    for channel in channels_of(audio):
        parts = list(stretches(audio, channel.index))
        tracks, notes = Tracks.joined([part.tracks for part in parts]), joined([part.notes for part in parts])
        if not len(notes):
            continue
        scale, targets = nearest_scale(tracks, notes)
        columns, guide = (
            (slice(channel.index, channel.index + 1), 0) if channel.name else (slice(None), channel.index)
        )
        contours = [tuned_contour(tracks, targets, share) for share in outputs.values()]
        results[:, :, columns] = resynthesise(
            Sound(sound.samples[:, columns], sound.rate), guide, tracks, contours
        )
        voices.append(
            TunedVoice(
                channel.name, scale, notes.onsets.tolist(), notes.pitches.tolist(), targets.pitches.tolist()
            )
        )
    if not voices:
        raise SynthError(f"{audio}: has no voiced syllables to tune; give a recording of speech")
    gain = min(1.0, _PEAK / np.abs(results).max())
    gain_db = float(20 * np.log10(gain))
    if gain < 1:
        log.info(f"{audio}: every output is {-gain_db:.2f} dB quieter than the recording, so that none clips")
    return [
        Autotuning(
            str(audio),
            write_sound(path, Sound(gain * samples, sound.rate), force=force),
            share,
            gain_db,
            voices,
        )
        for (path, share), samples in zip(outputs.items(), results, strict=True)
    ]
