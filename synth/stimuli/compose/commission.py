"""One melody of a set: composing or probing it, and what is recorded of each of its tunes."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from synth.errors import naming
from synth.expectation.listener import Listener
from synth.jsonio import plain
from synth.melody import Melody
from synth.parallel import one_thread
from synth.search.tunes.family import Plan, compose_family
from synth.search.tunes.order import Heard, Order, by_bar
from synth.search.tunes.probe import PROBE_TOLERANCE
from synth.search.tunes.steer import Found, outline_of, probe_within
from synth.seeds import stream
from synth.stimuli.compose.tune import Tune
from synth.stimuli.originals import pitch_list

_INITIALS = {"surprisal": "s", "entropy": "e", "rhythm_surprisal": "r", "probe": "p"}


def conditions(order: Order) -> list[dict[str, float]]:
    """The factors' levels in each version of a cell."""
    return [order.means | {"probe": level} for level in order.probe.levels] if order.probe else [order.means]


def name_of(family: str, targets: dict[str, float]) -> str:
    """The stem of a tune's files, such as ``tune03_s2_e1.7``."""
    return "_".join([family, *(f"{_INITIALS[factor]}{level:g}" for factor, level in targets.items())])


@dataclass(frozen=True, eq=False)
class Commission:
    """The ``number``-th melody. ``whole`` is one to probe as it is, and ``take`` counts the fresh starts."""

    family: str
    number: int
    plan: Plan
    listener: Listener
    settings: dict[str, Any]
    source: str | None = None
    whole: Melody | None = None
    take: int = 0

    def run(self) -> list[Tune]:
        """Its tunes, cell by cell."""
        plan, probe = self.plan, self.plan.orders[0].probe
        with naming(self.source) if self.source else nullcontext(), one_thread():
            if self.whole is not None and probe and plan.key:
                cells = [probe_within(self.whole, probe, plan.key, self.listener, plan.span)]
            else:
                rng = stream(self.settings["seed"], "tune", self.number, self.take)
                cells = compose_family(plan, self.listener, rng)
            return [tune for cell in zip(plan.orders, cells, strict=True) for tune in self._tunes(*cell)]

    def _tunes(self, order: Order, found: Found) -> Iterator[Tune]:
        are_means_reached = replace(found, probe_miss=0).distance <= 1
        for targets, heard in zip(conditions(order), found.versions, strict=True):
            facts = self._notes(heard)
            facts.update({f"target_{factor}": level for factor, level in targets.items()})
            words = [f"{factor}={level:g}" for factor, level in targets.items()]
            is_reached = are_means_reached
            if order.rhythm_surprisal is not None:
                facts["mean_rhythm_surprisal"] = heard.mean("rhythm_surprisal")
            if order.curve and found.rhythm:
                facts["curve"] = order.curve_over(found.rhythm).tolist()
                facts["bar_surprisal"] = by_bar(heard.surprisal, found.rhythm).tolist()
                facts["curve_error"] = order.misses(heard, found.rhythm)["curve"]
            if order.probe:
                facts |= self._probe(order.probe.note - 1, heard, found.versions[0])
                is_reached &= abs(facts["probe_surprisal"] - targets["probe"]) <= PROBE_TOLERANCE
            yield Tune(
                name=name_of(self.family, targets),
                family=self.family,
                condition=" ".join(words) or ("curve" if order.curve else "default"),
                model=self.listener.name,
                seed=self.settings["seed"],
                reached=bool(is_reached),
                settings=self.settings,
                source=self.source,
                **facts,
            )

    @staticmethod
    def _notes(heard: Heard) -> dict[str, Any]:
        melody = heard.melody
        marks = list(zip(melody.tempo.times, melody.tempo.rates, strict=True)) if melody.tempo else []
        return {
            "pitches": pitch_list(melody.pitches),
            "onsets_s": melody.onsets.tolist(),
            "durations_s": melody.durations.tolist(),
            "key": str(melody.key),
            "metre": melody.metre and str(melody.metre),
            "pickup": melody.metre.pickup if melody.metre else 0.0,
            "tempo": marks[0][1] if marks else None,
            "tempo_changes": marks[1:],
            "surprisal": plain(heard.surprisal),
            "entropy": plain(heard.entropy),
            "mean_surprisal": heard.mean("surprisal"),
            "mean_entropy": heard.mean("entropy"),
            **outline_of(melody.pitches),
        }

    def _probe(self, note: int, heard: Heard, standard: Heard) -> dict[str, Any]:
        melody = heard.melody
        assert melody.key
        before, pitch = pitch_list(melody.pitches[note - 1 : note + 1])
        return {
            "probe_note": note + 1,
            "probe_pitch": pitch,
            "probe_surprisal": float(heard.surprisal[note]),
            "probe_leap": pitch - before,
            "probe_in_key": round(pitch) % 12 in melody.key.pitch_classes,
            "probe_onset_s": float(melody.onsets[note]),
            "probe_sample": int(np.rint(melody.onsets[note] * self.settings["sample_rate"])),
            "standard_pitch": pitch_list(standard.melody.pitches)[note],
        }
