"""Finds the image of a model that a board can run: the one linked into it, or one that fits its memory."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace

from onert_py.board.firmware import NOT_LOADED, Firmware
from onert_py.compiler.link import Image, Memory
from onert_py.errors import UnsupportedError
from onert_py.export.interpreter.compiling import linked_for
from onert_py.export.interpreter.image_writer import image_bytes
from onert_py.export.interpreter.runtime import Runtime
from onert_py.export.preparation import Prepared
from onert_py.graph import Tensor
from onert_py.graph.step import State
from onert_py.kernels.target import MOST_COMPACT, Target

# A float multiply-add takes about half of this on a 16 MHz core with no FPU.
_SECONDS_PER_WORK = 10e-6
# A row schedule lengthens the image, which leaves less for the arena than it was made for.
_SCHEDULES_TRIED = 3


@dataclass(frozen=True, eq=False)
class FittedImage:
    image: Image
    content: bytes
    runtime: Runtime
    missing_kernels: tuple[str, ...]
    is_linked: bool = False
    is_shrunk: bool = False
    """It gave up speed to fit the board's memory."""

    @property
    def sent_bytes(self) -> int:
        """They start the board's memory, and the arena follows them."""
        return 0 if self.is_linked else len(self.content)

    @property
    def memory_bytes(self) -> int:
        return self.sent_bytes + self.image.arena_bytes

    @property
    def longest_seconds(self) -> float:
        """For one run, on the slowest board."""
        return _SECONDS_PER_WORK * sum(step.work for step in self.image.program.steps)

    def offset(self, tensor: Tensor) -> int:
        """In the board's memory. The tensor must be no constant."""
        region, offset, _ = self.image.address(tensor)
        assert isinstance(region, State | Memory)
        start = self.image.state_offsets[region.key] if isinstance(region, State) else 0
        return self.sent_bytes + start + offset


def fitted_image(prepared: Prepared, firmware: Firmware, target: Target) -> FittedImage:
    """`target` has the user's own limits. The core is the firmware's."""
    attempts = _Attempts(prepared, firmware)
    if linked := attempts.as_linked(target):
        if linked.memory_bytes > firmware.memory_bytes:
            raise UnsupportedError(
                f"the linked model's arena takes {linked.memory_bytes:,} bytes, and onert_serve was given "
                f"{firmware.memory_bytes:,}. Give it more, or compile the model with --ram."
            )
        return linked
    too_large: list[FittedImage] = []
    for each in attempts.fastest_first(target):
        if each.memory_bytes <= firmware.memory_bytes:
            return replace(each, is_shrunk=bool(too_large))
        too_large.append(each)
    if not too_large:
        raise attempts.errors[0]
    raise UnsupportedError(_why_too_large(min(too_large, key=lambda each: each.memory_bytes), firmware))


class _Attempts:
    def __init__(self, prepared: Prepared, firmware: Firmware) -> None:
        self._prepared, self._firmware = prepared, firmware
        self._made: dict[Target, FittedImage | None] = {}
        self.errors: list[UnsupportedError] = []

    def as_linked(self, target: Target) -> FittedImage | None:
        """The linked image is this model if compiling it again gives the same checksum."""
        firmware = self._firmware
        if firmware.linked_status:
            return None
        others = [] if target.ram else [replace(target, ram=firmware.linked_arena_bytes), _least(target)]
        for each in filter(None, map(self._compiled, [target, *others])):
            if struct.unpack_from("<I", each.content, 4) == (firmware.linked_checksum,):
                return replace(each, is_linked=True)
        return None

    def fastest_first(self, target: Target) -> Iterator[FittedImage]:
        for compactness in range(MOST_COMPACT + 1):
            compact = replace(target, compactness=compactness)
            if last := self._compiled(compact):
                yield last
            if target.ram:
                continue
            for _ in range(_SCHEDULES_TRIED):
                left = self._firmware.memory_bytes - last.sent_bytes if last else 0
                if left > 0 and (last := self._compiled(replace(compact, ram=left))):
                    yield last
            if least := self._compiled(_least(compact)):
                yield least

    def _compiled(self, target: Target) -> FittedImage | None:
        if target not in self._made:
            prepared, runtime = self._prepared, self._firmware.runtime
            try:
                image, missing = linked_for(runtime, prepared, target)
                content = image_bytes(image, runtime, prepared.specs, prepared.stream)
                self._made[target] = FittedImage(image, content, runtime, missing)
            except UnsupportedError as error:
                self._made[target] = None
                self.errors.append(error.with_traceback(None))
        return self._made[target]


def _least(target: Target) -> Target:
    return replace(target, ram="min")


def _why_too_large(smallest: FittedImage, firmware: Firmware) -> str:
    if firmware.linked_status == NOT_LOADED:
        remedy = "link the model into the firmware with `onert-py compile` and onert_serve_linked"
    elif firmware.linked_status:
        remedy = f"compile the linked image again, since onert_load refuses it with {firmware.linked_status}"
    else:
        remedy = "link this model in: the linked image is of another, or was compiled with other options"
    return (
        f"the model takes at least {smallest.memory_bytes:,} bytes of the board's RAM, of which "
        f"{smallest.sent_bytes:,} are its image, and onert_serve was given {firmware.memory_bytes:,}. "
        f"Give it more, or {remedy}."
    )
