"""How much flash an export takes, and the search for the fastest one that fits."""

import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from onert_py.base.files import write_folder
from onert_py.compiler.constants import constant_bytes
from onert_py.compiler.link import Image
from onert_py.cores.chip import Chip
from onert_py.cores.common.toolchain import FLAGS, run_tool
from onert_py.cores.table import COMMON_CHIPS
from onert_py.errors import UnsupportedError
from onert_py.export.literals import Constants
from onert_py.export.planning import device_image
from onert_py.export.sources import ModelSources, model_sources
from onert_py.graph import Node, Tensor
from onert_py.graph.program import Program, Stage, advice_on_size
from onert_py.kernels.form import Lowered, Part, all_calls
from onert_py.kernels.lowerings import lower
from onert_py.kernels.target import ANY_CORE, MOST_COMPACT, Target
from onert_py.limits import DEFAULT_LIMITS, Limits

# The estimate of code size when no compiler is installed.
_SHARED_BYTES, _BYTES_PER_KERNEL, _BYTES_PER_CALL = 4500, 700, 32
# A compiler may fold an array's first few values into the code.
_ENOUGH_VALUES = 256


class Flash(NamedTuple):
    """Of the model's object file, so without what it takes from the C library."""

    total: int
    constants: int
    measured_for: str | None
    """The core that GCC built it for, at -O2. None if no compiler is installed, and the code is estimated."""


FlashBytes: TypeAlias = Callable[[Image], int]
_Move: TypeAlias = tuple[Node, int]
"""A node, and a compactness at which it takes less flash."""


def exported_bytes(printer: Callable[[Image], ModelSources]) -> FlashBytes:
    return lambda image: flash_use(printer(image), image.compiled.target).total


_PLAIN = exported_bytes(lambda image: model_sources(image, "net"))


def flash_use(sources: ModelSources, target: Target) -> Flash:
    chips = [target.core] if isinstance(target.core, Chip) else COMMON_CHIPS[: None if target.flash else 1]
    constants = sources.constants.nbytes
    sizes = [
        (object_bytes(sources.files(_ENOUGH_VALUES), f"{sources.name}.c", chip), chip.name) for chip in chips
    ]
    if measured := [(size, core) for size, core in sizes if size is not None]:
        total, core = max(measured)
        return Flash(total, constants, core)
    calls = sources.kernels
    code = _SHARED_BYTES + _BYTES_PER_KERNEL * len(set(calls)) + _BYTES_PER_CALL * len(calls)
    return Flash(constants + code, constants, None)


def object_bytes(files: Mapping[str, Iterable[str]], source: str, chip: Chip) -> int | None:
    """The flash that one of the files compiles to. None if the core's compiler is not installed."""
    if chip.toolchain.missing_packages():
        return None
    with tempfile.TemporaryDirectory() as folder:
        write_folder(folder, files)
        run_tool([*chip.compiler, *FLAGS, "-c", source, "-o", "model.o"], Path(folder))
        sizes = run_tool([f"{chip.toolchain.prefix}size", "model.o"], Path(folder))
    text, data, *_ = sizes.splitlines()[1].split()
    return int(text) + int(data)


def fitted_export(
    program: Program, target: Target, limits: Limits = DEFAULT_LIMITS, size_of: FlashBytes = _PLAIN
) -> Image:
    """`device_image`, with as few compact layers as `target.flash` allows. The error gives the least."""
    image, flash = smallest_or_fitting(program, target, limits, size_of)
    require_flash(program, target, flash)
    return image


def require_flash(program: Program, target: Target, flash: int | None) -> None:
    """`flash` is what `smallest_or_fitting` gave."""
    if flash is not None and target.flash is not None and flash > target.flash:
        reason = f"the model does not fit {target.flash:,} bytes of flash: the least is {flash:,} bytes"
        raise UnsupportedError(". ".join(filter(None, [reason, advice_on_size(program)])))


