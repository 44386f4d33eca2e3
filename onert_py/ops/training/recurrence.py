"""The loop of Circle's GRU, forwards and back through time. The layer on its input is an ordinary one.

A row is one sample at one step. A row of terms is [update, reset, candidate], each with a value per unit.
"""

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.c_fields import I32, Bool
from onert_py.base.records import record
from onert_py.ops.elementwise.real_functions import logistic

KEPT_PER_UNIT = 4
"""The three gates, and the state's term in the candidate."""


@record(eq=True, kw_only=True)
class Recurrence:
    batch: I32
    steps: I32
    units: I32
    time_major: Bool
    returns_sequences: Bool

    def by_step(self, rows: Array) -> Array:
        """A view as [step, sample, values]."""
        if self.time_major:
            return rows.reshape(self.steps, self.batch, -1)
        return rows.reshape(self.batch, self.steps, -1).swapaxes(0, 1)


def gru_loop(
    params: Recurrence,
    terms: Array,
    initial: Array,
    weights: Array,
    bias: Array | None,
    out: Array,
    previous: Array,
    gates: Array,
) -> None:
    """It keeps each row's incoming state and gates for the way back."""
    state = initial.reshape(params.batch, params.units)
    for step, from_input in enumerate(params.by_step(terms)):
        input_z, input_r, input_n = np.hsplit(from_input, 3)
        state_z, state_r, state_n = np.hsplit(state @ weights.T + (0 if bias is None else bias), 3)
        keep, reset = logistic(input_z + state_z), logistic(input_r + state_r)
        candidate = np.tanh(input_n + reset * state_n)
        params.by_step(previous)[step] = state
        params.by_step(gates)[step] = np.hstack([keep, reset, candidate, state_n])
        state = keep * state + (1 - keep) * candidate
        if params.returns_sequences:
            params.by_step(out)[step] = state
    if not params.returns_sequences:
        out[...] = state.reshape(out.shape)


def gru_loop_gradient(
    params: Recurrence,
    gradient: Array,
    weights: Array,
    previous: Array,
    gates: Array,
    of_input_terms: Array,
    of_state_terms: Array,
    of_initial: Array,
) -> None:
    carried = of_initial.reshape(params.batch, params.units)
    carried[...] = 0 if params.returns_sequences else gradient.reshape(carried.shape)
    for step in reversed(range(params.steps)):
        if params.returns_sequences:
            carried += params.by_step(gradient)[step]
        keep, reset, candidate, state_n = np.hsplit(params.by_step(gates)[step], KEPT_PER_UNIT)
        of_n = carried * (1 - keep) * (1 - candidate * candidate)
        of_z = carried * (params.by_step(previous)[step] - candidate) * keep * (1 - keep)
        of_r = of_n * state_n * reset * (1 - reset)
        params.by_step(of_input_terms)[step] = np.hstack([of_z, of_r, of_n])
        params.by_step(of_state_terms)[step] = from_state = np.hstack([of_z, of_r, of_n * reset])
        carried[...] = carried * keep + from_state @ weights
