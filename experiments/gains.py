"""Remake Figures 2 and 4a of Kothinti et al. (2020), and the tables of gains in docs/generate.md.

python -m experiments.gains searches --corpus DATA/bach-39
"""

import argparse
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import synth
from synth.expectation.drex.listener import Drex
from synth.parallel import map_jobs
from synth.plots.figure import BLUE, new_figure, save_figure, tidy
from synth.search.codebook import Codebooks
from synth.search.continuation import Continuation, continue_melody
from synth.search.matched import match
from synth.search.recipe import Recipe, recipe_for
from synth.search.searches import SEARCHES
from synth.search.target import TARGET_TOLERANCE
from synth.stimuli.figures import conditions_figure

ORDERS = (1, 2, 3, 5, 8, 10)
FLOORS = (0, 0.5, 0.6, 0.7, 0.8)
TARGETS = (0, 0.5, 1, 1.5)


def one(books: Codebooks, recipe: Recipe, matched: bool, job: tuple[np.ndarray, int]) -> Continuation:
    continuation = continue_melody(synth.Melody.isochronous(job[0]), books, recipe, seed=job[1])
    return match(continuation, Drex(2), seed=job[1]) if matched else continuation


@dataclass(frozen=True)
class Trials:
    """Every melody of a corpus under seeds 1 to ``seeds``."""

    melodies: list[np.ndarray]
    seeds: int

    def run(self, *, matched: bool = False, **options: Any) -> list[Continuation]:
        jobs = [(pitches, seed) for seed in range(1, self.seeds + 1) for pitches in self.melodies]
        return list(map_jobs(partial(one, Codebooks(self.melodies), recipe_for(**options), matched), jobs))

    def gains(self, results: list[Continuation], D: int) -> np.ndarray:
        """One gain for each melody, averaged over the seeds."""
        return np.reshape([result.gain(Drex(D)) for result in results], (self.seeds, -1)).mean(axis=0)


def compare_searches(trials: Trials, out: Path) -> None:
    results = {
        f"{D}, {search}": trials.run(D=D, search=search) for D in ("short", "long") for search in SEARCHES
    }
    results["matched"] = trials.run(matched=True)
    control = results["short, random"]
    print("Mean gain in bits. * is above the paper's control (paired t-test over melodies, p < 0.01).\n")
    print(f"| Continuation | {' | '.join(f'D = {D}' for D in ORDERS)} | Mean leap |")
    print("|" + "---|" * (len(ORDERS) + 2))
    for name, made in results.items():
        cells = []
        for D in ORDERS:
            ours, baseline = trials.gains(made, D), trials.gains(control, D)
            above = (
                made is not control and stats.ttest_rel(ours, baseline, alternative="greater").pvalue < 0.01
            )
            cells.append(f"{ours.mean():.2f}{'*' * bool(above)}")
        leap = np.mean([abs(np.diff(result.new.pitches[result.onset - 1 :])).mean() for result in made])
        print(f"| {name} | {' | '.join(cells)} | {leap:.1f} |", flush=True)
    paper = {
        "short": ("short, nelder-mead", 2),
        "long": ("long, nelder-mead", 8),
        "control": ("short, random", 2),
    }
    bits = {
        f"{name} (D = {D})": [
            result.mean_surprisal(Drex(D)) for result in results[key][: len(trials.melodies)]
        ]
        for name, (key, D) in paper.items()
    }
    save_figure(conditions_figure(bits), out / "figure-4a.png", force=True)


def lead_of_long(trials: Trials) -> None:
    """Compare the default long search with the paper's control, at D = 8, for each seed."""
    long, control = (
        np.reshape([result.gain(Drex(8)) for result in results], (trials.seeds, -1))
        for results in (trials.run(D="long"), trials.run(search="random"))
    )
    for seed, (ours, baseline) in enumerate(zip(long, control, strict=True), 1):
        ahead = f"{(ours > baseline).sum()} of {len(ours)} melodies"
        print(f"Seed {seed}: long {ours.mean():.2f}, control {baseline.mean():.2f}; long leads in {ahead}")


def steer(trials: Trials) -> None:
    for D, gain_D in (("short", 2), ("long", 8)):
        within = trials.gains(trials.run(D=D, search="beam", range="original"), gain_D).mean()
        print(f"{D}: the beam gains {within:.2f} with --range original", flush=True)
        first = replace(trials, seeds=1)
        misses = np.array(
            [abs(first.gains(first.run(D=D, target=target), gain_D) - target) for target in TARGETS]
        )
        print(
            f"{D}: share on the targets {TARGETS}, seed 1: {(misses <= TARGET_TOLERANCE).mean(axis=1)}",
            flush=True,
        )


def trade_musicality(corpus: str, out: Path) -> None:
    points = []
    print("| --min-musicality | Melodies that reach it | Mean musicality | Mean gain |\n|---|---|---|---|")
    for floor in FLOORS:
        try:
            made = synth.generate(corpus=corpus, all=True, seed=1, min_musicality=floor)
        except synth.BatchError as error:
            made = error.results
        if made:
            points.append(np.array([(each.musicality, each.gain_bits) for each in made]).mean(axis=0))
            print(f"| {floor} | {len(made)} | {points[-1][0]:.2f} | {points[-1][1]:.2f} |", flush=True)
    figure = new_figure(5, 3.4)
    axes = figure.subplots()
    axes.plot(*np.transpose(points), "o-", color=BLUE)
    axes.set(xlabel="Mean musicality", ylabel="Mean gain at D = 2 (bits)")
    tidy(axes)
    save_figure(figure, out / "musicality.png", force=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["searches", "long", "steering", "musicality"])
    parser.add_argument("--corpus", default="chorales", help="a corpus name or folder")
    parser.add_argument("--seeds", type=int, default=5, help="seeds 1 to this")
    parser.add_argument("--out", type=Path, default=Path("synth-out"), help="the folder for the figures")
    options = parser.parse_args()
    melodies = synth.load_corpus(options.corpus).melodies
    trials = Trials([melody.pitches for melody in melodies], options.seeds)
    if options.part == "searches":
        synth.generate(melodies[0], corpus=options.corpus, seed=1, out=options.out, audio=False, force=True)
        compare_searches(trials, options.out)
    elif options.part == "long":
        lead_of_long(trials)
    elif options.part == "steering":
        steer(trials)
    else:
        trade_musicality(options.corpus, options.out)


if __name__ == "__main__":
    main()
