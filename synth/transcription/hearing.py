"""From one channel of sound to its tracks and notes, by the method that suits what it holds."""

from dataclasses import dataclass, replace

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import Sound
from synth.melody.melody import Melody
from synth.transcription.hum import without_hum
from synth.transcription.limits import heard_limits, too_high, too_low
from synth.transcription.network import cues, probability, run
from synth.transcription.notes import notes_from
from synth.transcription.parameters import AUTOMATIC, STYLES, TranscriptionSettings
from synth.transcription.restoration import echoes, restored, syllable_onsets
from synth.transcription.singing import mostly_glide, sung_notes
from synth.transcription.tracks import Analysis, Tracks, analyse, narrowband

#: Tracks are restored if noise or reverberation is more probable than this.
_DEGRADED = 0.6


@dataclass(frozen=True, eq=False)
class Hearing:
    """``style`` is one of ``STYLES``, or None where nothing has a pitch and none was named.

    ``limits`` names the ``LIMITS`` that the sound is beyond. ``restored`` says that the tracks were corrected
    for noise or reverberation.
    """

    tracks: Tracks
    notes: Melody
    style: str | None
    limits: tuple[str, ...]
    restored: bool


def hear(sound: Sound, settings: TranscriptionSettings = AUTOMATIC) -> Hearing:
    """The first channel of a short sound, with times from its start."""
    signal, frames = narrowband(sound.samples[:, 0], sound.rate)
    analysis = analyse(without_hum(signal) if settings.clean else signal, frames)
    high, low = too_high(sound, frames), too_low(analysis)
    if not np.isfinite(analysis.eager_hz).any():
        limits = ["out of range"] if (high | low).any() else []
        return Hearing(analysis.tracks, notes_from(analysis.tracks), settings.style, tuple(limits), False)

    inputs = cues(analysis)
    room = run("room", inputs)
    style = settings.style or max(STYLES, key=lambda name: _overall(room[name], analysis))
    limits = heard_limits(analysis, room)
    # Notes that sound together, or ring on, share a period far longer than their own.
    degraded = _overall(room["degraded"], analysis) > _DEGRADED
    out_of_range = high if limits or degraded else high | low
    if out_of_range.any():
        limits.append("out of range")

    tracks, restore = analysis.tracks, settings.clean and degraded
    if settings.clean:
        tracks = restored(analysis, room) if restore else analysis.with_leaps(sung=style == "singing")
        tracks = replace(tracks, f0_hz=np.where(out_of_range, np.nan, tracks.f0_hz))

    if style == "singing" or (style == "instrument" and (restore or not tracks.held)):
        notes = sung_notes(tracks, inputs)
        # The network knows real voices. Synthetic or filtered speech is told by its intonation.
        if not settings.style and mostly_glide(tracks, notes):
            return hear(sound, settings._replace(style="speech"))
    else:
        # Reverberation puts dips of intensity where the speech had none.
        blurred = restore and settings.default_syllables and echoes(analysis, room)
        onsets = syllable_onsets(tracks, room) if blurred else None
        notes = notes_from(
            tracks,
            settings.parameters,
            method=settings.method,
            split_steps=settings.split_steps,
            onsets=onsets,
        )
    return Hearing(tracks, notes, style, tuple(limits), restore)


def _overall(log_odds: Floats, analysis: Analysis) -> float:
    """The mean probability over the frames that have a pitch, each counted by its amplitude."""
    weights = np.isfinite(analysis.eager_hz) * 10 ** (analysis.tracks.intensity_db / 20)
    return float(np.average(probability(log_odds), weights=weights))
