"""D-REX against the compiled change-point packages, which do the same work at D = 1."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import changepoint
import fast_bocpd
import numpy as np

import synth
from experiments.benchmarks.harness import Case, command
from synth.arrays import Floats


def with_fast_bocpd(x: Floats) -> None:
    prior = fast_bocpd.GaussianNIG(mu0=70.0, kappa0=1.0, alpha0=0.5, beta0=12.0)
    fast_bocpd.BOCPD(prior, fast_bocpd.ConstantHazard(100), max_run_length=len(x)).batch_update(x)


def with_changepoint(x: Floats) -> None:
    detector = changepoint.Bocpd(prior=changepoint.NormalGamma(70.0, 1.0, 24.0, 1.0), lam=100)
    for value in x.tolist():
        detector.step(value)


def each(function: Callable[[Floats], object], sequences: Floats) -> None:
    for sequence in sequences:
        function(sequence)


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    rng = np.random.default_rng(2027)
    melodies = np.rint(70 + 5 * rng.normal(size=(1000, 57)))
    for name, sequences in {
        "2,000 values": 70 + 5 * rng.normal(size=(1, 2000)),
        "1,000 melodies": melodies,
    }.items():
        for peer_name, peer in {"fast-bocpd": with_fast_bocpd, "changepoint": with_changepoint}.items():
            ours = partial(each, partial(synth.surprisal, D=1), sequences)
            yield Case(
                f"surprisal(), {name}, D = 1", ours, partial(each, peer, sequences), peer_name, 8, repeats=7
            )

    for count in (1, 39, 390):
        folder = work / f"melodies{count}"
        folder.mkdir()
        for i, pitches in enumerate(melodies[:count]):
            np.savetxt(folder / f"{i}.txt", pitches, fmt="%d")
        yield Case(
            f"surprisal_table(), a folder of {count}",
            partial(synth.surprisal_table, folder, prior="chorales"),
        )
        yield Case(
            f"synth surprisal, a folder of {count}",
            command("surprisal", folder, "--out", work / "a.csv", "--force"),
        )
        to_cnd = {"model": "tonal", "regressors": 128, "out": work / "a.mat", "force": True}
        yield Case(
            f"regressors, function, a folder of {count}", partial(synth.surprisal_reports, folder, **to_cnd)
        )
        flags = ["--model", "tonal", "--regressors", 128, "--out", work / "a.mat", "--force"]
        yield Case(f"regressors, command, a folder of {count}", command("surprisal", folder, *flags))

    for length in (100_000, 1_000_000):
        np.savetxt(table := work / f"{length}.txt", rng.normal(size=length), fmt="%.5f")
        yield Case(
            f"synth surprisal --memory 100, {length:,} values to CSV",
            command("surprisal", table, "--memory", 100, "--out", work / "a.csv", "--force"),
            max_megabytes=500,
            repeats=2,
        )
