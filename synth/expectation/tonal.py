"""The tonal model as a listener."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from synth import tonal
from synth.arrays import Floats, Ints
from synth.errors import SynthError
from synth.expectation.inputs import Batch, Series
from synth.expectation.listener import Branches, Expected, Hearing, Listener
from synth.expectation.report import Prediction, SurprisalReport
from synth.melody import Melody
from synth.parallel import map_jobs, one_thread
from synth.tonal.scales import ratio_class

#: With nothing to measure from, a search takes every value to be as likely as any other. A report has NaN.
_IGNORANCE = {"pitch": np.log2(len(tonal.MIDI_PITCHES)), "ioi": np.log2(len(tonal.RATIOS))}
#: The melodies in one job.
_TOGETHER = 100


@dataclass(frozen=True, eq=False)
class RatioPrediction(Prediction):
    """Its ``values`` are multiples of ``unit_s``, the last time between onsets, or NaN before one."""

    unit_s: Floats

    def surprisal(self, actual: Floats) -> Floats:
        """Row by row, that of the ``actual`` seconds."""
        ratios = np.nan_to_num(actual / self.unit_s[: len(actual)], nan=1.0)
        shares = self.probabilities[np.arange(len(actual)), ratio_class(np.log2(ratios))]
        return np.where(np.isnan(actual), np.nan, -np.log2(shares))


def _prediction(forecast: tonal.Forecast, feature: str) -> Prediction:
    """That of the first melody."""
    if feature == "pitch":
        return Prediction(tonal.MIDI_PITCHES.astype(float), _or_even(forecast.pitch_probabilities()[0]))
    return RatioPrediction(tonal.RATIOS, _or_even(forecast.time_probabilities()[0]), forecast.gap[0])


def _or_even(shares: Floats) -> Floats:
    return np.nan_to_num(shares, nan=1 / shares.shape[-1])


@dataclass
class TonalHearing(Hearing):
    """The notes take their times from ``melody``, and go on evenly past its end."""

    melody: Melody
    state: tonal.State

    def hear(self, pitches: Floats) -> Floats:
        with one_thread():
            self.state, scores = self.state.follow(pitches, *self._times(len(pitches)))
        return np.nan_to_num(scores.pitch_surprisal, nan=_IGNORANCE["pitch"])

    def predict(self, feature: str = "pitch") -> Prediction:
        return _prediction(self.state.forecast, feature)

    def copy(self) -> Self:
        return replace(self)

    def score(self, continuations: Floats) -> Floats:
        with one_thread():
            scores = self.state.score(continuations, *self._times(continuations.shape[1]))
        return np.nan_to_num(scores.pitch_surprisal, nan=_IGNORANCE["pitch"]).sum(axis=1)

    def _times(self, count: int) -> tuple[Floats, Floats]:
        """The onsets and durations of the next notes."""
        notes = self.state.heard + np.arange(count)
        written = np.minimum(notes, len(self.melody) - 1)
        durations = self.melody.durations[written]
        return self.melody.onsets[written] + (notes - written) * durations, durations


@dataclass(frozen=True)
class _TonalBranches(Branches):
    melody: Melody
    pitches: Floats
    state: tonal.State

    def expect(self) -> Expected:
        state, forecast = self.state, self.state.forecast
        surprisal = forecast.pitch_surprisal(np.tile(self.pitches, (len(state), 1)))
        timing = forecast.time_surprisal(self.melody.onsets[state.heard] - state.onset)
        return Expected(
            np.nan_to_num(surprisal, nan=_IGNORANCE["pitch"]),
            np.nan_to_num(forecast.pitch_entropy(), nan=_IGNORANCE["pitch"]),
            np.nan_to_num(timing, nan=_IGNORANCE["ioi"]),
        )

    def hear(self, parents: Ints, pitches: Ints) -> Branches:
        note = self.state.heard
        state = self.state.take(parents).hear(pitches, self.melody.onsets[note], self.melody.durations[note])
        return replace(self, state=state)


@dataclass(frozen=True, eq=False)
class Tonal(Listener):
    """A network trained on folk and classical melodies. It has no options, and needs no key or corpus."""

    name = "tonal"
    features = ("pitch", "ioi")

    def start(self, melody: Melody, opening: int) -> Hearing:
        return TonalHearing(melody, tonal.start())

    def branches(self, melody: Melody, pitches: Floats) -> Branches:
        return _TonalBranches(melody, pitches, tonal.start())

    def report(self, series: Series, batch: Batch) -> SurprisalReport:
        return _reports(batch, [series])[0]

    def reports(self, batch: Batch) -> list[SurprisalReport | SynthError]:
        if batch.prior is not None:
            return super().reports(batch)
        groups = [batch.series[first : first + _TOGETHER] for first in range(0, len(batch.series), _TOGETHER)]
        done = map_jobs(partial(_reports, batch.settings), groups, jobs=batch.jobs, label="Modelling")
        return [report for group in done for report in group]


def _reports(batch: Batch, group: Sequence[Series]) -> list[SurprisalReport]:
    with one_thread():
        scores = tonal.score_each([_notes(series) for series in group])
        return [_report(batch, series, its_scores) for series, its_scores in zip(group, scores, strict=True)]


def _notes(series: Series) -> tuple[Floats, Floats, Floats]:
    assert series.melody is not None
    return series.melody.pitches, series.melody.onsets, series.melody.durations


def _report(batch: Batch, series: Series, scores: tonal.Scores) -> SurprisalReport:
    bits = {
        "pitch": np.array([scores.pitch_surprisal, scores.pitch_entropy]),
        "ioi": np.array([scores.time_surprisal, scores.time_entropy]),
    }
    surprisal, entropy = np.stack([bits[name] for name in series.features], axis=-1)
    report = SurprisalReport(series, Tonal.name, {}, surprisal, entropy if batch.entropy else None)
    if not batch.predictions:
        return report
    forecasts = tonal.start().forecasts(*_notes(series))
    return replace(report, predictions=[_prediction(forecasts, name) for name in series.features])
