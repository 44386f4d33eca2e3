"""Chooses which layers get four-bit weights, to lose the least within a budget of flash."""

from collections.abc import Callable, Sequence

import numpy as np

from onert_py.errors import UnsupportedError
from onert_py.quantize.quantizer import Quantizer
from onert_py.quantize.samples import Progress, Samples
from onert_py.quantize.search import Candidate, best_candidate, layer_noises

_KNAPSACK_STEPS = 4096


def within_flash(
    choices: Sequence[Quantizer],
    budget: int,
    allows_int4: bool,
    flash_of: Callable[[Candidate], int],
    samples: Samples,
    held_out: Samples,
    progress: Progress,
) -> Candidate:
    """`flash_of` gives a size that fits, or else the least."""
    quantizer = choices[0]
    widths = [8] * len(quantizer.layers)
    savings = np.array(
        [x.matrix.size // 2 * (allows_int4 and x.has_int4_kernel) for x, *_ in quantizer.layers], int
    )
    costs, wanted = None, 0
    while True:
        # Plain rounding shows at little cost whether these widths can fit.
        flash = flash_of(Candidate(quantizer, quantizer.nearest(widths)))
        if flash <= budget:
            candidate = best_candidate(choices, widths, samples, held_out, progress)
            if (flash := flash_of(candidate)) <= budget:
                return candidate
        saved = int(savings[np.equal(widths, 4)].sum())
        if saved == savings.sum():
            raise UnsupportedError(
                f"the model does not fit {budget:,} bytes of flash: the least is {flash:,} bytes"
                + ", with every weight in four bits" * bool(saved)
            )
        wanted = max(wanted, saved) + flash - budget
        if wanted >= savings.sum():
            is_narrow = savings > 0
        else:
            costs = _costs_of_narrowing(quantizer, samples, held_out, progress) if costs is None else costs
            is_narrow = cheapest_cover(savings, costs, wanted)
        widths = np.where(is_narrow, 4, 8).tolist()


def _costs_of_narrowing(
    quantizer: Quantizer, samples: Samples, held_out: Samples, progress: Progress
) -> list[float]:
    """The noise that each layer adds with four bits in place of eight."""
    count = len(quantizer.layers)
    wide = quantizer.nearest([8] * count)
    narrow = list(wide)
    for layer, uses in enumerate(quantizer.layers):
        widths = [8, 4 if uses[0].has_int4_kernel else 8]
        wide[layer], narrow[layer] = quantizer.fitted(layer, widths, wide, samples)
        progress("Trying four bits", layer + 1, count)
    before = layer_noises(Candidate(quantizer, wide), held_out, progress, "Measuring eight bits")
    after = layer_noises(Candidate(quantizer, narrow), held_out, progress, "Measuring four bits")
    # Noise is measured on few samples, so a layer may seem to lose nothing.
    return [max(b - a, b / 16) for a, b in zip(before, after, strict=True)]


def cheapest_cover(savings: Sequence[int] | np.ndarray, costs: Sequence[float], wanted: int) -> np.ndarray:
    """Which items to take, so that their savings reach `wanted` at the least cost. All together must."""
    unit = -(-wanted // _KNAPSACK_STEPS)
    goals = np.arange(-(-wanted // unit) + 1)
    least = np.where(goals, np.inf, 0)
    taken = np.zeros((len(goals), len(savings)), bool)
    for item, (saving, cost) in enumerate(zip(savings, costs, strict=True)):
        rest = np.maximum(goals - saving // unit, 0)
        is_better = least[rest] + cost < least
        least, taken = (
            np.where(is_better, least[rest] + cost, least),
            np.where(is_better[:, None], taken[rest], taken),
        )
        taken[is_better, item] = True
    return np.asarray(taken[-1] if np.isfinite(least[-1]) else np.greater(savings, 0))
