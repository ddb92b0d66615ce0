"""``synth autotune``: the manipulated stimuli of the thesis's section 4.1.3."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from synth.audio.inputs import RECORDINGS, recording_of
from synth.audio.sound import OUTPUT_SUFFIXES, Sound, check_writable, read_frames, sound_info
from synth.errors import SynthError
from synth.files import PathLike, check_free, check_not_input
from synth.inputs import Input, gather, map_inputs, only_inputs, without_repeats
from synth.melody.key import Key
from synth.melody.melody import Melody
from synth.options import Force, Jobs, Option, public
from synth.parallel import divide
from synth.pitches import NOTE_NAME
from synth.results import Result, Results
from synth.transcription.channels import channels_of
from synth.transcription.notes import joined
from synth.transcription.outputs import is_folder, output_names
from synth.transcription.stretches import stretches
from synth.transcription.tracks import Tracks
from synth.transcription.tuning import Aim, resynthesise, to_melody, to_monotone, to_scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

#: The three levels of Groenveld et al. (2019), as the thesis used them.
AMOUNTS = (0.3, 0.6, 0.9)
MAX_SECONDS = 300

_PEAK = 0.999


@dataclass(frozen=True)
class TunedVoice:
    """``scale`` is a key, "the melody" or "a monotone". ``pitches`` and ``targets`` are MIDI numbers."""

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


def _shares(amount: float | str | Sequence[float | str]) -> list[float]:
    shares = [_share(each) for each in ([amount] if isinstance(amount, str | int | float) else amount)]
    if not shares:
        raise SynthError("no amount was given; use a share from 0 to 1, or a percentage such as 60%")
    return shares


def _is_file(out: PathLike) -> bool:
    return Path(out).suffix.lower() in OUTPUT_SUFFIXES or not is_folder(out)


def _plan(names: list[str], shares: list[float], out: PathLike, ending: str) -> dict[str, dict[Path, float]]:
    """For each recording, its files and the amount of each."""
    if _is_file(out):
        check_writable(out)
        if len(names) > 1:
            raise SynthError(f"{out}: can hold one recording, not {len(names)}; give `out` a folder")
        if len(shares) == 1:
            return {name: {Path(out): shares[0]} for name in names}
        bases = dict.fromkeys(names, Path(out))
    else:
        bases = {name: Path(out, f"{stem}-{ending}.wav") for name, stem in output_names(names).items()}
    return {
        name: {base.with_stem(f"{base.stem}-{100 * share:g}"): share for share in shares}
        for name, base in bases.items()
    }


def _aiming(key: str | None, melody: Any, monotone: bool) -> Callable[[Tracks, Melody], Aim]:
    if (key is not None) + (melody is not None) + monotone > 1:
        raise SynthError("`key`, `melody` and `monotone` each say where the pitch goes; give one of them")
    if melody is not None:
        from synth.melody.corpus import load_melody

        is_one_note = isinstance(melody, str) and NOTE_NAME.fullmatch(melody)
        return partial(to_melody, melody=load_melody([melody] if is_one_note else melody))
    return to_monotone if monotone else partial(to_scale, key=None if key is None else Key.parse(key))


@public
def autotune(
    audio: Annotated[Any, Option("Recordings of up to 5 minutes each, or folders of them.", "AUDIO...")],
    out: Annotated[
        PathLike | None,
        Option("A WAV or FLAC file, or a folder for NAME-autotune-PERCENT.wav. Default: synth-out.", "PATH"),
    ] = None,
    *,
    amount: Annotated[
        float | str | Sequence[float | str] | None,
        Option(
            "How far to go: 0.6, 60 or 60%. Several give a file each, with the percentage in its name. "
            "Default: 100% to a melody or monotone; else 90% for a file, and 30, 60 and 90% for a folder.",
            "X",
        ),
    ] = None,
    key: Annotated[
        str | None, Option('Such as "G minor". Default: the scale nearest the voice.', "KEY")
    ] = None,
    melody: Annotated[Any, Option("Give each syllable the next note of this melody.", "MELODY")] = None,
    monotone: Annotated[bool, Option("Make a control that stays at the voice's median pitch.")] = False,
    jobs: Jobs = None,
    force: Force = False,
) -> Results[Autotuning]:
    """Draw each syllable of speech to a scale, a melody or a monotone, and flatten its contour.

    Every frame moves ``amount`` of the way, in semitones, to its syllable's note, and timing and level stay.
    An amount of 0 gives a resynthesised control. There is a result for each file that is written. Recordings
    that cannot be tuned raise a ``BatchError`` once the others are done.

    >>> autotune("phrase.wav", "sung.wav", amount=0.6)[0].amount
    0.6
    >>> autotune("phrase.wav", "tuned", melody=["G3", "A3", "E3", "G3", "D3"])[0].voices[0].targets
    [55.0, 57.0, 52.0, 55.0, 50.0]
    """
    aiming, out = _aiming(key, melody, monotone), "synth-out" if out is None else out
    if amount is None:
        amount = 1 if monotone or melody is not None else AMOUNTS[-1] if _is_file(out) else AMOUNTS
    entries = without_repeats(gather(audio, RECORDINGS))
    names = [given.name for given in only_inputs(entries)]
    plan = _plan(names, _shares(amount), out, "monotone" if monotone else "autotune")
    paths = [path for outputs in plan.values() for path in outputs]
    check_not_input(paths, names)
    check_free(*paths, force=force)
    work = partial(_tune, plan=plan, aiming=aiming, force=force)
    batches, failures = divide(map_inputs(work, entries, jobs=jobs, label="Tuning"))
    return Results(result for results in batches for result in results).or_raise(failures)


def _tune(
    given: Input, *, plan: dict[str, dict[Path, float]], aiming: Callable[[Tracks, Melody], Aim], force: bool
) -> list[Autotuning]:
    audio, outputs = recording_of(given), plan[given.name]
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
        aim = aiming(tracks, notes)
        columns, guide = (
            (slice(channel.index, channel.index + 1), 0) if channel.name else (slice(None), channel.index)
        )
        contours = [aim.contour(tracks, share) for share in outputs.values()]
        results[:, :, columns] = resynthesise(
            Sound(sound.samples[:, columns], sound.rate), guide, tracks, contours
        )
        voices.append(
            TunedVoice(
                channel.name, aim.name, notes.onsets.tolist(), notes.pitches.tolist(), aim.notes.tolist()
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
            given.name, Sound(gain * samples, sound.rate).save(path, force=force), share, gain_db, voices
        )
        for (path, share), samples in zip(outputs.items(), results, strict=True)
    ]
