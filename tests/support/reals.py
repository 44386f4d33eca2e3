"""An oracle from a function of real values, for floats and for quantized tensors alike."""

import numpy as np

from tests.support.models import one_op_model
from tests.support.oracles import definition
from tests.support.table import Case


def _along_axis(tensor, values):
    return np.reshape(values, [-1 if axis == tensor.axis else 1 for axis in range(len(tensor.shape))])


def to_reals(tensor, values):
    values = values.astype(np.float64)
    if tensor.scale is None:
        return values
    return (values - _along_axis(tensor, tensor.zero_point)) * _along_axis(tensor, np.float32(tensor.scale))


def from_reals(tensor, reals):
    if tensor.scale is None:
        return np.asarray(reals).astype(tensor.dtype)
    bounds = np.iinfo(tensor.dtype)
    quantized = np.rint(reals / np.float32(tensor.scale)) + tensor.zero_point
    return np.asarray(np.clip(quantized, bounds.min, bounds.max)).astype(tensor.dtype)


def real_case(op, inputs, y, function, runs=None, steps=1, **options):
    """A Circle operator against `function`, which takes and gives float64."""

    def on_stored_values(*fed):
        fed = iter(fed)
        with np.errstate(all="ignore"):
            return from_reals(
                y, function(*(to_reals(x, next(fed) if x.data is None else x.data) for x in inputs))
            )

    model = one_op_model(op, inputs, y, dialect="circle", **options)
    return Case(model, definition(on_stored_values), runs, steps if y.scale else 0)
