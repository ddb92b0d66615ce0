"""Does the rating task's model find an effect 5% of the time where there is none, and agree with lme4?

    python -m experiments.calibrate_rating [--runs 500] [--only NAME...] [--jobs N]
    python -m experiments.calibrate_rating --lme4 > tests/study/rating/lme4.csv

All listeners are simulated, and need no sound. Rates are pooled over a design's terms. ``--lme4`` needs
Rscript with lmerTest, and writes its tests of the small studies that ``reference_study`` makes.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synth.estimates import ALPHA
from synth.study.analysis.population import Population
from synth.study.analysis.power import replications
from synth.study.definition import Study
from synth.study.plans import plan
from synth.study.questions import Choice, Scale
from synth.study.settings import StudySettings
from synth.study.tasks.rating.artificial import ArtificialRaters
from synth.study.tasks.rating.section import RatingTrials
from synth.study.tasks.rating.terms import Design

LIKING = Scale(name="liking", text="?", labels=["No", "Yes"])
YES_OR_NO = Choice(name="liking", text="?", options=["Yes", "No"])
TWO_BY_TWO = {"a": [2.0, 2.8], "b": [1.7, 2.4]}
THREE_BY_TWO = {"a": [1.5, 2.5, 4.0], "b": [1.7, 2.4]}
NAMES = {"a": ["w", "x", "y", "z"]}


def raters(
    levels: Mapping[str, Sequence[Any]],
    listeners: int,
    melodies: int,
    *,
    sd: float = 0.1,
    effect: float = 0.0,
    nested: bool = False,
    kept: float = 1.0,
    **section: Any,
) -> ArtificialRaters:
    """Listeners who each rate every melody. Melodies that are ``nested`` have one version."""
    cells = list(product(*levels.values()))
    rows = [
        {"file": f"{melody}-{cell}", "melody": f"m{melody}", **dict(zip(levels, own, strict=True))}
        for melody in range(melodies)
        for cell, own in enumerate(cells)
        if not nested or cell == melody % len(cells)
    ]
    within = [name for name in levels if name not in section.get("between", [])]
    options = RatingTrials(**{"within": within, "melodies": melodies, "questions": [LIKING]} | section)
    settings = StudySettings.model_construct(task="rating", seed=1, trials=options)
    study = Study(Path(), settings, tuple(rows))
    groups = study.conditions
    trials = pd.DataFrame(
        trial | {"listener": number}
        for number in range(listeners)
        for trial in plan(study, number + 1, groups[number % len(groups)], number // len(groups))
    )
    design = Design(levels)
    effects = {term.name: effect for term in design.terms[1:]}
    trials = trials.sample(frac=kept, random_state=0).sort_index()
    return ArtificialRaters(trials, Population(effects, sd, sd), options, design)


def without_slopes(listeners: ArtificialRaters) -> ArtificialRaters:
    """The same listeners, analysed with random intercepts alone."""
    for name, grouping in listeners.layout.groupings.items():
        listeners.layout.groupings[name] = grouping._replace(
            columns=grouping.columns[:1], blocks=grouping.blocks[:1]
        )
    return listeners


SCENARIOS: dict[str, Callable[[], ArtificialRaters]] = {
    "two-by-two": partial(raters, TWO_BY_TWO, 40, 24),
    "intercepts-only": lambda: without_slopes(raters(TWO_BY_TWO, 40, 24)),
    "three-by-two": partial(raters, THREE_BY_TWO, 36, 18, kept=0.8),
    "between": partial(raters, TWO_BY_TWO, 40, 16, between=["b"]),
    "four-names": partial(raters, NAMES, 32, 16),
    "nested": partial(raters, TWO_BY_TWO, 30, 24, nested=True),
    "all-versions": partial(raters, TWO_BY_TWO, 20, 8, all_versions=True),
    "yes-or-no": partial(raters, TWO_BY_TWO, 40, 24, questions=[YES_OR_NO]),
    "pilot": partial(raters, TWO_BY_TWO, 8, 8),
    "no-spread": partial(raters, TWO_BY_TWO, 40, 24, sd=0),
    "planted": partial(raters, THREE_BY_TWO, 36, 18, sd=0.05, effect=0.1),
}

#: For each study: its design, and lme4's random effects. A1 and A2 are R's own polynomials of a, and so on.
REFERENCES = {
    "within": (
        partial(raters, THREE_BY_TWO, 24, 18, kept=0.85),
        "(A1 + A2) * B1 + ((A1 + A2) * B1 || listener) + ((A1 + A2) * B1 || melody)",
    ),
    "between": (
        partial(raters, {"a": ["x", "y", "z"], "b": ["p", "q"]}, 18, 24, kept=0.9, between=["b"]),
        "A * B1 + (1 | listener) + (0 + A | listener) "
        "+ (B1 || melody) + (0 + A | melody) + (0 + A:B1 | melody)",
    ),
    "nested": (
        partial(raters, {"a": ["x", "y"]}, 12, 14, nested=True, kept=0.9),
        "A1 + (A1 || listener) + (1 | melody)",
    ),
}
_R = """
suppressMessages(library(lmerTest))
d <- read.csv(file("stdin"))
coded <- function(x) {
  levels <- sort(unique(x))
  scores <- if (is.numeric(x)) levels else seq_along(levels)
  contr.poly(length(levels), scores)[match(x, levels), , drop = FALSE]
}
d$A <- coded(d$a); d$A1 <- d$A[, 1]; d$A2 <- d$A[, ncol(d$A)]
if (!is.null(d$b)) d$B1 <- coded(d$b)[, 1]
control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10, maxfun = 1e6))
fit <- lmer(as.formula(paste("y ~", commandArgs(TRUE))), d, control = control)
tests <- anova(fit, type = "marginal")
write.csv(row.names = FALSE, data.frame(
  term = rownames(tests), f = tests$F, effects = tests$NumDF, df = tests$DenDF, p = tests$Pr,
  residual = sigma(fit), first_mean = predict(fit, re.form = NA)[[1]]))
"""


def reference_study(name: str) -> tuple[ArtificialRaters, pd.DataFrame]:
    """Its listeners, and their trials with the answers ``y``."""
    listeners = REFERENCES[name][0](sd=0.12, effect=0.05)
    answers = listeners.answers(0, np.random.default_rng(1))["answers"]
    return listeners, listeners.trials.assign(y=[float(each["liking"]) for each in answers])


def by_lme4(name: str) -> pd.DataFrame:
    command = ["Rscript", "-e", _R.strip(), REFERENCES[name][1]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as r:
        with r.stdin:
            reference_study(name)[1].to_csv(r.stdin)
        return pd.read_csv(r.stdout).assign(study=name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--lme4", action="store_true")
    options = parser.parse_args()
    if options.lme4:
        pd.concat(map(by_lme4, REFERENCES)).to_csv(sys.stdout, index=False, float_format="%.6g")
        return
    for name in options.only:
        seed = list(SCENARIOS).index(name)
        tests = replications(SCENARIOS[name]().replicate, options.runs, seed=seed, jobs=options.jobs)
        covered = tests["planted"].between(tests["low"], tests["high"])
        print(
            f"{name}: {len(tests)} tests, {(tests['p'] < ALPHA).mean():.1%} found, mean estimate "
            f"{tests['estimate'].mean():.4f}, {covered.mean():.1%} covered",
            flush=True,
        )


if __name__ == "__main__":
    main()
