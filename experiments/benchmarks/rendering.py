"""Rendering, dichotic pairs, reading recordings, and ``synth doctor``."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pretty_midi
import soundfile

from experiments.benchmarks.harness import Case, command
from synth.audio.dichotic import dichotic_pair
from synth.audio.instruments import SHIPPED_FONT
from synth.audio.render import render_melody
from synth.audio.sound import read_blocks, sound_bytes
from synth.installation import doctor
from synth.melody.melody import Melody
from synth.melody.midi import midi_bytes
from synth.stimuli.render import render


def _pair(left: Melody, right: Melody) -> bytes:
    return sound_bytes(
        dichotic_pair(left, right, ("violin", "clarinet"), onset_s=left.onsets[len(left) // 2])
    )


def _melody_cases(work: Path, notes: int) -> Iterator[Case]:
    melody, other = map(Melody.isochronous, np.random.default_rng(notes).integers(55, 90, (2, notes)))
    score, out = work / f"render-{notes}.mid", work / "render.wav"
    score.write_bytes(midi_bytes(melody))
    midi = pretty_midi.PrettyMIDI(io.BytesIO(score.read_bytes()))
    yield Case(
        f"render_melody(), {notes} notes from a loaded bank",
        partial(render_melody, melody),
        peer=partial(midi.fluidsynth, 44100, str(SHIPPED_FONT)),
        peer_name="pretty_midi's fluidsynth()",
        min_speedup=10,
        repeats=5,
    )
    yield Case(f"dichotic_pair and WAV, {notes} notes", partial(_pair, melody, other))
    yield Case(f"render(), {notes} notes", partial(render, score, out, force=True))
    yield Case(f"synth render, {notes} notes", command("render", score, "--out", out, "--force"))
    flute = command("render", score, "--instrument", "flute", "--out", out, "--force")
    yield Case(f"synth render through FluidSynth, {notes} notes", flute, repeats=1)


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    for notes in (57, 570):
        yield from _melody_cases(work, notes)
    recording = work / "ten-minutes.flac"
    soundfile.write(recording, np.random.default_rng(0).normal(0, 0.05, 600 * 16000), 16000)
    yield Case(
        "read_blocks(), ten minutes of FLAC",
        lambda: sum(block.duration for _, block in read_blocks(recording)),
        count=600,
        unit="s of sound",
    )
    yield Case("doctor()", doctor)
    yield Case("synth doctor", command("doctor"))
