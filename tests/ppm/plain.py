"""IDyOM's model by plain counting, with nothing shared with the engine. A note is (pitch, bioi, dur)."""

import itertools
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np

COLUMN = {"bioi": 1, "bioi-ratio": 1, "bioi-contour": 1, "dur": 2}
END = "end"


def part_value(name, before, note, tonic):
    column = COLUMN.get(name, 0)
    value = note[column]
    if name in ("cpitch", "bioi", "dur"):
        return value
    if name in ("cpitch-class", "cpintfref"):
        return (value - tonic * (name == "cpintfref")) % 12
    if not before or (column == 1 and before[-1][1] == 0):
        return None
    if name == "bioi-ratio":
        return Fraction(value, before[-1][1])
    difference = value - before[0 if name == "cpintfip" else -1][column]
    return np.sign(difference) if "contour" in name else difference


def link_value(link, before, note, tonic):
    values = tuple(part_value(name, before, note, tonic) for name in link)
    return None if None in values else values


def sequence(link, notes, tonic):
    values = (link_value(link, notes[:i], note, tonic) for i, note in enumerate(notes))
    return tuple(value for value in values if value is not None)


class Store:
    def __init__(self, sequences):
        self.c, self.u = defaultdict(Counter), defaultdict(Counter)
        for symbols in sequences:
            for i, symbol in enumerate(symbols):
                stopped = False
                for context in (symbols[start:i] for start in range(i + 1)):
                    self.u[context][symbol] += not stopped
                    stopped = stopped or symbol in self.c[context]
                    self.c[context][symbol] += 1

    def predict(self, history, possible, smoothing):
        contexts = [history[len(history) - m :] for m in range(len(history) + 1)]
        top = n = max((m for m, context in enumerate(contexts) if self.c[context]), default=0)
        if smoothing.order is not None:
            n = min(top, smoothing.order)
        else:
            while n > 1 and len(self.c[contexts[n]]) == len(self.c[contexts[n - 1]]) == 1:
                n -= 1
        k = {"b": -1, "d": -0.5}.get(smoothing.escape, 0)
        p, rest, above = dict.fromkeys(possible, 0.0), 1.0, {}
        for m in range(n, -1, -1):
            table = self.u if smoothing.update_exclusion and not m == n < top else self.c
            counts = {x: count for x, count in table[contexts[m]].items() if x in possible}
            total = sum(count + k for x, count in counts.items() if x not in above)
            singles = list(counts.values()).count(1)
            e = {"a": 1, "d": len(counts) / 2, "x": 1 + singles}.get(smoothing.escape, len(counts))
            if total > 0:
                w = total / (total + e)
                for x, count in counts.items():
                    p[x] += rest * w * (count + k) / total
                rest *= 1 - w
            above = counts
        return {x: value + rest / (len(possible) + 1 - len(above)) for x, value in p.items()}


def combine(distributions, bias, size):
    if not distributions or size == 1:
        return np.full(size, 1 / size)
    weights = np.array([(-(p * np.log2(p)).sum() / np.log2(size)) ** -bias for p in distributions])
    mean = np.prod([p**w for p, w in zip(distributions, weights / weights.sum(), strict=True)], axis=0)
    return mean / mean.sum()


def next_distribution(settings, alphabets, corpus, before, tonic):
    """``corpus`` is a list of (notes, tonic)."""
    target, by_store = settings.target, []
    any_notes = list(itertools.product(*alphabets))
    for store in {"ltm": ["ltm"], "stm": ["stm"], "both": ["ltm", "stm"]}[settings.store.rstrip("+")]:
        by_viewpoint = []
        for link in (viewpoint.parts for viewpoint in settings.viewpoints):
            possible = {link_value(link, before, note, tonic) for note in any_notes}
            if None in possible:
                continue
            history = sequence(link, before, tonic)
            learned = [(*sequence(link, *melody), END) for melody in corpus] if store == "ltm" else []
            learned += [history] * (store == "stm" or "+" in settings.store)
            p = Store(learned).predict(history, possible, getattr(settings, store))
            own = [i for i, name in enumerate(link) if COLUMN.get(name, 0) == target]
            seen = [[part_value(link[i], before, (v, v, v), tonic) for i in own] for v in alphabets[target]]
            spread = np.zeros(len(seen))
            for x, probability in p.items():
                agree = np.array([parts == [x[i] for i in own] for parts in seen])
                spread += probability * agree / agree.sum()
            by_viewpoint.append(spread / spread.sum())
        by_store.append(combine(by_viewpoint, 2, len(alphabets[target])))
    return combine(by_store, 7, len(alphabets[target]))
