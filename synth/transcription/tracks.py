"""Praat's pitch and intensity, on one 10 ms grid, whatever the sound's level and sample rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import parselmouth
import soxr
from numpy.typing import ArrayLike

from synth.arrays import Bools, Floats
from synth.pitches import hz_to_midi
from synth.transcription.runs import runs

#: Seconds between frames. A frame stands for the 10 ms around its time.
STEP = 0.01
#: The mean intensity of the voiced frames is set to this, in dB, which is what Praat scales a sound to.
LEVEL_DB = 70.0

#: Every sound is resampled to a telephone's rate, so that none tracks differently for a higher one. At the
#: second rate, Praat's window for pitch fits a transform of 512 points.
RATE, _PITCH_RATE = 8000, 6800
FLOOR_HZ, CEILING_HZ = 60.0, 2300.0
_SPEECH_FLOOR_HZ, _SPEECH_CEILING_HZ = 75.0, 600.0
#: Instruments leap, and their subharmonics correlate as well as their pitch does.
_INSTRUMENT_COSTS = {"octave_cost": 0.05, "octave_jump_cost": 0.1, "voicing_threshold": 0.4}
#: A voice correlates better without its highest frequencies. This voices as many frames as the defaults do.
_VOICE_COSTS = {"voicing_threshold": 0.5}
#: For a voice in noise or a room, where the network decides which frames are voiced.
_EAGER_COSTS = {"voicing_threshold": 0.25, "silence_threshold": 0.01, "octave_cost": 0.04}
#: A frame's candidates, of which one is "unvoiced", and the correlation that makes one. Weaker ones hardly
#: ever win, and refining them takes most of Praat's time.
_CANDIDATES, _WEAKEST = 6, 0.32
_HELD_SEMITONES, _HUM_DB = 0.05, 20.0
_CLEAR_STRENGTH, _PURE_STRENGTH, _CLEAR_FRAMES = 0.8, 0.95, 3
_TONE_FRAMES, _SMOOTH_SEMITONES = 10, 1.0


@dataclass(frozen=True, eq=False)
class Tracks:
    """One value every 10 ms. ``f0_hz`` is NaN where the sound is unvoiced. A slice of tracks is tracks."""

    times: Floats
    f0_hz: Floats
    intensity_db: Floats

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frames: slice) -> "Tracks":
        return Tracks(self.times[frames], self.f0_hz[frames], self.intensity_db[frames])

    @classmethod
    def joined(cls, parts: Sequence["Tracks"]) -> "Tracks":
        """The frames of consecutive stretches, of which there is at least one."""
        return cls(*np.hstack([(part.times, part.f0_hz, part.intensity_db) for part in parts]))

    def between(self, start: float, end: float) -> "Tracks":
        """The frames from ``start`` up to ``end`` seconds. They keep their times."""
        return self[slice(*np.searchsorted(self.times, [start, end]))]

    def shifted(self, seconds: float) -> "Tracks":
        """The same frames, later by ``seconds``."""
        return replace(self, times=self.times + seconds)

    @property
    def voiced(self) -> Bools:
        """Which frames have a pitch."""
        return np.isfinite(self.f0_hz)

    @property
    def pitches(self) -> Floats:
        """``f0_hz`` as fractional MIDI numbers."""
        return hz_to_midi(self.f0_hz)

    @property
    def held(self) -> bool:
        """Whether the pitch mostly stands still, as an instrument's does and a speaker's does not.

        Frames count by their amplitude, so that hum in the pauses does not make speech an instrument.
        """
        moves, weights = np.abs(np.diff(self.pitches)), 10 ** (self.intensity_db[1:] / 20)
        return bool(weights[moves < _HELD_SEMITONES].sum() > weights[moves >= _HELD_SEMITONES].sum())


@dataclass(frozen=True, eq=False)
class Analysis:
    """One channel's ``signal`` at ``RATE``, its ``tracks``, and two more paths through Praat's candidates.

    ``eager_hz`` takes any trace of a pitch, whose correlation is in ``strengths``. ``pure_hz`` has only
    long, pure tones, but has them at any pitch, however far from the rest of the voice.
    """

    signal: Floats
    tracks: Tracks
    eager_hz: Floats
    strengths: Floats
    pure_hz: Floats

    def with_leaps(self, *, sung: bool) -> Tracks:
        """The tracks with the pure tones. In speech, only those too high to be a strong second harmonic."""
        leaps = self.pure_hz > (0 if sung else _SPEECH_CEILING_HZ)
        return replace(self.tracks, f0_hz=np.where(leaps, self.pure_hz, self.tracks.f0_hz))


def track(samples: ArrayLike, rate: float) -> Tracks:
    """The tracks of one channel as it is. The pitch range is found from the sound, within 60 to 2,300 Hz."""
    return analyse(*narrowband(samples, rate)).tracks


def narrowband(samples: ArrayLike, rate: float) -> tuple[Floats, int]:
    """One channel at ``RATE``, without its offset and level, and its number of frames."""
    signal = np.asarray(samples, dtype=np.float64)
    frames = round(len(signal) / rate / STEP)
    if not frames or not (height := np.ptp(signal)):
        return np.zeros(frames * round(STEP * RATE)), frames
    return soxr.resample((signal - signal.mean()) * (1 / height), rate, RATE), frames


def analyse(signal: Floats, frames: int) -> Analysis:
    """Praat's analysis of what :func:`narrowband` gives."""
    times, unvoiced = (np.arange(frames) + 0.5) * STEP, np.full(frames, np.nan)
    if not signal.any():
        silence = np.zeros(frames)
        return Analysis(signal, Tracks(times, unvoiced, silence), unvoiced, silence, unvoiced)
    intensity = _padded(signal, RATE, frames, 6.4 / 100).to_intensity(100, STEP).values[0]
    # The low quality has the gentler filter. Praat misses a period where a partial is close to half the rate.
    filtered = _without_rumble(soxr.resample(signal, RATE, _PITCH_RATE, "LQ"))
    pitch = _candidates(_padded(filtered, _PITCH_RATE, frames, 3 / FLOOR_HZ))
    pitch.path_finder(ceiling=CEILING_HZ, **_INSTRUMENT_COSTS)
    f0_hz, strengths = _path(pitch)
    tracks, pure_hz, eager_hz = Tracks(times, f0_hz, intensity), _pure_tones(f0_hz, strengths), unvoiced
    if tracks.voiced.any():
        # One analysis gives the candidates of the whole range. Only the path through them is chosen again.
        held = tracks.held
        low, high = _instrument_range(tracks) if held else _voice_range(tracks, strengths)
        pitch.formula(f"if self < {min(low, _SPEECH_FLOOR_HZ)} then 0 else self fi")
        ceiling = np.clip(high, _SPEECH_CEILING_HZ, CEILING_HZ)
        pitch.path_finder(ceiling=ceiling, **(_INSTRUMENT_COSTS if held else _VOICE_COSTS))
        tracks = replace(tracks, f0_hz=_path(pitch)[0])
        pitch.path_finder(ceiling=ceiling, **_EAGER_COSTS)
        eager_hz, strengths = _path(pitch)
    eager_hz = np.where(np.isfinite(pure_hz), pure_hz, eager_hz)
    return Analysis(signal, levelled(tracks), eager_hz, strengths, pure_hz)


