"""Rounds a layer's weights so that its outputs, rather than the weights themselves, change least.

First a ridge regression fits the weights to the inputs that the quantized layers before it really give. Then
they are rounded a column at a time, and the later columns make up for each one's error (GPTQ, Frantar et al.
2022). The bias takes what is left of the mean error.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, Array

# By bits: the least and the greatest value, and the shares of a channel's largest weight to try as its end.
_GRIDS = {8: (-127, 127, (1, 0.99, 0.98, 0.96)), 4: (-8, 7, (1, 0.93, 0.86, 0.79, 0.72, 0.65, 0.55, 0.45))}
_RIDGES = (1e-3, 1e-2, 0.1, 1, 10, np.inf)
_DAMPING = 0.003
_WIDEST_BLOCK, _COVARIANCE_VALUES = 1280, 1 << 22
_SWEEPS = 2


@dataclass(frozen=True, eq=False)
class RoundedWeights:
    values: Array
    """A row of int8 for each channel."""
    scales: Array
    bits: int
    bias_change: Array


class Rows(NamedTuple):
    """A layer's inputs at the same pixels in both models, as [group, pixel, column]."""

    exact: Array
    quantized: Array


def nearest(matrix: Array, bits: int, least_scales: Array) -> RoundedWeights:
    low, high, _ = _GRIDS[bits]
    scales = _scales(matrix, low, high, least_scales)
    values = np.clip(np.rint(matrix / scales[:, None]), low, high).astype(INT8)
    return RoundedWeights(values, scales.astype(FLOAT32), bits, np.zeros(len(matrix)))


def _scales(matrix: Array, low: int, high: int, least: Array | float, share: Array | float = 1) -> Array:
    scales = np.maximum(share * np.maximum(matrix.max(axis=-1) / high, matrix.min(axis=-1) / low), least)
    return np.where(scales > np.finfo(FLOAT32).tiny, scales, 1).astype(FLOAT32).astype(FLOAT64)


