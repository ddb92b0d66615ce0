"""Fitted predictors as plain data, evaluated with NumPy alone.

A predictor standardises its features, may project them, computes one number from them, and maps that number
through a link. Inputs are examples x features, with NaN for an undefined feature.
"""

from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    PositiveFloat,
    model_validator,
)

from synth.arrays import Floats


def _numbers(dimensions: int, value: Any) -> Floats:
    array = np.array(value)
    if array.dtype.kind not in "iuf" or array.ndim != dimensions or not array.size:
        raise ValueError(f"should be a {'list' if dimensions == 1 else 'table'} of numbers")
    if not np.isfinite(array).all():
        raise ValueError("should hold only finite numbers")
    array = array.astype(float)
    array.flags.writeable = False
    return array


_as_lists = PlainSerializer(lambda array: array.tolist())
Vector = Annotated[Floats, PlainValidator(partial(_numbers, 1)), _as_lists]
Matrix = Annotated[Floats, PlainValidator(partial(_numbers, 2)), _as_lists]
Kernel = Literal["linear", "rbf", "poly", "sigmoid"]


class PlainData(BaseModel):
    """A validated record that cannot change."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def logistic(values: Floats) -> Floats:
    """1 / (1 + exp(-values)), without overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def pairwise_terms(x: Floats) -> Floats:
    """The columns of ``x``, then the product of each pair of them: (0, 1), (0, 2), ..., (1, 2), ..."""
    first, second = np.triu_indices(x.shape[1], 1)
    return np.hstack([x, x[:, first] * x[:, second]])


def kernel_matrix(kernel: Kernel, a: Floats, b: Floats, gamma: float) -> Floats:
    """LIBSVM's kernels between the rows of ``a`` and of ``b``, with degree 3 and no constant term."""
    # In place, since the feature search would otherwise spend longer getting memory than computing.
    dots = (a if kernel == "linear" else gamma * a) @ b.T
    if kernel == "rbf":
        dots *= 2
        dots -= gamma * (a * a).sum(axis=1)[:, None]
        dots -= gamma * (b * b).sum(axis=1)
        return np.exp(dots, out=dots)
    if kernel == "poly":
        dots *= dots * dots
    return np.tanh(dots, out=dots) if kernel == "sigmoid" else dots


class Scaler(PlainData):
    """Standard scores. An undefined value counts as average; ``limit`` caps the scores on both sides."""

    mean: Vector
    scale: Vector
    limit: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.mean.shape != self.scale.shape or (self.scale <= 0).any():
            raise ValueError("each mean needs one positive scale")
        return self

    @classmethod
    def fit(cls, x: Floats, *, limit: float | None = None) -> Self:
        """The mean and standard deviation of each column's defined values. A constant column gets scale 1."""
        known = np.isfinite(x)
        count = np.maximum(known.sum(axis=0), 1)
        mean = np.where(known, x, 0).sum(axis=0) / count
        spread = np.sqrt((np.where(known, x - mean, 0) ** 2).sum(axis=0) / count)
        varies = spread > 1e-12 * np.maximum(np.abs(mean), 1)
        return cls(mean=mean, scale=np.where(varies, spread, 1.0), limit=limit)

    def __call__(self, x: Floats) -> Floats:
        z = np.where(np.isfinite(x), (x - self.mean) / self.scale, 0.0)
        return z if self.limit is None else np.clip(z, -self.limit, self.limit)


class Projection(PlainData):
    """Principal components: one row of ``components`` each."""

    mean: Vector
    components: Matrix

    def __call__(self, z: Floats) -> Floats:
        return (z - self.mean) @ self.components.T


class Linear(PlainData):
    """A weighted sum: linear or logistic regression, or a linear support vector machine."""

    kind: Literal["linear"] = "linear"
    weights: Vector
    intercept: float = 0.0

    def __call__(self, z: Floats) -> Floats:
        return z @ self.weights + self.intercept


class Interactions(PlainData):
    """A weighted sum of :func:`pairwise_terms`."""

    kind: Literal["interactions"] = "interactions"
    weights: Vector
    intercept: float = 0.0

    def __call__(self, z: Floats) -> Floats:
        return pairwise_terms(z) @ self.weights + self.intercept


class KernelMachine(PlainData):
    """A support vector machine, with one weight for each row of ``support``."""

    kind: Literal["svm"] = "svm"
    kernel: Kernel
    gamma: PositiveFloat
    support: Matrix
    weights: Vector
    intercept: float = 0.0

    def __call__(self, z: Floats) -> Floats:
        return kernel_matrix(self.kernel, z, self.support, self.gamma) @ self.weights + self.intercept


class Network(PlainData):
    """One logistic hidden layer (``hidden_weights`` is inputs x units) and one linear output."""

    kind: Literal["network"] = "network"
    hidden_weights: Matrix
    hidden_biases: Vector
    weights: Vector
    intercept: float = 0.0

    def __call__(self, z: Floats) -> Floats:
        return logistic(z @ self.hidden_weights + self.hidden_biases) @ self.weights + self.intercept


Estimator = Annotated[Linear | Interactions | KernelMachine | Network, Field(discriminator="kind")]


class Predictor(PlainData):
    """Named features in, one number out. The link ``clip`` holds that number within 0 to 1."""

    features: tuple[str, ...] = Field(min_length=1)
    scaler: Scaler
    projection: Projection | None = None
    estimator: Estimator
    link: Literal["identity", "logistic", "clip"] = "identity"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not len(self.features) == len(set(self.features)) == len(self.scaler.mean):
            raise ValueError("each feature should be named once, and have one mean")
        try:
            self.decision(np.zeros((1, len(self.features))))
        except ValueError as error:
            raise ValueError("the sizes of the weights do not match the features") from error
        return self

    def decision(self, x: Floats) -> Floats:
        """The output before the link. The columns of ``x`` are ``features``, in order."""
        z = self.scaler(x)
        return self.estimator(self.projection(z) if self.projection else z)

    def __call__(self, x: Floats) -> Floats:
        value = self.decision(x)
        if self.link == "clip":
            return np.clip(value, 0, 1)
        return logistic(value) if self.link == "logistic" else value

    def contributions(self, x: Floats) -> Floats:
        """How far each feature moves the decision from where an average value would leave it.

        For a linear estimator this is weight times standard score.
        """
        count = len(self.features)
        averaged = np.where(np.eye(count, dtype=bool), np.nan, x[:, None, :]).reshape(-1, count)
        return self.decision(x)[:, None] - self.decision(averaged).reshape(-1, count)
