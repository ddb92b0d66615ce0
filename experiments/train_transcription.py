"""Train the networks in synth/transcription/shipped. Needs PyTorch.

    python experiments/train_transcription.py DATA WORK notes|room

DATA holds ssvd/, librispeech/ and ravdess/. WORK keeps the examples between runs, and gets a note network for
each fold of ssvd/, trained without that fold, which transcription_rooms.py tests.
"""

import argparse
import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import transcription_material as material
from degradations import hum, mixed, noise, reverberation
from scipy.signal import lfilter
from torch.nn import functional
from transcription_material import FOLDS, RATE, Clip

from synth.arrays import Floats
from synth.pitches import hz_to_midi
from synth.transcription.hum import without_hum
from synth.transcription.network import DILATIONS, LEVEL_UNIT, MARGIN, OUTPUTS, cues
from synth.transcription.notes import notes_from
from synth.transcription.tracks import Analysis, analyse, narrowband

SHIPPED = Path(__file__).parents[1] / "synth" / "transcription" / "shipped"
WIDTH, STEPS = {"notes": 40, "room": 64}, {"notes": 2000, "room": 6000}
BATCH, CROP = 16, 320
CORRECTIONS = ("level", "bend")
LOSS_WEIGHTS = {"onset": 5, "level": 2, "bend": 1, "voiced": 2, "trusted": 1, "syllable": 4, "inside": 1}

#: The fold, or -1; cues; and targets, which are NaN where there is nothing to learn.
Example = tuple[int, np.ndarray, np.ndarray]


def analysed(samples: Floats) -> Analysis:
    signal, frames = narrowband(samples, RATE)
    return analyse(without_hum(signal), frames)


