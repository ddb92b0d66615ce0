"""The sounds that a browser gets. All are plain 16-bit WAV, written afresh, whatever the file on disk holds.

A tag, or the size of a compressed file, could otherwise tell one condition or ear from another.
"""

import io

import numpy as np
import soundfile

from synth.audio.sound import Sound, read_frames, sound_bytes
from synth.errors import SynthError
from synth.seeds import stream
from synth.study.checks import Attempt, huggins_sound, right_answers, side_sound, volume_sound
from synth.study.definition import Study, fingerprint
from synth.study.plans import Trial
from synth.study.responses import Refused

_LEVEL_SAMPLE = 10


def _wav(sound: Sound) -> bytes:
    # Decoded MP3 and floating-point files can pass full scale.
    peak = np.abs(sound.samples).max()
    return sound_bytes(Sound(sound.samples / peak, sound.rate) if peak > 1 else sound)


class Sounds:
    """The sounds of ``study``, whose files must keep their ``fingerprints``."""

    def __init__(self, study: Study, fingerprints: dict[str, str]) -> None:
        self.study, self.fingerprints = study, fingerprints
        self.level = self._level()
        self._volume = _wav(volume_sound(self.level))
        self._sides = [_wav(side_sound(side, self.level)) for side in (0, 1)]

    def close(self) -> None:
        """End whatever makes the sounds."""

    def _level(self) -> float:
        """The stimuli's typical RMS, so that a volume that suits the checks suits the trials."""
        rows = self.study.stimuli[:: max(len(self.study.stimuli) // _LEVEL_SAMPLE, 1)]
        return float(np.median([read_frames(self.study.path_of(row["file"])).samples.std() for row in rows]))

    def of_trial(self, trial: Trial, part: int) -> bytes:
        """A trial's sound. Its parts count from 0, and a file is one part."""
        if part:
            raise Refused("there is no such sound")
        path = self.study.path_of(trial["file"])
        if fingerprint(path) != self.fingerprints[trial["file"]]:
            raise SynthError(f"{path}: has changed during the study and is not played; put the old file back")
        channels = slice(None, None, -1 if trial.get("channels_swapped") else 1)
        if soundfile.info(path).subtype != "PCM_16":
            sound = read_frames(path)
            return _wav(Sound(sound.samples[:, channels], sound.rate))
        # The same bytes as above, without the trip through floating point.
        (samples, rate), wav = soundfile.read(path, dtype="int16", always_2d=True), io.BytesIO()
        soundfile.write(wav, samples[:, channels], rate, format="WAV")
        return wav.getvalue()

    def of_check(self, listener: int, attempt: Attempt, item: int) -> bytes:
        """The sound of one item of a check, from 0."""
        if attempt.name == "volume":
            return self._volume
        seed = self.study.settings.seed
        key = right_answers(seed, listener, attempt)
        if item not in range(len(key)):
            raise Refused("there is no such sound")
        if attempt.name == "sides":
            return self._sides[key[item]]
        # Noise sounds louder than music of the same RMS.
        rng = stream(seed, "noise", listener, attempt.number, item)
        return _wav(huggins_sound(key[item], self.level / 2, rng))
