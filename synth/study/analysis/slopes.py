"""What tasks share whose leading test is how far ratings move with one SD of a predictor."""

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.estimates import ALPHA, Estimate


def standardised(values: pd.Series) -> pd.Series:
    """Standard scores, or zeros if the values are all alike. Missing values stay missing."""
    return (values - values.mean()) / (values.std() if values.std() > 1e-9 else np.inf)


def beta_ratings(means: Floats, concentration: float, rng: np.random.Generator) -> Floats:
    """Beta draws, which stay on the scale without moving their mean."""
    means = means.clip(0.02, 0.98)
    return rng.beta(means * concentration, (1 - means) * concentration).round(4)


def direction(test: Estimate, up: str, down: str, neither: str) -> str:
    """The words for a slope that reliably rises, reliably falls, or does neither."""
    return neither if not test.p < ALPHA else up if test.estimate > 0 else down


def slope_row(term: str, test: Estimate, planted: float) -> pd.DataFrame:
    """One replication's test, as the table of power takes it."""
    return pd.DataFrame([dict(effect="slope", term=term, planted=planted, **test._asdict(), p_holm=test.p)])
