"""A set of tunes: its manifest, what its cells reached, and how well they are matched."""

from collections.abc import Iterator, Sequence
from statistics import fmean, variance
from typing import Any

from synth.results import Results
from synth.stimuli.compose.tune import FACTORS, Tune

#: What the cells are matched on, with its name in a report.
MATCHED = {"mean_pitch": "mean pitch", "range": "range", "mean_leap": "mean leap"}

_ALWAYS = ("mean_surprisal", "mean_entropy", *MATCHED)
_IF_ASKED = (
    *("source", "mean_rhythm_surprisal", "curve_error"),
    *("probe_note", "probe_pitch", "probe_surprisal", "probe_leap", "probe_in_key"),
    *("probe_onset_s", "probe_sample"),
)


class Tunes(Results[Tune]):
    """Composed tunes, melody by melody. Its table is the set's manifest."""

    COLUMNS = ("file", "melody", "condition", "target_surprisal", "target_entropy")

    def rows(self) -> Iterator[dict[str, Any]]:
        for tune in self:
            paths = {kind: path.name for kind, path in tune.files.items()}
            yield {
                "file": paths.pop("wav", None),
                "melody": tune.family,
                "condition": tune.condition,
                **_given(tune, [f"target_{factor}" for factor in FACTORS]),
                **{name: getattr(tune, name) for name in ("reached", "key", "metre", "tempo")},
                "notes": len(tune.pitches),
                "duration_s": tune.onsets_s[-1] + tune.durations_s[-1],
                **_given(tune, [*_ALWAYS, *_IF_ASKED]),
                **paths,
                "model": tune.model,
                "seed": tune.seed,
            }

    def grouped(self, field: str) -> dict[Any, "Tunes"]:
        """The tunes by their value of a field, such as ``condition`` or ``family``."""
        groups: dict[Any, Tunes] = {}
        for tune in self:
            groups.setdefault(getattr(tune, field), Tunes()).append(tune)
        return groups

    def values(self, field: str) -> list[float]:
        """Each tune's value of a field, or its number of ``notes``."""
        return [len(tune.pitches) if field == "notes" else getattr(tune, field) for tune in self]

    def cells(self) -> list[dict[str, Any]]:
        """For each condition, its tunes, how many of them reached their targets, and their means."""
        asked = {
            "mean_rhythm_surprisal": "rhythm",
            "curve_error": "off the curve",
            "probe_surprisal": "probe",
        }
        shown = {"mean_surprisal": "surprisal", "mean_entropy": "entropy"}
        shown |= {
            name: label for name, label in asked.items() if getattr(self[0], name) is not None
        } | MATCHED
        return [
            {"condition": condition, "tunes": len(tunes), "reached": sum(tunes.values("reached"))}
            | {label: fmean(tunes.values(name)) for name, label in shown.items()}
            for condition, tunes in self.grouped("condition").items()
        ]

    def matching(self) -> list[dict[str, Any]]:
        """For each matched measure, the difference between the two cells whose means are furthest apart.

        It is standardised by the pooled deviation within the cells, which takes two melodies or more.
        A probe's versions count once, by their standard.
        """
        standards = Tunes(tune for tune in self if tune.probe_pitch == tune.standard_pitch)
        cells = standards.grouped("condition")
        if len(cells) < 2:
            return []
        measures = MATCHED | ({"notes": "notes"} if len(self.grouped("target_rhythm_surprisal")) > 1 else {})
        rows = []
        for name, label in measures.items():
            values = {condition: tunes.values(name) for condition, tunes in cells.items()}
            lowest, *_, highest = sorted(values, key=lambda condition: fmean(values[condition]))
            difference = fmean(values[highest]) - fmean(values[lowest])
            deviation = fmean(map(variance, values.values())) ** 0.5 if len(values[lowest]) > 1 else 0
            standardised = difference / deviation if deviation else None
            rows.append(
                {"measure": label, "difference": difference, "standardised": standardised}
                | {"highest": highest, "lowest": lowest}
            )
        return rows

    def outcome(self) -> str:
        """What was made, in one plain sentence."""
        melodies, conditions = len(self.grouped("family")), len(self.grouped("condition"))
        made = _counted(len(self), "tune")
        if conditions > 1:
            made += f" ({_counted(melodies, 'melody', 'melodies')} in {conditions} conditions)"
        if self[0].condition == "default":
            return f"{made}, with a mean surprisal of {fmean(self.values('mean_surprisal')):.2f} bits a note."
        missed = len(self) - sum(self.values("reached"))
        return f"{made}: " + (f"{missed:,} missed a target." if missed else "every target was reached.")


def _given(tune: Tune, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(tune, name)) is not None}


def _counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
