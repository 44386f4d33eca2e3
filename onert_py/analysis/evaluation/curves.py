"""How well a score tells two kinds of sample apart."""

from collections.abc import Sequence

import numpy as np

_POINTS_KEPT = 400


def roc(
    negatives: Sequence[float], positives: Sequence[float]
) -> tuple[float | None, list[tuple[float, float]]]:
    """The area under the curve, in which a tie counts half; and enough of its points to draw it."""
    if not len(negatives) or not len(positives):
        return None, []
    thresholds = np.unique(np.concatenate([negatives, positives]))[::-1]
    false, true = (
        np.append(0, 1 - np.searchsorted(np.sort(scores), thresholds) / len(scores))
        for scores in (negatives, positives)
    )
    kept = np.unique(np.searchsorted(false + true, np.linspace(0, 2, _POINTS_KEPT)).clip(max=len(false) - 1))
    return float(np.trapezoid(true, false)), list(zip(false[kept].tolist(), true[kept].tolist(), strict=True))
