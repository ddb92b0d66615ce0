"""Does each task's leading test recover a planted effect, and find one 5% of the time where there is none?

    python experiments/calibrate_study_tests.py [--runs 1000] [--only NAME...] [--jobs N]

All listeners are simulated, and need no sound. Rates are pooled over the tests of one kind.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from synth.estimates import ALPHA
from synth.study.analysis.population import Population
from synth.study.analysis.power import Replicate, replications
from synth.study.definition import Study
from synth.study.plans import plan
from synth.study.settings import Section, StudySettings
from synth.study.tasks.dichotic import DichoticTrials
from synth.study.tasks.dichotic.artificial import ArtificialAttention
from synth.study.tasks.dichotic.attention import TIMES, paper_tests, with_windows
from synth.study.tasks.dichotic.shift_model import COVARIATE, leading_test
from synth.study.tasks.illusion import IllusionTrials
from synth.study.tasks.illusion.artificial import ArtificialIllusion
from synth.study.tasks.intonation import IntonationTrials
from synth.study.tasks.intonation.artificial import ArtificialIntonation

#: The mean and SD over melodies of the change in mean leap, in semitones.
LEAPS = {"short": (11, 2), "long": (2, 1), "control": (3, 1), "matched": (11, 2)}
NULL = Population(dict.fromkeys(LEAPS, 0.0))
PLANTED = Population(NULL.effects | {"short": 0.1, "long": 0.03})


def planned(task: str, options: Section, rows: list[dict], listeners: int) -> pd.DataFrame:
    texts = dict.fromkeys(["title", "consent", "instructions"], "-")
    study = Study(Path(), StudySettings(format=1, task=task, seed=1, trials=options, **texts), tuple(rows))
    groups = study.conditions
    return pd.DataFrame(
        trial | {"listener": number}
        for number in range(listeners)
        for trial in plan(study, number + 1, groups[number % len(groups)], number // len(groups))
    )


def dichotic(listeners: int, melodies: int, heard: int | None = None) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    common = {"onset_s": 4.0, "synth_ear": "left", "mean_leap_original": 0.0}
    rows = [
        common
        | {"melody": f"m{melody}", "condition": name, "synth_instrument": instrument, "mean_leap_synth": leap}
        for name, (mean, sd) in LEAPS.items()
        for melody, leap in enumerate(rng.normal(mean, sd, melodies))
        for instrument in ("violin", "clarinet")
    ]
    return planned(
        "dichotic", DichoticTrials(conditions=list(LEAPS), melodies=heard or melodies), rows, listeners
    )


def targets(effect: float) -> Replicate:
    """Four targets, two of them out of reach with the same melodies. ``effect`` is per bit reached."""
    rng = np.random.default_rng(0)
    ceiling = rng.normal(2.9, 0.1, 20)
    gains = {
        "target:0.5": np.full(20, 0.5),
        "target:1": np.ones(20),
        "target:20": ceiling,
        "target:30": ceiling,
    }
    leap_scatter = rng.normal(0, 0.5, 20)
    common = {"onset_s": 4.0, "synth_ear": "left", "mean_leap_original": 0.0}
    rows = [
        common
        | {"melody": f"m{melody}", "condition": name, "synth_instrument": instrument}
        | {"gain_bits": gain, "mean_leap_synth": 3 * gain + leap_scatter[melody]}
        for name, own in gains.items()
        for melody, gain in enumerate(own)
        for instrument in ("violin", "clarinet")
    ]
    trials = planned("dichotic", DichoticTrials(conditions=list(gains), melodies=20), rows, 80)
    shifts = {name: effect * own.mean() for name, own in gains.items()}
    return ArtificialAttention(trials, Population(shifts)).replicate


def measured(listeners: ArtificialAttention, rng: np.random.Generator) -> pd.DataFrame:
    return with_windows(listeners.trials, listeners.cursor(TIMES[0], len(TIMES), rng), TIMES)


def by_the_paper(listeners: ArtificialAttention, rng: np.random.Generator) -> pd.DataFrame:
    tests = paper_tests(measured(listeners, rng)).query("test.str.startswith('after the onset')")
    kinds = np.where(tests["test"].str.endswith("unpaired"), "contrast", "condition")
    return tests.assign(effect="means of " + tests["means_of"], kind=kinds, planted=0.0)


def unequal(groups: list[ArtificialAttention], rng: np.random.Generator) -> pd.DataFrame:
    effects = leading_test(pd.concat(measured(group, rng) for group in groups), list(LEAPS)).effects
    return effects[effects["effect"] != COVARIATE].assign(planted=0.0)


def unequal_groups() -> Replicate:
    """One condition varies far more than the rest, and a third of the trials are missing."""
    trials = dichotic(60, 20).sample(frac=2 / 3, random_state=0)
    wild = trials["condition"] == "short"
    spreads = ((wild, 0.15), (~wild, 0.03))
    return partial(
        unequal, [ArtificialAttention(trials[rows], Population(NULL.effects, sd, sd)) for rows, sd in spreads]
    )


def illusion(effect: float) -> Replicate:
    files = [f"clip{number}" for number in range(98)]
    trials = planned("illusion", IllusionTrials(clips=15), [{"file": file} for file in files], 55)
    scores = pd.Series(np.random.default_rng(0).random(len(files)), files)
    return ArtificialIllusion(trials, Population({"": effect}, 0.1, 0.1), scores).replicate


def intonation(effect: float) -> Replicate:
    return ArtificialIntonation(
        planned("intonation", IntonationTrials(), [], 24), Population({"": effect})
    ).replicate


def attention(population: Population, *design: int) -> Callable[[], Replicate]:
    return lambda: ArtificialAttention(dichotic(*design), population).replicate


SCENARIOS: dict[str, Callable[[], Replicate]] = {
    "null": attention(NULL, 150, 39),
    "paper-null": lambda: partial(by_the_paper, ArtificialAttention(dichotic(150, 39), NULL)),
    "planted": attention(PLANTED, 150, 39),
    "leaps-only": attention(replace(NULL, leap_effect=0.01), 60, 20),
    "subsets": attention(NULL, 80, 39, 10),
    "unequal": unequal_groups,
    "pilot": attention(replace(NULL, listener_sd=0.1, stimulus_sd=0.1), 16, 8),
    "three-each": attention(replace(NULL, listener_sd=0.1), 12, 39),
    "no-spread": attention(replace(NULL, listener_sd=0, stimulus_sd=0), 60, 20),
    "illusion-null": partial(illusion, 0.0),
    "illusion-planted": partial(illusion, 0.05),
    "intonation-null": partial(intonation, 0.0),
    "intonation-planted": partial(intonation, 0.05),
    "targets-null": partial(targets, 0.0),
    "targets-planted": partial(targets, 0.03),
}


def summary(tests: pd.DataFrame) -> pd.DataFrame:
    tests = tests.assign(
        kind=tests.get("kind", "slope"),
        planted=tests["planted"].round(3),
        found=tests["p"] < ALPHA,
        covered=tests["planted"].between(tests["low"], tests["high"]),
    )
    if "means" in tests["effect"].iloc[0]:
        tests = tests.assign(estimate=np.nan, covered=np.nan)
    groups = tests.groupby(["effect", "kind", "planted"], sort=False)
    return groups[["estimate", "found", "covered"]].mean().assign(tests=groups.size()).round(4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for name in options.only:
        tests = replications(
            SCENARIOS[name](), options.runs, seed=list(SCENARIOS).index(name), jobs=options.jobs
        )
        print(f"\n{name}\n{summary(tests).to_string()}", flush=True)


if __name__ == "__main__":
    main()