def levelled(tracks: Tracks) -> Tracks:
    """With the mean intensity of the voiced frames at ``LEVEL_DB``, and none below 0."""
    reference = tracks.intensity_db[tracks.voiced] if tracks.voiced.any() else tracks.intensity_db
    level = 10 * np.log10(np.mean(10 ** (reference / 10)))
    return replace(tracks, intensity_db=np.maximum(tracks.intensity_db - level + LEVEL_DB, 0))


def _pure_tones(f0_hz: Floats, strengths: Floats) -> Floats:
    """``f0_hz`` where it runs smoothly for long and correlates well, and otherwise NaN."""
    smooth = runs(np.abs(np.diff(hz_to_midi(f0_hz))) < _SMOOTH_SEMITONES)
    pure_hz = np.full(len(f0_hz), np.nan)
    for start, last in smooth[smooth[:, 1] - smooth[:, 0] >= _TONE_FRAMES].tolist():
        if 2 * np.count_nonzero(strengths[start:last] >= _PURE_STRENGTH) > last - start:
            pure_hz[start : last + 1] = f0_hz[start : last + 1]
    return pure_hz


def _candidates(sound: parselmouth.Sound) -> parselmouth.Pitch:
    """Praat seeks them at every frequency. The ceiling here only keeps it from allowing more of them."""
    return sound.to_pitch_ac(
        STEP,
        FLOOR_HZ,
        _CANDIDATES,
        voicing_threshold=2 * _WEAKEST,
        octave_cost=_INSTRUMENT_COSTS["octave_cost"],
        pitch_ceiling=_CANDIDATES * FLOOR_HZ,
    )


