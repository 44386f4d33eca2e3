"""An input image as a vector kernel reads it: padded, and converted to operands."""

from typing import NamedTuple

from onert_py.base.arrays import Shape
from onert_py.base.c_fields import I32, Bool
from onert_py.base.records import record
from onert_py.cores.host.instruction_sets import InstructionSet
from onert_py.graph import Tensor
from onert_py.kernels.form import Call, Scratch


class Operands(NamedTuple):
    """How a tensor's elements become a kernel's operands."""

    isa: InstructionSet
    x: Tensor
    element_bytes: int
    flip: int
    """What a byte is XORed with."""
    zero: int
    """The flipped byte that stands for padding."""
    zeros: Tensor | None = None
    """Where it differs from image to image: hybrid.h's `RoundedSample` for each."""


@record(kw_only=True)
class StagingParams:
    images: I32
    rows: I32
    row_bytes: I32
    start: I32
    image_step: I32
    row_step: I32
    fill_bytes: I32
    flip: I32
    zero: I32
    zero_varies: Bool
    widens: Bool
    """Bytes become int16, less `zero`."""


@record(kw_only=True)
class Staged:
    """Steps are in bytes."""

    calls: tuple[Call, ...]
    operand: Tensor | Scratch
    scratch_bytes: int
    image_step: int
    row_step: int
    pixel_step: int
    element_step: int
    zero: int
    flip: int
    """What the reader has yet to XOR each byte with."""


def stage(
    operands: Operands, shape: Shape, pads: Shape, extents: Shape, overrun: int, reader_flips: bool = False
) -> Staged:
    """Place an image of `shape` at `pads` within `extents`, with `overrun` readable bytes after the end."""
    images, height, width, depth = shape
    element = operands.element_bytes
    widens = element > operands.x.dtype.itemsize
    is_padded = extents != (height, width)
    row_step = extents[1] * depth * element
    image_step = extents[0] * row_step
    size = images * image_step + overrun
    params = StagingParams(
        images=images if is_padded else 1,
        rows=height if is_padded else 1,
        row_bytes=width * depth * operands.x.dtype.itemsize if is_padded else operands.x.nbytes,
        start=pads[0] * row_step + pads[1] * depth * element,
        image_step=image_step,
        row_step=row_step,
        fill_bytes=size if is_padded else 0,
        flip=operands.flip,
        zero=operands.zero,
        zero_varies=is_padded and operands.zeros is not None,
        widens=widens,
    )
    io = (operands.x, Scratch(), operands.zeros) if operands.zeros else (operands.x, Scratch())
    is_needed = is_padded or widens or overrun or (operands.flip and not reader_flips)
    return Staged(
        calls=(Call(operands.isa.kernel("stage"), params, io),) if is_needed else (),
        operand=Scratch() if is_needed else operands.x,
        scratch_bytes=size if is_needed else 0,
        image_step=image_step,
        row_step=row_step,
        pixel_step=depth * element,
        element_step=element,
        zero=0 if widens else operands.zero,
        flip=0 if is_needed else operands.flip,
    )
