"""Losses and optimizers, with onert-micro's formulas."""

from enum import IntEnum

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.base.c_fields import F32, I32, Bool
from onert_py.base.records import record
from onert_py.errors import InputError

# The places in the array of counters. The first two are a checkpoint's tail.
NUM_STEP, NUM_EPOCH, SAMPLES, HAS_MOMENTS, COUNTERS = range(5)

TINY = 1e-31
"""onert-micro adds it to a probability, to keep the logarithm finite."""
MARGIN = 1e-7
"""A binary probability stays this far from 0 and 1, as in Keras: float32 has no finer steps below 1."""
# The moments of a dead unit would decay into subnormal numbers, which are slow and move nothing.
_NEGLIGIBLE = 1e-30


class Loss(IntEnum):
    """Numbered as onert-micro's OMLoss."""

    BINARY_CROSS_ENTROPY = 0
    CROSS_ENTROPY = 1
    MSE = 2
    MAE = 3
    SPARSE_CROSS_ENTROPY = 4


@record(eq=True, kw_only=True)
class LossParams:
    loss: I32
    num_rows: I32
    row_size: I32
    reaches_logits: Bool
    """The gradient is that of the softmax's or the logistic's input, which survives a probability of 0."""
    beta: F32
    """That softmax's."""
    counts_sample: Bool
    """Of a model's several outputs, one does."""


def loss_gradient(
    params: LossParams, y: Array, target: Array, total: Array, counters: Array, out: Array
) -> None:
    """It adds the loss to `total`."""
    y = y.reshape(params.num_rows, params.row_size)
    z = one_hot(target, params.row_size) if params.loss == Loss.SPARSE_CROSS_ENTROPY else target
    z = z.reshape(y.shape)
    total += loss_of(params.loss, y.ravel(), z.ravel())
    counters[SAMPLES] += params.counts_sample
    out[...] = _derivative(params, y, z).reshape(out.shape)


def one_hot(classes: Array, count: int) -> Array:
    """Along a new last axis."""
    matches: Array = classes[..., None] == np.arange(count)
    if not (is_class := matches.any(axis=-1)).all():
        raise InputError(f"a target is {classes[~is_class][0]:g}, but the classes are 0 to {count - 1}")
    return matches.astype(FLOAT32)


def loss_of(loss: int, y: Array, z: Array) -> Array:
    """Each sample lies along the last axis. Classes are one-hot."""
    if loss == Loss.MSE:
        return np.asarray(np.square(y - z).mean(axis=-1))
    if loss == Loss.MAE:
        return np.asarray(np.abs(y - z).mean(axis=-1))
    if loss == Loss.BINARY_CROSS_ENTROPY:
        yes, no = np.maximum(y, MARGIN), np.maximum(1 - y, MARGIN)
        return np.asarray(-(z * np.log(yes) + (1 - z) * np.log(no)).mean(axis=-1))
    return np.asarray(-(z * np.log(y + TINY)).sum(axis=-1))


def _derivative(params: LossParams, y: Array, z: Array) -> Array:
    if params.loss == Loss.MSE:
        return np.asarray(2 * (y - z) / y.size)
    if params.loss == Loss.MAE:
        return np.asarray(np.sign(y - z) / y.size)
    if params.loss == Loss.BINARY_CROSS_ENTROPY:
        spread = 1 if params.reaches_logits else np.maximum(y * (1 - y), MARGIN)
        return np.asarray((y - z) / spread / y.size)
    if params.reaches_logits:
        return np.asarray(params.beta * (y * z.sum(axis=-1, keepdims=True) - z))
    return np.asarray(-z / (y + TINY))


@record(eq=True, kw_only=True)
class UpdateParams:
    """The weights that learn are `count` from `first` on, in each of `runs` runs of `run_size`."""

    runs: I32
    run_size: I32
    first: I32
    count: I32
    learning_rate: F32
    beta: F32
    beta_squares: F32
    epsilon: F32

    def learning(self, weights: Array) -> Array:
        return weights.reshape(self.runs, self.run_size)[:, self.first : self.first + self.count]


def sgd_update(params: UpdateParams, counters: Array, weights: Array, total: Array) -> None:
    if samples := int(counters[SAMPLES]):
        part = params.learning(weights)
        part -= (params.learning_rate * total / samples).reshape(part.shape)
        total[...] = 0


def adam_update(
    params: UpdateParams, counters: Array, weights: Array, total: Array, m: Array, v: Array
) -> None:
    """Unlike the textbook's, it takes the sum of the batch's gradients, and has epsilon inside the root."""
    if counters[SAMPLES]:
        beta, squares, step = np.array([params.beta, params.beta_squares, counters[NUM_STEP] + 1], FLOAT32)
        m[...] = beta * m + (1 - beta) * total
        v[...] = squares * v + (1 - squares) * total * total
        m[np.abs(m) < _NEGLIGIBLE], v[v < _NEGLIGIBLE] = 0, 0
        move = m / (1 - beta**step) / np.sqrt(v / (1 - squares**step) + params.epsilon)
        part = params.learning(weights)
        part -= (params.learning_rate * move).reshape(part.shape)
        total[...] = 0


@record(eq=True)
class BatchEnd:
    leaves_moments: Bool


def end_batch(params: BatchEnd, counters: Array) -> None:
    if counters[SAMPLES]:
        counters[NUM_STEP] += 1
        counters[SAMPLES], counters[HAS_MOMENTS] = 0, params.leaves_moments
