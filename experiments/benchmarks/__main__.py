"""Time every command and its Python function: ``python -m experiments.benchmarks [AREA...] [--data DIR]``."""

import argparse
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

import cloudpickle

from experiments.benchmarks.harness import Case, measure


def report(case: Case) -> str:
    """One row of the table. It says MISSED where a target is not met."""
    seconds, megabytes, remarks = measure(case.job, case.repeats)
    targets = []
    if case.count:
        remarks.append(f"{case.count / seconds:,.0f} {case.unit}/s")
        if case.min_rate:
            targets.append((f"{case.min_rate:,.0f}/s", case.count / seconds >= case.min_rate))
    if case.peer:
        speedup = measure(case.peer, case.repeats).seconds / seconds
        remarks.append(f"{speedup:,.2f}× the speed of {case.peer_name}")
        if case.min_speedup:
            targets.append((f"{case.min_speedup:.4g}×", speedup >= case.min_speedup))
    if case.max_seconds:
        targets.append((f"{case.max_seconds:g} s", seconds <= case.max_seconds))
    if case.max_megabytes:
        targets.append((f"{case.max_megabytes:g} MB", megabytes <= case.max_megabytes))
    verdict = ", ".join(f"{target} {'met' if met else 'MISSED'}" for target, met in targets)
    cells = [
        case.name,
        f"{seconds:.3g}",
        f"{megabytes:.0f}",
        "; ".join(remarks),
        verdict,
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    areas = [module.name for module in modules if module.name != "harness" and module.name[0] != "_"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(areas)}; default: all")
    parser.add_argument("--data", type=Path, help="the folder of public data sets (docs/data.md)")
    parser.add_argument("--quick", action="store_true", help="leave out the cases that take minutes")
    parser.add_argument("--only", default="", metavar="TEXT", help="run the cases with this in their name")
    options = parser.parse_args()
    print("| Case | Seconds | Peak MB | Measured | Target |\n|---|---|---|---|---|")
    missed = 0
    for area in options.areas or areas:
        module = import_module(f"experiments.benchmarks.{area}")
        cloudpickle.register_pickle_by_value(module)  # A job's process then imports only what the job uses.
        with tempfile.TemporaryDirectory() as work:
            for case in module.cases(Path(work), options.data):
                if options.only in case.name and not (options.quick and case.slow):
                    print(row := report(case), flush=True)
                    missed += "MISSED" in row
    return int(missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
