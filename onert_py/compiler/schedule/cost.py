"""Estimates of instructions, good enough to rank schedules. `profile` counts the real ones."""

from onert_py.graph.step import Step
from onert_py.kernels.bands import RowRule
from onert_py.kernels.target import Target

_PER_CALL, _PER_GUARD = 110, 4


def whole_cost(step: Step, target: Target) -> float:
    costs = target.core.costs
    values = (
        sum(y.size for y in step.outputs) if step.macs else max((x.size for x in step.operands), default=0)
    )
    return _PER_CALL + step.macs * costs.per_mac + values * costs.per_value


def banded_cost(rule: RowRule, bands: int, iterations: int) -> float:
    """Of a step in so many bands, within a loop of so many iterations."""
    step, costs = rule.stage.step, rule.target.core.costs
    cost = (
        whole_cost(step, rule.target)
        + bands * _PER_CALL
        + iterations * _PER_GUARD * (1 + 2 * (rule.reach > 1))
    )
    if rule.accumulates:
        return cost + step.macs * max(costs.per_accumulated_mac - costs.per_mac, 0)
    # A tile that is not full still loads every weight.
    pixels = -(-step.outputs[0].size // step.outputs[0].shape[-1] // bands)
    return cost + step.macs * costs.per_mac * 0.5 * (-pixels % costs.tile_pixels) / pixels


def sliding_cost(target: Target, nbytes: int, times: int) -> float:
    return times * (_PER_CALL // 3 + nbytes * target.core.costs.per_moved_byte) if nbytes else 0
