"""Train the tonal model: python -m experiments.tonal.train CORPUS.pkl synth/tonal/weights.npz

It prints the bits a note on the validation tunes, by which every setting was chosen. It needs PyTorch.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from experiments.tonal.corpus import Tune, load_corpus
from experiments.tonal.examples import LONGEST, Notes, as_written, examples, style
from experiments.tonal.network import Network
from synth.tonal.cues import HISTORY, Cues, Line, cues_of
from synth.tonal.scales import LEAPS, UNKNOWN, leap_class, ratio_class

BATCH_NOTES, AVERAGE_EVERY = 1536, 8
#: The weight of timing in the loss, beside 1 for pitch.
TIMING = 0.3

Batch = tuple[Cues, torch.Tensor, torch.Tensor]


def shape_for(notes: Notes) -> tuple[int, int]:
    """The size of the batch that takes it. Each new shape costs PyTorch time, so there are few."""
    length = 8 * -(-(len(notes.steps) - 1) // 8)
    return BATCH_NOTES // length, length + 1


def batch_of(melodies: list[Notes]) -> Batch:
    """The cues at each note but the last, and the classes of the leap and ratio that follow it."""
    rows, length = shape_for(melodies[0])
    padded = np.full((3, rows, HISTORY + length), np.nan, np.float32)
    for row, (steps, gaps, lengths) in enumerate(melodies):
        padded[:, row, HISTORY : HISTORY + len(steps)] = steps - steps[0], np.log2(gaps), np.log2(lengths)
    padded[1, :, HISTORY] = np.nan
    leaps = leap_class(np.diff(padded[0, :, HISTORY:]))
    ratios = ratio_class(np.diff(padded[1, :, HISTORY:]))
    # Rows are padded with even notes, which are no targets.
    padded[0, :, HISTORY] = 0
    padded[:, :, HISTORY + 1 :] = np.nan_to_num(padded[:, :, HISTORY + 1 :])
    return cues_of(Line(*padded[..., :-1]), 0), torch.from_numpy(leaps), torch.from_numpy(ratios)


def by_length(melodies: list[Notes]) -> list[list[Notes]]:
    """Batches of melodies of about one length."""
    shapes: dict[tuple[int, int], list[Notes]] = {}
    for notes in melodies:
        shapes.setdefault(shape_for(notes), []).append(notes)
    return [
        alike[start : start + rows]
        for (rows, _), alike in shapes.items()
        for start in range(0, len(alike), rows)
    ]


def batches(tunes: list[Tune], random: np.random.Generator) -> Iterator[Batch]:
    """Training batches without end."""
    while True:
        groups = by_length(examples(tunes, 10_000, random))
        for index in random.permutation(len(groups)):
            yield batch_of(groups[index])


def losses(network: torch.nn.Module, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """The summed surprisal, in nats, of pitch and of timing."""
    cues, leaps, ratios = batch
    with torch.autocast("cpu", torch.bfloat16):
        leap_logits, ratio_logits = network(cues)
    pitch = cross_entropy(
        leap_logits.flatten(0, 1), leaps.flatten(), ignore_index=len(LEAPS), reduction="sum"
    )
    timing = cross_entropy(
        ratio_logits.flatten(0, 1), ratios.flatten(), ignore_index=UNKNOWN, reduction="sum"
    )
    return pitch, timing


def validate(network: torch.nn.Module, tunes: list[Tune]) -> str:
    """Bits a note, of pitch and of timing, in each style."""
    network.eval()
    reports = []
    for name in sorted({style(tune) for tune in tunes}):
        melodies = [as_written(tune.melody[:LONGEST]) for tune in tunes if style(tune) == name]
        with torch.no_grad():
            nats = np.sum([losses(network, batch_of(group)) for group in by_length(melodies)], axis=0)
        pitch, timing = nats / np.log(2) / sum(len(notes.steps) - 1 for notes in melodies)
        reports.append(f"{name} {pitch:.3f}/{timing:.3f}")
    return "  ".join(reports)


def save(network: Network, path: Path) -> None:
    """Write the weights as half-precision arrays, with each matrix as input × output, and no rise."""
    arrays = {
        name: np.ascontiguousarray(value.numpy().T, np.float16)
        for name, value in network.state_dict().items()
    }
    np.savez(path, **arrays, rise=np.array([0, 1], np.float16))


def optimisers(network: Network, rate: float, decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the inner matrices, and Adam for the look-up tables, the outputs and the biases."""
    outer = ("symbols", "held", "pitch_out", "time_out")
    named = dict(network.named_parameters())
    inner = [name for name, value in named.items() if value.ndim == 2 and not name.startswith(outer)]
    matrices = [named.pop(name) for name in inner]
    return [
        torch.optim.Muon(matrices, rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw", ns_steps=4),
        torch.optim.AdamW(named.values(), rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def train(settings: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(settings.seed)
    tunes = load_corpus(settings.corpus)
    training = [tune for tune in tunes if tune.split == "train"]
    validation = [tune for tune in tunes if tune.split == "validation"]
    network = Network(settings.units, settings.layers, settings.hidden, settings.dropout)
    # The weights that are saved are a running mean over about the last eighth of the steps.
    average = AveragedModel(
        network, multi_avg_fn=get_ema_multi_avg_fn(1 - 8 * AVERAGE_EVERY / settings.steps)
    )
    steppers = optimisers(network, settings.rate, settings.decay)
    stream = batches(training, np.random.default_rng(settings.seed))
    for step in range(1, settings.steps + 1):
        pitch, timing = losses(network, next(stream))
        network.zero_grad()
        ((pitch + TIMING * timing) / BATCH_NOTES).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for stepper in steppers:
            warming, cooling = step / 50, 1.4 * (1 - step / settings.steps) + 0.02
            stepper.param_groups[0]["lr"] = settings.rate * min(warming, 1, cooling)
            stepper.step()
        if step % AVERAGE_EVERY == 0:
            average.update_parameters(network)
        if step % settings.report == 0 or step == settings.steps:
            print(f"{step} steps, {time.process_time():.0f} s: {validate(average, validation)}", flush=True)
            save(average.module, settings.out)


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("corpus", type=Path)
    options.add_argument("out", type=Path)
    defaults = {"steps": 8000, "units": 96, "layers": 3, "hidden": 128, "dropout": 0.12}
    for name, default in (defaults | {"rate": 0.004, "decay": 0.05, "seed": 0, "report": 2000}).items():
        options.add_argument(f"--{name}", type=type(default), default=default)
    return options


if __name__ == "__main__":
    train(parser().parse_args())