def in_a_room(samples: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
    """With reverberation, noise or both, and the reverberation time."""
    kind, seconds = rng.random(), 0.0
    if kind < 0.7:
        seconds = rng.uniform(0.3, 0.85) if rng.random() < 0.72 else rng.uniform(1.3, 2.5)
        direct_db = rng.uniform(-14, 6 if seconds < 1 else 0)
        samples = reverberation(samples, RATE, rng, seconds=seconds, direct_db=direct_db)
    if kind > 0.55:
        samples = noise(samples, RATE, rng, down_db=rng.uniform(4, 18), slope=rng.uniform(-0.3, 1.5))
    if rng.random() < 0.1:
        samples = hum(samples, RATE, rng, hz=rng.choice([50, 60]), down_db=rng.uniform(15, 30))
    return samples, seconds


def recorded(clip: Clip, rng: np.random.Generator) -> Clip:
    """Through another microphone, and sometimes with faint noise."""
    samples = lfilter([1, rng.uniform(-0.8, 0.6)], [1], clip.samples)
    if rng.random() < 0.3:
        samples = noise(samples, RATE, rng, down_db=rng.uniform(32, 50), slope=rng.uniform(0, 2))
    return replace(clip, samples=samples)


def bumps(times: Floats, onsets: Floats) -> Floats:
    """1 at each onset, falling away within some 30 ms."""
    return np.exp(-0.5 * (np.abs(times[:, None] - onsets).min(axis=1, initial=9) / 0.018) ** 2)


def example(name: str, analysis: Analysis, targets: dict, fold: int = -1) -> Iterator[Example]:
    if np.isfinite(analysis.eager_hz).any():
        columns = [np.broadcast_to(targets.get(key, np.nan), len(analysis.tracks)) for key in OUTPUTS[name]]
        yield fold, cues(analysis).astype(np.float16), np.column_stack(columns).astype(np.float16)


def note_examples(data: Path, rng: np.random.Generator) -> Iterator[Example]:
    clips = []
    for index, clip in enumerate(material.sight_singing(data)):
        changed = [clip.faster(rng.uniform(*speeds)) for speeds in ((0.8, 1.1), (1.1, 1.6), (0.9, 1.3))]
        versions = [(clip, 0), (changed[0], 1), (changed[1], 0.3), (changed[2].with_vibrato(rng), 0.4)]
        clips += [(index % FOLDS, *version) for version in versions]
    clips += [(-1, material.simulated_song(rng), 0.35) for _ in range(330)]
    clips += [(-1, material.rendering(rng), 0.6) for _ in range(130)]
    for fold, clip, chance in clips:
        samples = recorded(clip, rng).samples
        analysis = analysed(in_a_room(samples, rng)[0] if rng.random() < chance else samples)
        times, (onsets, offsets, _) = analysis.tracks.times, clip.notes.T
        inside = ((times[:, None] >= onsets) & (times[:, None] < offsets)).any(axis=1)
        yield from example("notes", analysis, {"onset": bumps(times, onsets), "inside": inside}, fold)


def restoration_targets(clean: Analysis, heard: Analysis, style: str) -> dict[str, Floats]:
    """What would turn the tracks of the degraded sound into those of the clean one."""
    wanted = clean.with_leaps(sung=style != "speech")
    bend = wanted.pitches - hz_to_midi(heard.eager_hz)
    targets = {
        "level": (np.maximum(wanted.intensity_db, 35) - np.maximum(heard.tracks.intensity_db, 35))
        / LEVEL_UNIT,
        "bend": np.where(np.abs(bend) < 2.5, bend, np.nan),
        "voiced": wanted.voiced,
        "trusted": np.where(np.isfinite(bend), np.abs(bend) < 2.5, np.nan),
    }
    if style == "speech":
        targets["syllable"] = bumps(wanted.times, notes_from(wanted).onsets)
    return targets


def room_examples(data: Path, rng: np.random.Generator) -> Iterator[Example]:
    def excerpt(clip: Clip) -> Clip:
        start = rng.integers(RATE, len(clip.samples) - 7 * RATE)
        return replace(clip, samples=clip.samples[start : start + 6 * RATE])

    voices = material.read_speech(data, test=False) + material.acted(data, test=False)
    singers = material.sight_singing(data)[::2]
    for speeds in (1, 1), (0.8, 1), (1, 1.2), (0.85, 1.15):
        sung = [excerpt(clip) for clip in singers * 2]
        sung = [clip.with_vibrato(rng) if rng.random() < 0.25 else clip for clip in sung]
        clips = [clip.faster(rng.uniform(*speeds)) for clip in voices + sung]
        clips += [material.simulated_song(rng) for _ in range(30)]
        clips += [material.rendering(rng) for _ in range(60)]
        for clip in clips:
            samples = recorded(clip, rng).samples
            clean = analysed(samples)
            facts = {style: clip.style == style for style in ("speech", "singing", "instrument")}
            facts |= {"degraded": 0, "reverberant": 0, "talkers": 0, "chords": 0}
            for degraded in [False] + [True] * (2 if clip.style == "speech" else 1):
                changed, seconds = in_a_room(samples, rng) if degraded else (samples, 0)
                heard = analysed(changed) if degraded else clean
                loud = np.where(clean.tracks.voiced | heard.tracks.voiced, 1, np.nan)
                labels = facts | {"degraded": degraded, "reverberant": seconds > 1}
                targets = {key: loud * value for key, value in labels.items()}
                yield from example("room", heard, targets | restoration_targets(clean, heard, clip.style))
        yield from mixtures(clips, rng)


def mixtures(clips: list[Clip], rng: np.random.Generator) -> Iterator[Example]:
    """Two talkers at once, two or three singers, and chords."""
    talkers = [clip for clip in clips if clip.style == "speech"]
    singers = [clip for clip in clips if clip.style == "singing"]
    for kind, pool, count in ("talkers", talkers, 110), ("chords", singers, 35), ("chords", [], 60):
        for _ in range(count):
            if pool:
                chosen = rng.choice(len(pool), 2 if kind == "talkers" else rng.integers(2, 5), replace=False)
                samples, *others = (pool[index].samples for index in chosen)
                for other in others:
                    samples = mixed(samples, other, rng.uniform(-3, 9))
            else:
                samples = material.chords(rng).samples
            heard = analysed(in_a_room(samples, rng)[0] if rng.random() < 0.25 else samples)
            loud = np.where(heard.tracks.intensity_db > 60, 1, np.nan)
            labels = {"talkers": kind == "talkers", "chords": kind == "chords", "speech": kind == "talkers"}
            yield from example("room", heard, {key: loud * value for key, value in labels.items()})


class Network(torch.nn.Module):
    """The layers of ``synth.transcription.network.run``."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.input, self.output = torch.nn.Linear(inputs, width), torch.nn.Linear(width, outputs)
        self.layers = torch.nn.ModuleList(torch.nn.Linear(3 * width, width) for _ in DILATIONS)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = self.input(inputs)
        for step, layer in zip(DILATIONS, self.layers, strict=True):
            padded = functional.pad(hidden, (0, 0, step, step))
            hidden = (
                hidden + layer(torch.cat([padded[:, : -2 * step], hidden, padded[:, 2 * step :]], 2)).relu()
            )
        return self.output(hidden)

    def save(self, path: Path) -> None:
        width = self.input.out_features
        arrays = {
            "input": self.input.weight.T,
            "input_bias": self.input.bias,
            "layers": torch.stack([layer.weight.T.reshape(3, width, width) for layer in self.layers]),
            "biases": torch.stack([layer.bias for layer in self.layers]),
            "output": self.output.weight.T,
            "output_bias": self.output.bias,
        }
        np.savez(path, **{key: value.detach().contiguous().half().numpy() for key, value in arrays.items()})


def train(name: str, examples: list[Example]) -> Network:
    """On random excerpts of all the examples, laid end to end with silence between them."""
    torch.manual_seed(0)
    gap = ((MARGIN, MARGIN), (0, 0))
    inputs = torch.from_numpy(np.vstack([np.pad(each[1], gap) for each in examples]))
    targets = torch.from_numpy(np.vstack([np.pad(each[2], gap, constant_values=np.nan) for each in examples]))
    network = Network(inputs.shape[1], WIDTH[name], targets.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=STEPS[name], pct_start=0.1)
    weights = torch.tensor([LOSS_WEIGHTS.get(key, 0.4) for key in OUTPUTS[name]])
    corrections = torch.tensor([key in CORRECTIONS for key in OUTPUTS[name]])
    for step in range(STEPS[name]):
        frames = torch.randint(len(inputs) - CROP, (BATCH, 1)) + torch.arange(CROP)
        with torch.autocast("cpu", torch.bfloat16):
            found = network(inputs[frames].bfloat16()).float()
        known, wanted = targets[frames].isfinite(), targets[frames].float().nan_to_num()
        errors = torch.where(
            corrections,
            functional.smooth_l1_loss(found, wanted, reduction="none", beta=0.1),
            functional.binary_cross_entropy_with_logits(found, wanted, reduction="none"),
        )
        losses = (errors * known).mean(dim=(0, 1))
        optimiser.zero_grad()
        (losses @ weights.float()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(step, losses.detach().numpy().round(3), flush=True)
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("name", choices=OUTPUTS)
    arguments = parser.parse_args()
    name, kept = arguments.name, arguments.work / f"{arguments.name}.pickle"
    if not kept.exists():
        make = note_examples if name == "notes" else room_examples
        kept.write_bytes(pickle.dumps(list(make(arguments.data, np.random.default_rng(0)))))
    examples = pickle.loads(kept.read_bytes())
    for fold in range(FOLDS if name == "notes" else 0):
        train(name, [each for each in examples if each[0] != fold]).save(arguments.work / f"notes{fold}.npz")
    train(name, examples).save(SHIPPED / f"{name}.npz")