def _padded(signal: Floats, rate: int, frames: int, window: float) -> parselmouth.Sound:
    """Add just so much silence that Praat, which centres its frames, puts them on our grid."""
    margin, size = round((window - STEP / 2) / 2 * rate), frames * round(STEP * rate)
    return parselmouth.Sound(np.pad(signal, (margin, margin + size - len(signal))), rate)


def _without_rumble(signal: Floats) -> Floats:
    """Less its slow drift, on which any hiss would correlate with itself and pass for a high pitch."""
    width = round(_PITCH_RATE / FLOOR_HZ)
    drift = np.pad(signal, width, mode="edge")
    for _ in range(2):
        sums = np.cumsum(drift, out=drift)
        drift = sums[width:] - sums[:-width]
    drift *= -1 / width**2
    return np.add(drift, signal, out=drift)


def _voice_range(first: Tracks, strengths: Floats) -> tuple[float, float]:
    """The range that a voice may need, in Hz, around the median of its clear frames, weighted by amplitude.

    The formant of a rough vowel, or a whistling s, can pass for a high pitch. A sung one is purer.
    """
    clear = strengths >= np.where(first.f0_hz > _SPEECH_CEILING_HZ, _PURE_STRENGTH, _CLEAR_STRENGTH)
    if clear.sum() < _CLEAR_FRAMES:
        return _SPEECH_FLOOR_HZ, _SPEECH_CEILING_HZ
    weights = 10 ** (first.intensity_db[clear] / 20)
    middle = float(np.quantile(first.f0_hz[clear], 0.5, weights=weights, method="inverted_cdf"))
    return 0.75 * middle, 2.2 * middle


def _instrument_range(first: Tracks) -> tuple[float, float]:
    """Just beyond the pitches that are held, in Hz. Hiss is not held, and hum is not loud."""
    still = np.abs(np.diff(first.pitches, append=np.nan)) < 2 * _HELD_SEMITONES
    still &= np.roll(still, 1) & np.roll(still, -1)
    loud = still & (first.intensity_db > first.intensity_db.max() - _HUM_DB)
    return 0.8 * first.f0_hz[loud].min(initial=np.inf), 1.25 * first.f0_hz[still].max(initial=0)


def _path(pitch: parselmouth.Pitch) -> tuple[Floats, Floats]:
    """The chosen frequencies and their correlations. A sound that is nowhere clearly periodic has none."""
    chosen = pitch.selected_array
    voiced = (chosen["frequency"] > 0) & (chosen["frequency"] < pitch.ceiling)
    strengths = np.where(voiced, chosen["strength"], 0)
    periodic = np.count_nonzero(strengths >= _CLEAR_STRENGTH) >= _CLEAR_FRAMES
    return np.where(voiced & periodic, chosen["frequency"], np.nan), strengths