class Rounder:
    """For one matrix. `step` is the scale of its input."""

    def __init__(self, matrix: Array, rows: Rows, step: float) -> None:
        groups, count, self._depth = rows.exact.shape
        weights = matrix.reshape(groups, -1, self._depth).astype(FLOAT64)
        self._input_mean = rows.quantized.mean(axis=1, dtype=FLOAT64)[..., None]
        self._output_mean = weights @ rows.exact.mean(axis=1, dtype=FLOAT64)[..., None]
        centred = rows.quantized - self._input_mean.swapaxes(1, 2).astype(FLOAT32)
        # A very wide layer is rounded in blocks of columns, each with its own covariance.
        self._blocks = 1 if self._depth <= _WIDEST_BLOCK else -(-self._depth // _block_width(self._depth))
        halves = np.array_split(self._blocked(centred), 2, axis=2)
        products = [(half.swapaxes(2, 3) @ half).astype(FLOAT64) for half in halves]
        covariance = (products[0] + products[1]) / count
        width = covariance.shape[-1]
        variance = np.einsum("gbii->g", covariance)[:, None, None, None] / self._depth + step**2 / 12
        if self._blocks == 1:
            errors = (rows.exact - rows.quantized) @ weights.swapaxes(1, 2).astype(FLOAT32)
            errors -= errors.mean(axis=1, keepdims=True)
            crosses = [
                x[:, 0].swapaxes(1, 2) @ e for x, e in zip(halves, np.array_split(errors, 2, 1), strict=True)
            ]
            weights = weights + _refit([x[:, 0] for x in products], crosses, count * variance[:, 0])
        self._weights = weights
        # Few rows show few of the directions in which inputs vary, so the others must keep some weight.
        self._covariance = covariance + (_DAMPING + 0.2 * width / count) * variance * np.eye(width)

    def rounded(self, bits: int, least_scales: Array) -> RoundedWeights:
        low, high, shares = _GRIDS[bits]
        groups, channels, _ = self._weights.shape
        least = least_scales.reshape(groups, 1, channels)
        scales = _scales(self._weights[:, None], low, high, least, np.array(shares)[:, None])
        # Each share is tried as a channel of its own.
        wanted = self._blocked((self._weights[:, None] / scales[..., None]).reshape(groups, -1, self._depth))
        values = _compensated(wanted, self._covariance, low, high)
        errors = wanted - values
        losses = ((errors @ self._covariance) * errors).sum(axis=(1, 3)).reshape(scales.shape) * scales**2
        best = losses.argmin(axis=1)
        chosen = (best * channels + np.arange(channels))[:, None, :, None]
        values, wanted = (np.take_along_axis(x, chosen, axis=2) for x in (values, wanted))
        _descend(values, wanted, self._covariance, low, high)
        values = values.swapaxes(1, 2).reshape(groups, channels, -1)[..., : self._depth]
        scales = np.take_along_axis(scales, best[:, None], axis=1)[:, 0]
        bias_change = self._output_mean - (values * scales[..., None]) @ self._input_mean
        matrix = values.reshape(-1, self._depth).astype(INT8)
        return RoundedWeights(matrix, scales.ravel().astype(FLOAT32), bits, bias_change.ravel())

    def _blocked(self, rows: Array) -> Array:
        """From [group, row, column] to [group, block, row, column]."""
        if padding := -self._depth % self._blocks:
            rows = np.pad(rows, ((0, 0), (0, 0), (0, padding)))
        return rows.reshape(*rows.shape[:2], self._blocks, -1).swapaxes(1, 2)


def _block_width(depth: int) -> int:
    return min(max(_COVARIANCE_VALUES // depth, 16), _WIDEST_BLOCK)


def _refit(products: list[Array], crosses: list[Array], unit: Array) -> Array:
    """The change of weights that best predicts the errors. Each half of the rows judges the other's ridge."""
    identity = np.eye(products[0].shape[-1])
    losses = np.zeros((len(_RIDGES), len(unit)))
    for own, other in ((0, 1), (1, 0)):
        powers, directions = np.linalg.eigh(products[own])
        projected = directions.swapaxes(1, 2) @ crosses[own]
        for number, ridge in enumerate(_RIDGES):
            change = directions @ (projected / (powers[..., None] + ridge * unit))
            losses[number] += (change * (products[other] @ change - 2 * crosses[other])).sum(axis=(1, 2))
    ridges = np.minimum(np.array(_RIDGES)[losses.argmin(axis=0)], 1e9)[:, None, None]
    change = np.linalg.solve(products[0] + products[1] + ridges * unit * identity, crosses[0] + crosses[1])
    return np.asarray(change.swapaxes(1, 2))


def _compensated(wanted: Array, covariance: Array, low: int, high: int) -> Array:
    """The columns whose inputs vary most are rounded first, while most others can still make up for them."""
    order = np.argsort(np.einsum("...ii->...i", covariance), axis=-1, kind="stable")
    ordered = np.take_along_axis(np.take_along_axis(covariance, order[..., None], 2), order[..., None, :], 3)
    factor = np.linalg.cholesky(ordered)
    feedback = (
        (factor / np.einsum("...ii->...i", factor)[..., None, :]).swapaxes(2, 3).astype(FLOAT32, order="C")
    )
    columns = np.take_along_axis(wanted, order[..., None, :], 3).swapaxes(2, 3).astype(FLOAT32, order="C")
    values, errors = np.empty_like(columns), np.empty_like(columns)
    for j in reversed(range(order.shape[-1])):
        owed = (feedback[..., j : j + 1, j + 1 :] @ errors[..., j + 1 :, :])[..., 0, :]
        values[..., j, :] = np.clip(np.rint(columns[..., j, :] + owed), low, high)
        errors[..., j, :] = columns[..., j, :] - values[..., j, :]
    return np.take_along_axis(values.swapaxes(2, 3), np.argsort(order)[..., None, :], 3).astype(FLOAT64)


def _descend(values: Array, wanted: Array, covariance: Array, low: int, high: int) -> None:
    """Rounds each column again, now that all the others are known."""
    errors = wanted - values
    for j in list(range(values.shape[-1])) * _SWEEPS:
        owed = (errors @ covariance[..., j, :, None])[..., 0] / covariance[..., j, j, None]
        values[..., j] = np.clip(np.rint(values[..., j] + owed), low, high)
        errors[..., j] = wanted[..., j] - values[..., j]
