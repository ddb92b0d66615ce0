"""The network of synth/tonal/network.py in PyTorch, to train it. A test holds the two equal."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from synth.tonal.cues import HELD, LIKENESS_SCALE, OCTAVES, PROFILE, SYMBOLS, Cues
from synth.tonal.network import FLOOR, HEADS, KEY, TERMS
from synth.tonal.scales import LEAPS, RATIOS


class Recurrence(torch.autograd.Function):
    """memory[t] = keep[t] * memory[t - 1] + new[t], from zero. Arrays are melody × note × unit."""

    @staticmethod
    def forward(context: torch.autograd.Function, keep: Tensor, new: Tensor) -> Tensor:
        memory = new.clone()
        keeps, memories = keep.unbind(1), memory.unbind(1)
        for note in range(1, len(keeps)):
            memories[note].addcmul_(keeps[note], memories[note - 1])
        context.save_for_backward(keep, memory)
        return memory

    @staticmethod
    def backward(context: torch.autograd.Function, gradient: Tensor) -> tuple[Tensor, Tensor]:
        keep, memory = context.saved_tensors
        gradient = gradient.clone()
        keeps, gradients = keep.unbind(1), gradient.unbind(1)
        for note in range(len(keeps) - 1, 0, -1):
            gradients[note - 1].addcmul_(keeps[note], gradients[note])
        return gradient * functional.pad(memory[:, :-1], (0, 0, 1, 0)), gradient


def normalised(values: Tensor) -> Tensor:
    return functional.layer_norm(values, values.shape[-1:])


def one_hot(symbols: np.ndarray, sizes: tuple[int, ...]) -> Tensor:
    places = torch.from_numpy(symbols + np.cumsum([0, *sizes[:-1]]))
    return torch.zeros(*symbols.shape[:-1], sum(sizes), dtype=torch.bfloat16).scatter_(-1, places, 1)


def tally(classes: np.ndarray, weights: Tensor, count: int) -> Tensor:
    sums = weights.new_zeros(*weights.shape[:-1], count + 1)
    return sums.scatter_add(-1, torch.from_numpy(np.array(classes)), weights)[..., :count]


def banded(queries: Tensor, keys: Tensor, width: int) -> Tensor:
    """Each query against the ``width`` keys up to its own: melody × note × head × earlier note."""
    melodies, notes, heads, _ = queries.shape
    keys = functional.pad(keys, (0, 0, width - 1, 0))
    every = (queries.flatten(1, 2) @ keys.transpose(1, 2)).view(melodies, notes, heads, -1)
    strides = every.stride()
    return every.as_strided((melodies, notes, heads, width), (strides[0], strides[1] + 1, *strides[2:]))


class Network(nn.Module):
    def __init__(self, units: int, layers: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        query = KEY + len(LIKENESS_SCALE) + 1
        self.symbols = nn.Linear(sum(SYMBOLS), units, bias=False)
        self.profile = nn.Linear(PROFILE, units)
        self.gates = nn.ModuleList(nn.Linear(units, 3 * units) for _ in range(layers))
        self.mix = nn.ModuleList(nn.Linear(units, units) for _ in range(layers))
        self.held = nn.Linear(sum(HELD), units, bias=False)
        self.widen = nn.Linear(units, units)
        self.key = nn.Linear(units, KEY)
        self.pitch_query = nn.Linear(2 * units, (HEADS - 1) * query)
        self.time_query = nn.Linear(units, query - 1)
        self.pitch_hidden = nn.Linear(2 * units + (HEADS - 1) * len(LEAPS), hidden)
        self.pitch_out = nn.Linear(hidden, len(LEAPS) + TERMS)
        self.time_hidden = nn.Linear(units + len(RATIOS), units // 2)
        self.time_out = nn.Linear(units // 2, len(RATIOS) + 1)
        with torch.no_grad():
            self.symbols.weight.normal_(0, 0.15)
            self.held.weight.normal_(0, 0.15)
            for gates in self.gates:
                gates.bias[:units] = torch.linspace(-1, 1.5, units)
            for out in (self.pitch_out, self.time_out, self.pitch_query, self.time_query):
                out.weight *= 0.2
            self.pitch_out.bias[: len(LEAPS)] = torch.from_numpy(-0.25 * np.abs(LEAPS))
            self.pitch_out.bias[len(LEAPS) :] = 0.15
            self.time_out.bias[-1] = 0.3

    def drop(self, values: Tensor) -> Tensor:
        """Dropout, with masks cut from one long draw: drawing each afresh would take a third of the time."""
        if not self.training or not self.dropout:
            return values
        if not hasattr(self, "masks"):
            self.masks = functional.dropout(torch.ones(1 << 23, dtype=torch.bfloat16), self.dropout)
        start = int(torch.randint(len(self.masks) - values.numel(), ()))
        return values * self.masks[start : start + values.numel()].view(values.shape)

    def forward(self, cues: Cues) -> tuple[Tensor, Tensor]:
        """The logits of the next leap and of the next ratio."""
        real = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        stream = self.symbols(one_hot(cues.symbols, SYMBOLS).to(real)) + self.profile(
            torch.from_numpy(cues.profile)
        )
        stream = self.drop(stream)
        for gates, mix in zip(self.gates, self.mix, strict=True):
            keep, new, show = gates(normalised(stream)).chunk(3, dim=-1)
            keep = torch.sigmoid(2 * keep.float())
            memory = Recurrence.apply(keep, (1 - keep) * new).to(real)
            stream = stream + mix(self.drop((memory + new) * functional.relu(show)))
        context = normalised(stream)
        with_length = functional.relu(self.widen(context) + self.held(one_hot(cues.held, HELD).to(real)))
        both = self.drop(torch.cat([context, with_length], dim=-1))

        pitch_queries = self.pitch_query(both).unflatten(-1, (HEADS - 1, -1))
        time_query = functional.pad(self.time_query(context), (0, 1))
        queries = torch.cat([pitch_queries, time_query[:, :, None]], dim=2)
        none, content, weights = queries.split([1, KEY, len(LIKENESS_SCALE)], dim=-1)
        weights = weights * torch.from_numpy(LIKENESS_SCALE).to(real)
        with torch.autocast("cpu", enabled=False):
            scores = weights.float() @ torch.from_numpy(cues.likeness).float()
        scores = scores + banded(content, self.key(context) / KEY**0.5, scores.shape[-1])
        scores = scores + torch.from_numpy(np.where(cues.exists, 0, -1e4).astype(np.float32))[:, None]
        attention = torch.cat([scores, none.float()], dim=-1).softmax(dim=-1)[..., :-1].unbind(2)
        repeated = tally(cues.same_pitch, attention[0], len(LEAPS))
        salient = tally(cues.same_pitch, attention[1], len(LEAPS))
        moved = tally(cues.same_leap, attention[2], len(LEAPS))
        timed = tally(cues.same_gap, attention[3], len(RATIOS))

        votes = 4 * torch.cat([repeated, salient, moved], dim=-1).to(real)
        hidden = self.drop(functional.relu(self.pitch_hidden(torch.cat([both, votes], dim=-1))))
        leaps, trust = self.pitch_out(hidden).float().split([len(LEAPS), TERMS], dim=-1)
        octaves = torch.from_numpy(OCTAVES @ OCTAVES.T)
        nearly_moved = (
            functional.pad(moved[..., 1:], (0, 1)) + functional.pad(moved[..., :-1], (1, 0)) + moved
        )
        terms = [repeated, salient, (salient @ octaves).float(), moved, nearly_moved]
        for term, weight in zip(terms, trust.split(1, dim=-1), strict=True):
            leaps = leaps + weight * torch.log1p(term / FLOOR)

        hidden = functional.relu(self.time_hidden(torch.cat([context, 4 * timed.to(real)], dim=-1)))
        ratios, trust = self.time_out(hidden).float().split([len(RATIOS), 1], dim=-1)
        return leaps, ratios + trust * torch.log1p(timed / FLOOR)
