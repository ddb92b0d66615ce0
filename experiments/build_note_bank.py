"""Build a shipped note bank. Needs FluidSynth.

python -m experiments.build_note_bank          violin and clarinet, from the shipped font
python -m experiments.build_note_bank FONT     piano, from MuseScore_General_Full.sf3 (version 0.2.1)
"""

import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import correlate

from experiments.measure_notes import measure, partial_cents
from synth.arrays import Floats
from synth.audio import bank, fluid
from synth.audio.calibrate import from_attack, make_take
from synth.audio.instruments import PIANO_BANK, voice_of
from synth.audio.sound import Sound, sound_bytes
from synth.files import atomic
from synth.melody.melody import Melody

CROSSFADE = round(0.05 * fluid.NOTE_RATE)
SHORTEST_LOOP, LONGEST_LOOP = round(0.2 * fluid.NOTE_RATE), round(0.55 * fluid.NOTE_RATE)

#: The longest note that can be rendered, a semitone above its take, and the second in which the take fades.
PIANO_S = 33
PIANO_RMS, TUNED_OVER_S = 0.05, 0.3


def close_loop(take: Floats) -> tuple[Floats, int]:
    """Fade the end of ``take`` into the earlier stretch most like it. Also gives the loop's length."""
    end, earlier = take[-CROSSFADE:], take[-CROSSFADE - LONGEST_LOOP : -SHORTEST_LOOP]
    energy = correlate(earlier**2, np.ones(CROSSFADE), "valid")
    best = int(np.argmax(2 * correlate(earlier, end, "valid") - energy))
    fade = np.linspace(0, 1, CROSSFADE)
    joined = (1 - fade) * end + fade * earlier[best : best + CROSSFADE]
    return np.concatenate([take[:-CROSSFADE], joined]), LONGEST_LOOP - best


def piano_take(font: Path, key: int) -> Floats:
    """One key until it is silent. One change of speed tunes it, so its beats and decay are kept.

    A stiff string's upper partials are sharp, so its period and its lowest partials disagree. It is tuned
    midway between them.
    """
    rate = fluid.NOTE_RATE
    take = from_attack(fluid.play(font, bank.PIANO, key, PIANO_S))
    opening = take[: round(TUNED_OVER_S * rate)]
    by_period = measure(Melody([0], [TUNED_OVER_S], [key]), Sound(opening, rate)).cents[0]
    by_period -= 1200 * round(by_period / 1200)  # Praat may be an octave out.
    cents = (by_period + partial_cents(opening, rate, key)) / 2
    take = soxr.resample(take, rate * 2 ** (-cents / 1200), rate, "VHQ") * PIANO_RMS / opening.std()
    take[-rate:] *= np.linspace(1, 0, rate)
    return take[: np.flatnonzero(np.abs(take) > 2**-16)[-1] + 1]


def write_bank(path: Path, takes: dict[str, Floats], loops: dict[str, int]) -> None:
    with atomic(path, force=True) as file, zipfile.ZipFile(file, "w") as archive:
        for name, take in takes.items():
            archive.writestr(zipfile.ZipInfo(name), sound_bytes(Sound(take, fluid.NOTE_RATE), ".flac"))
        index = {"version": bank.VERSION, "fluidsynth": fluid.version(), "loops": loops}
        archive.writestr(zipfile.ZipInfo("index.json"), json.dumps(index))
    print(f"{path}: {len(takes)} notes, {path.stat().st_size / 1e6:.1f} MB")


def build_sustained() -> None:
    takes, loops = {}, {}
    for voice in map(voice_of, ("violin", "clarinet")):
        for key in bank.KEYS:
            name = bank.member_name(voice.program, key)
            takes[name], loops[name] = close_loop(make_take(voice, key, bank.TAKE_S))
    write_bank(bank.BANK_FILE, takes, loops)


def build_piano(font: Path) -> None:
    write_bank(
        PIANO_BANK, {bank.member_name(bank.PIANO, key): piano_take(font, key) for key in bank.PIANO_KEYS}, {}
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        build_piano(Path(sys.argv[1]))
    else:
        build_sustained()
