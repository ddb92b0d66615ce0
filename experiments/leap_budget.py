"""Each model's search within the original's range: python -m experiments.leap_budget"""

import numpy as np
import pandas as pd

import synth

SEARCHES = {
    "control": {"model": "tonal", "search": "random"},
    "drex": {},
    "tonal": {"model": "tonal"},
    "tonal, free leaps": {"model": "tonal", "free_leaps": True},
}


def measured(options: dict) -> pd.DataFrame:
    """A row for each chorale."""
    rows = []
    for new in synth.generate(all=True, range="original", musicality=True, seed=1, jobs=1, **options):
        row = {"leap": abs(np.diff(new.pitches[new.onset - 1 :])).mean(), "musicality": new.musicality}
        for model in ("drex", "tonal"):
            before, after = (synth.surprisal(pitches, model=model) for pitches in (new.original, new.pitches))
            row[f"gain, {model}"] = (after - before)[new.onset :].mean()
        rows.append(row | {"original's leap": abs(np.diff(new.original[new.onset - 1 :])).mean()})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    tables = {name: measured(options) for name, options in SEARCHES.items()}
    for table in tables.values():
        table["leaps more than the control"] = table.leap > tables["control"].leap + 1e-9
    print(pd.DataFrame({name: table.mean() for name, table in tables.items()}).T.round(2).to_string())
