"""Power: how often the leading test finds a planted effect, over many artificial studies."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from synth.estimates import ALPHA
from synth.parallel import map_jobs, one_thread, report_progress
from synth.seeds import stream

#: Runs one study. Returns a row for each test: effect, term, planted, p_holm and the fields of an Estimate.
Replicate = Callable[[np.random.Generator], pd.DataFrame]

_RUNS_A_JOB = 10


def _run(replicate: Replicate, seed: int, numbers: range) -> pd.DataFrame:
    with one_thread():
        return pd.concat(
            [replicate(stream(seed, "run", number)).assign(run=number + 1) for number in numbers]
        )


def replications(
    replicate: Replicate, runs: int, *, seed: int, jobs: int | None = None, label: str = "Simulating studies"
) -> pd.DataFrame:
    """The tests of ``runs`` studies, numbered in the column ``run``."""
    run, tests = partial(_run, replicate, seed), []
    chunks = [range(start, min(start + _RUNS_A_JOB, runs)) for start in range(0, runs, _RUNS_A_JOB)]
    for chunk, done in zip(chunks, map_jobs(run, chunks, jobs=jobs), strict=True):
        tests.append(done)
        report_progress(label, chunk.stop, runs)
    return pd.concat(tests, ignore_index=True)


def power(tests: pd.DataFrame) -> pd.DataFrame:
    """For each test, the share of runs with p < 0.05 and the planted sign, with its 95% (Jeffreys) interval.

    Where nothing was planted either sign counts, so ``power`` is the false-positive rate. ``coverage`` is
    the share of intervals that held the planted value. A column of ``listeners`` keeps its sizes apart.
    """
    right_way = tests["estimate"] * tests["planted"] >= 0
    groups = tests.assign(
        mean_estimate=tests["estimate"],
        power=(tests["p"] < ALPHA) & right_way,
        power_holm=(tests["p_holm"] < ALPHA) & right_way,
        coverage=tests["planted"]
        .between(tests["low"], tests["high"])
        .astype(float)
        .where(tests["p"].notna()),
    ).groupby([name for name in ("listeners", "effect", "term") if name in tests], sort=False)
    table = groups[["planted", "mean_estimate", "power", "power_holm", "coverage"]].mean()
    found, runs = groups["power"].sum(), groups.size()
    low, high = (special.betaincinv(found + 0.5, runs - found + 0.5, q) for q in (ALPHA / 2, 1 - ALPHA / 2))
    table.insert(3, "low", np.minimum(low, table["power"]))
    table.insert(4, "high", np.maximum(high, table["power"]))
    return table.assign(runs=runs).reset_index()
