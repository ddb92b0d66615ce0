"""The sounds that a browser gets: 16-bit FLAC, written afresh, so that no tag of the file on disk is sent.

The size of a compressed sound depends on what is in it. So sounds that a listener must not be able to tell
apart unheard, such as a melody's conditions and ears, are padded to one size.
"""

import io
from functools import cache

import numpy as np
import soundfile

from synth.audio.sound import Sound, read_frames, sound_bytes
from synth.errors import SynthError
from synth.seeds import stream
from synth.study.checks import Attempt, huggins_sound, right_answers, side_sound, volume_sound
from synth.study.definition import Study, fingerprint
from synth.study.manifest import melody_of
from synth.study.plans import Trial
from synth.study.responses import Refused

_LEVEL_SAMPLE = 10
_FLAC_HEADER_BYTES = 42
_PADDING_BLOCK = b"\x01"
_MAX_BLOCK_BYTES = 2**24 - 1


def _encoded(sound: Sound) -> bytes:
    # Decoded MP3 and floating-point files can pass full scale.
    peak = np.abs(sound.samples).max()
    return sound_bytes(Sound(sound.samples / peak, sound.rate) if peak > 1 else sound, _suffix(sound.rate))


def _suffix(rate: int) -> str:
    """A FLAC frame gives its rate in 16 bits, as hertz or tens of hertz. Any other rate needs WAV."""
    return ".flac" if rate < 2**16 or rate % 10 == 0 else ".wav"


def media_type(sound: bytes) -> str:
    return "audio/flac" if sound.startswith(b"fLaC") else "audio/wav"


def padded(sound: bytes, size: int) -> bytes:
    """A FLAC file of at most ``size`` bytes, with padding blocks that give all such files one length."""
    if media_type(sound) != "audio/flac":
        return sound
    spare, blocks = max(size - len(sound), 0), []
    for start in range(0, size, _MAX_BLOCK_BYTES):
        length = min(max(spare - start, 0), _MAX_BLOCK_BYTES)
        blocks += [_PADDING_BLOCK, length.to_bytes(3, "big"), bytes(length)]
    return b"".join([sound[:_FLAC_HEADER_BYTES], *blocks, sound[_FLAC_HEADER_BYTES:]])


class Sounds:
    """The sounds of ``study``, whose files must keep their ``fingerprints``."""

    def __init__(self, study: Study, fingerprints: dict[str, str]) -> None:
        self.study, self.fingerprints = study, fingerprints
        self.level = self._level()
        self._volume = _encoded(volume_sound(self.level))
        sides = [_encoded(side_sound(side, self.level)) for side in (0, 1)]
        self._sides = [padded(side, max(map(len, sides))) for side in sides]
        self._melodies = {row["file"]: melody_of(row) for row in study.stimuli}
        self._size = cache(self._largest)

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
        sound = self._of_file(trial["file"], swapped=bool(trial.get("channels_swapped")))
        swaps = (False, True) if "channels_swapped" in trial else (False,)
        return padded(sound, self._size(self._melodies[trial["file"]], swaps))

    def _largest(self, melody: str, swaps: tuple[bool, ...]) -> int:
        """The size of the largest form in which ``melody`` can be sent."""
        files = [file for file, own in self._melodies.items() if own == melody]
        return max(len(self._of_file(file, swapped=swapped)) for file in files for swapped in swaps)

    def _of_file(self, file: str, *, swapped: bool) -> bytes:
        path = self.study.path_of(file)
        if fingerprint(path) != self.fingerprints[file]:
            raise SynthError(f"{path}: has changed during the study and is not played; put the old file back")
        channels = slice(None, None, -1 if swapped else 1)
        if soundfile.info(path).subtype != "PCM_16":
            sound = read_frames(path)
            return _encoded(Sound(sound.samples[:, channels], sound.rate))
        # The same bytes as above, without the trip through floating point.
        (samples, rate), encoded = soundfile.read(path, dtype="int16", always_2d=True), io.BytesIO()
        soundfile.write(encoded, samples[:, channels], rate, format=_suffix(rate)[1:])
        return encoded.getvalue()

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
        # Each item is fresh noise, whose size varies by chance and not with the place of the tone.
        return _encoded(huggins_sound(key[item], self.level / 2, rng))
