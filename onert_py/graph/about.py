"""A model's metadata about its inputs and outputs."""

from dataclasses import dataclass
from typing import Literal

from onert_py.graph.ranges import RealRange


@dataclass(frozen=True, kw_only=True)
class About:
    """Of one input or output. What the model does not say is empty."""

    content: Literal["features", "picture", "boxes", "sound"] | None = None
    mean: tuple[float, ...] = ()
    """With `std`, a raw value x becomes (x - mean) / std. There is one for all channels, or one for each."""
    std: tuple[float, ...] = ()
    fit: Literal["crop", "letterbox"] | None = None
    """With `resize`, how pictures were brought to the input's size in training."""
    resize: Literal["opencv"] | None = None
    sample_rate: int | None = None
    labels: tuple[str, ...] = ()
    """A name for each place along the last axis."""
    value_labels: tuple[str, ...] = ()
    """A name for each value, as for the classes that a detector finds."""
    detector: Literal["yolo", "yolo-end-to-end", "ssd"] | None = None
    """Of an output: the family of detectors that the model says it belongs to."""
    classes: tuple[str, ...] = ()
    """Of a detector's raw output: the names of the classes that decoding it finds."""
    quantized_range: RealRange | None = None
    """Of a float input: the range of the QUANTIZE that it goes straight to."""
    has_fft: bool = False
    """Of an input: whether the model computes spectra itself, and so takes a raw signal."""
    problem: str | None = None
    """Why some of the metadata cannot be used. The model still runs."""
