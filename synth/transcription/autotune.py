"""``synth autotune``: the manipulated stimuli of the thesis's section 4.1.3."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from synth.audio.inputs import OneSound, as_recording
from synth.audio.sound import Sound, check_writable, read_frames, sound_info
from synth.errors import SynthError
from synth.files import PathLike, check_free, check_not_input
from synth.options import Force, Option, public
from synth.results import Result, Results
from synth.transcription.channels import channels_of
from synth.transcription.notes import joined
from synth.transcription.stretches import stretches
from synth.transcription.tracks import Tracks
from synth.transcription.tuning import nearest_scale, resynthesise, tuned_contour

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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


@dataclass(frozen=True, repr=False)
class Autotuning(Result):
    """One file. ``amount`` is from 0 to 1. ``gain_db`` is below 0 where the sound would have clipped."""

    source: str
    file: Path
    amount: float
    gain_db: float
    voices: list[TunedVoice]

    def summary(self) -> str:
        voices = "; ".join(
            f"{len(voice.targets)} syllables to {voice.scale}"
            + (f" ({voice.channel})" if voice.channel else "")
            for voice in self.voices
        )
        return f"{self.file}: {100 * self.amount:g}% of the way, {voices}"

    def rows(self) -> Iterator[dict[str, Any]]:
        for voice in self.voices:
            for onset, pitch, target in zip(voice.onsets, voice.pitches, voice.targets, strict=True):
                yield {
                    "file": self.file,
                    "channel": voice.channel,
                    "onset": onset,
                    "pitch": pitch,
                    "target": target,
                }

    def plot(self) -> "Figure":
        return read_frames(self.file).plot()

    def wav(self) -> bytes:
        return read_frames(self.file).wav()


def _share(amount: float | str) -> float:
    text = str(amount).strip()
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = np.nan
    if not 0 <= value <= 100:
        raise SynthError(f"`amount` cannot be {text!r}: use a share from 0 to 1, or a percentage such as 60%")
    return value / 100 if value > 1 or text.endswith("%") else value


def _outputs(
    name: str, amount: float | str | Sequence[float | str] | None, out: PathLike | None
) -> dict[Path, float]:
    if amount is None:
        amount = AMOUNTS if out is None else AMOUNTS[-1]
    shares = [_share(each) for each in ([amount] if isinstance(amount, str | int | float) else amount)]
    if not shares:
        raise SynthError("no amount was given; use a share from 0 to 1, or a percentage such as 60%")
    base = Path("synth-out", f"{Path(name).stem}-autotune.wav") if out is None else Path(out)
    check_writable(base)
    if out is not None and len(shares) == 1:
        return {base: shares[0]}
    return {base.with_stem(f"{base.stem}-{100 * share:g}"): share for share in shares}


@public
def autotune(
    audio: OneSound,
    out: Annotated[
        PathLike | None, Option("WAV or FLAC. Default: synth-out/NAME-autotune-PERCENT.wav.", "FILE")
    ] = None,
    *,
    amount: Annotated[
        float | str | Sequence[float | str] | None,
        Option(
            "How far to go: 0.6, 60 or 60%. Several give a file each, with the percentage in its name. "
            "Default: 90% with `out`, and otherwise 30, 60 and 90%.",
            "X",
        ),
    ] = None,
    force: Force = False,
) -> Results[Autotuning]:
    """Draw each syllable of up to 5 minutes of speech to the nearest diatonic scale, and flatten its contour.

    Every frame moves ``amount`` of the way, in semitones, to its syllable's scale note, and timing and level
    stay. An amount of 0 gives a resynthesised control.

    >>> autotune("phrase.wav", "sung.wav", amount=0.6)[0].amount
    0.6
    """
    audio = as_recording(audio)
    outputs = _outputs(str(audio), amount, out)
    check_not_input(outputs, [audio])
    check_free(*outputs, force=force)
    if sound_info(audio).duration > MAX_SECONDS:
        raise SynthError(
            f"{audio}: is longer than the limit of {MAX_SECONDS // 60} minutes; cut out a passage"
        )
    sound = read_frames(audio)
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
    return Results(
        Autotuning(
            str(audio),
            Sound(gain * samples, sound.rate).save(path, force=force),
            share,
            gain_db,
            voices,
        )
        for (path, share), samples in zip(outputs.items(), results, strict=True)
    )