def smallest_or_fitting(
    program: Program, target: Target, limits: Limits = DEFAULT_LIMITS, size_of: FlashBytes = _PLAIN
) -> tuple[Image, int | None]:
    """The fastest export that fits or else the smallest, and its flash if the target has a limit."""
    fastest, limit = device_image(program, target, limits), target.flash
    if limit is None:
        return fastest, None

    @cache
    def within_ram(choice: Target) -> Image | None:
        try:
            return fastest if choice == target else device_image(program, choice, limits)
        except UnsupportedError:
            # Unpacking weights takes scratch, which the target's RAM may not hold.
            return None

    @cache
    def attempt(choice: Target) -> tuple[Image, int]:
        image = within_ram(choice)
        return (image, size_of(image)) if image else attempt(target)

    if (spare := limit - attempt(target)[1]) >= 0:
        # The compiler counts only constants, so the new kernels' code may take a try or two to fit.
        while spare > 0 and target.core is not ANY_CORE:
            faster = device_image(program, replace(target, spare_flash=spare), limits)
            has_same_kernels = [x.kernel for x in faster.calls()] == [x.kernel for x in fastest.calls()]
            if has_same_kernels and _image_constants(faster) == _image_constants(fastest):
                break
            if (size := size_of(faster)) <= limit:
                return faster, size
            spare = min(spare, _image_constants(faster) - _image_constants(fastest)) - (size - limit)
        return attempt(target)
    # A row schedule merges layers into loops, and the ladder weighs each layer by itself.
    unscheduled = replace(target, ram=None, pushes_rows=False)
    layers = fastest if unscheduled == target else device_image(program, unscheduled, limits)
    ladder = _ladder(_moves(layers.program, target), target, lambda choice: within_ram(choice) is not None)
    if attempt(ladder[-1])[1] <= limit:
        first = bisect_left(ladder, True, hi=len(ladder) - 1, key=lambda choice: attempt(choice)[1] <= limit)
        return attempt(ladder[first])
    # A core's own kernel may be the smaller one, and the last step only drops code.
    others = [target, replace(target, compactness=1), *ladder[-2:]]
    fitting = (attempt(choice) for choice in others if attempt(choice)[1] <= limit)
    return next(fitting, None) or min(map(attempt, others), key=lambda each: each[1])


def export_sizes(program: Program, target: Target, limits: Limits = DEFAULT_LIMITS) -> tuple[int, int]:
    """The flash and the RAM of the export that fits the target's flash, or else of the smallest."""
    image, flash = smallest_or_fitting(program, target, limits)
    return flash or _PLAIN(image), image.arena_bytes


def _ladder(moves: list[_Move], target: Target, fits_ram: Callable[[Target], bool]) -> list[Target]:
    """Increasingly compact targets, without the moves for which there is no RAM."""

    def after(some: list[_Move]) -> Target:
        return replace(target, compact_nodes=frozenset(some))

    def extended(made: list[_Move], further: list[_Move]) -> list[_Move]:
        if fits_ram(after(made + further)):
            return made + further
        half = len(further) // 2
        return extended(extended(made, further[:half]), further[half:]) if half else made

    last = [replace(target, compactness=MOST_COMPACT)]
    if not fits_ram(last[0]):
        moves, last = extended([], moves), []
    return [*(after(moves[:count]) for count in range(1, len(moves) + 1)), *last] or [target]


def _moves(program: Program, target: Target) -> list[_Move]:
    """Layers that save the most flash for their work are compacted first."""
    moves: list[tuple[float, int, Node]] = []
    for stage in _stages_within(program):
        step, levels = stage.step, range(MOST_COMPACT + 1)
        sizes = [_constant_bytes(lower(step, replace(target, compactness=level))) for level in levels]
        work = 1 + max(step.macs, sum(y.size for y in step.outputs))
        moves += [
            ((sizes[level - 1] - sizes[level]) / work, level, stage.node)
            for level in levels[1:]
            if sizes[level] < min(sizes[:level])
        ]
    # The first level costs a layer little, and the last half its speed or more.
    moves.sort(key=lambda move: (move[1], -move[0]))
    return [(node, level) for _, level, node in moves]


def _stages_within(program: Program) -> Iterator[Stage]:
    """With those of its loops' bodies and its branches."""
    for stage in program.stages:
        yield stage
        for callee in stage.callees:
            yield from _stages_within(callee)


def _image_constants(image: Image) -> int:
    stages = image.compiled.stages
    return constant_bytes(tuple(statement for each in stages for statement in each.lowered or ()))


def _constant_bytes(lowered: Lowered | None) -> int:
    constants = Constants()
    for call in all_calls(lowered or ()):
        constants.name_of(constants.pool.struct(call.params), "params")
        for x in (x.whole if isinstance(x, Part) else x for x in call.operands):
            if isinstance(x, Tensor) and x.data is not None:
                constants.array("operand", x.data)
    return constants.nbytes
