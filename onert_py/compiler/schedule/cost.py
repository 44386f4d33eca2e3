"""Estimates of instructions, good enough to rank schedules. `profile` counts the real ones."""

from typing import NamedTuple

from onert_py.compiler.schedule.bands import RowRule
from onert_py.graph.step import Step
from onert_py.kernels.target import Target


class _Rates(NamedTuple):
    per_mac: float
    per_value: float
    """For each element that is written, or that is read by a step with no products."""
    tile: int
    """The pixels that share one pass over the weights."""
    per_moved_byte: float
    per_summed_mac: float
    """In a dense layer that takes rows as they come."""


_RATES = {
    "dsp": _Rates(0.9, 8, 2, 0.7, 2.0),
    "thumb2": _Rates(2.1, 12, 2, 0.7, 2.8),
    "helium": _Rates(0.17, 6.5, 2, 0.2, 0.5),
    "thumb1": _Rates(3.6, 40, 1, 1.0, 5.0),
    "rv32": _Rates(2.85, 20, 3, 1.0, 3.5),
}
_PLAIN = _Rates(2.5, 20, 2, 0.7, 3.0)
_PER_CALL, _PER_GUARD = 110, 4


def whole_cost(step: Step, target: Target) -> float:
    rates = _RATES.get(target.isa, _PLAIN)
    values = (
        sum(y.size for y in step.outputs) if step.macs else max((x.size for x in step.operands), default=0)
    )
    return _PER_CALL + step.macs * rates.per_mac + values * rates.per_value


def banded_cost(rule: RowRule, bands: int, turns: int) -> float:
    """Of a step in so many bands, within a loop of so many turns."""
    step, rates = rule.stage.step, _RATES.get(rule.target.isa, _PLAIN)
    cost = whole_cost(step, rule.target) + bands * _PER_CALL + turns * _PER_GUARD * (1 + 2 * (rule.reach > 1))
    if rule.accumulates:
        return cost + step.macs * max(rates.per_summed_mac - rates.per_mac, 0)
    # A tile that is not full still loads every weight.
    pixels = -(-step.outputs[0].size // step.outputs[0].shape[-1] // bands)
    return cost + step.macs * rates.per_mac * 0.5 * (-pixels % rates.tile) / pixels


def sliding_cost(target: Target, nbytes: int, times: int) -> float:
    return times * (_PER_CALL // 3 + nbytes * _RATES.get(target.isa, _PLAIN).per_moved_byte) if nbytes else 0
