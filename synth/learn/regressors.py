"""Regressors of ratings from 0 to 1 (Reichel, Kleber and Winkelmann, 2009, section 4.2), as plain data."""

import math
import warnings
from collections.abc import Sequence

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError, check_choice
from synth.learn.predictors import Interactions, Network, Predictor, Projection, Scaler, pairwise_terms
from synth.seeds import stream

REGRESSORS = ("interactions", "network")
VARIANCE = 0.99
EPOCHS = 300
#: A batch costs about the same whatever its size, so more answers make the batches larger, not more numerous.
SMALLEST_BATCH, MOST_BATCHES = 200, 12


def _principal_components(z: Floats) -> Projection:
    """The fewest components that explain ``VARIANCE`` of the standardised features."""
    from sklearn.decomposition import PCA

    if not np.ptp(z, axis=0).any():
        raise SynthError("every example has the same features; add examples that differ")
    fitted = PCA(VARIANCE, svd_solver="full").fit(z)
    return Projection(mean=fitted.mean_, components=fitted.components_)


def _network(z: Floats, y: Floats, seed: int) -> Network:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    fitted = MLPRegressor(
        hidden_layer_sizes=(z.shape[1],),
        activation="logistic",
        solver="sgd",
        learning_rate="adaptive",
        learning_rate_init=0.1,
        alpha=0,
        batch_size=min(max(math.ceil(len(z) / MOST_BATCHES), SMALLEST_BATCH), len(z)),
        max_iter=EPOCHS,
        tol=1e-6,
        random_state=int(stream(seed, "network").integers(2**31)),
    )
    with warnings.catch_warnings():
        # The paper trains for a fixed number of epochs, converged or not.
        warnings.simplefilter("ignore", ConvergenceWarning)
        fitted.fit(z, y)
    return Network(
        hidden_weights=fitted.coefs_[0],
        hidden_biases=fitted.intercepts_[0],
        weights=fitted.coefs_[1][:, 0],
        intercept=fitted.intercepts_[1][0],
    )


def _interactions(z: Floats, y: Floats) -> Interactions:
    from sklearn.linear_model import LinearRegression

    fitted = LinearRegression().fit(pairwise_terms(z), y)
    return Interactions(weights=fitted.coef_, intercept=fitted.intercept_)


def fit_regressor(kind: str, x: Floats, y: Floats, features: Sequence[str], *, seed: int = 0) -> Predictor:
    """Fit one of ``REGRESSORS`` to ``x`` (examples x ``features``, NaN where undefined) and ratings ``y``.

    The features are standardised and reduced to their principal components. The network has one logistic
    hidden unit for each of those. Predictions are held within 0 to 1.
    """
    check_choice("regressor", kind, REGRESSORS)
    scaler = Scaler.fit(x)
    projection = _principal_components(scaler(x))
    z = projection(scaler(x))
    estimator = _network(z, y, seed) if kind == "network" else _interactions(z, y)
    return Predictor(
        features=tuple(features), scaler=scaler, projection=projection, estimator=estimator, link="clip"
    )
