"""What a model says of its scores: whether they are probabilities, and where a single one is cut."""

import numpy as np

from onert_py.errors import InputError
from onert_py.interpreter import EntryPoint

_KEEP_VALUES = ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE", "EXPAND_DIMS")
# A quantized range is nudged so that it holds zero exactly, and so may pass 0 or 1 by a little.
_SLACK = 0.01


def last_operator(net: EntryPoint, output: int) -> str | None:
    """The operator that computes an output's values."""
    subgraph = net._program.subgraph
    index = subgraph.outputs[output]
    for node in reversed(subgraph.nodes):
        if index in node.outputs:
            if node.op not in _KEEP_VALUES:
                return node.op
            index = node.inputs[0]
    return None


class SingleScore:
    """Decides between two classes by one score, which may be a probability, a logit or neither."""

    def __init__(self, net: EntryPoint, output: int, cutoff: float | None) -> None:
        self._cutoff, self._is_outside, self._is_disputed = cutoff, False, False
        spec = net.outputs[output]
        if spec.scale and last_operator(net, output) not in ("LOGISTIC", "SOFTMAX"):
            limits = np.iinfo(spec.dtype)
            self._is_outside = not all(
                _may_be_probability(spec.scale * (end - spec.zero_point)) for end in (limits.min, limits.max)
            )

    def decide(self, score: float) -> tuple[int, float]:
        """The class, and the score to show: that class's probability, if the score is one."""
        if self._cutoff is not None:
            return int(score > self._cutoff), score
        self._is_outside |= not _may_be_probability(score)
        self._is_disputed |= 0 < score <= 0.5
        if self._is_outside and self._is_disputed:
            raise InputError(
                "the model's one score reaches outside 0 to 1, so it is not a probability. Say with --cutoff "
                "above which score a sample is of class 1; for a logit, that is 0. If the score is a value "
                "to predict, pass --task regression."
            )
        return (1, score) if score > 0.5 else (0, 1 - score if score >= 0 else score)


def _may_be_probability(score: float) -> bool:
    return -_SLACK <= score <= 1 + _SLACK
