"""Where a run's cycles go on the user's own board."""

from collections.abc import Sequence
from dataclasses import dataclass

from onert_py.base.files import FilePath
from onert_py.base.units import Size
from onert_py.base.views import result
from onert_py.cores.table import device_target
from onert_py.data.inputs import random_inputs
from onert_py.errors import BoardError
from onert_py.export.measuring import stages_by_operator
from onert_py.formats import ModelSource
from onert_py.graph.specs import InputShapes
from onert_py.interpreter import Interpreter
from onert_py.limits import Limits


@dataclass(frozen=True, kw_only=True)
class OperatorCycles:
    index: int
    name: str
    merged: tuple[int, ...]
    """The other operators whose work is counted here."""
    cycles: int
    macs: int


@result
@dataclass(frozen=True, kw_only=True)
class BoardProfile:
    target: str
    """That of the board's runtime."""
    cycles: int
    """Of one whole run. The operators' add up to a little more, since each call is timed by itself."""
    milliseconds: float | None
    """None unless the clock was given."""
    macs: int
    image_bytes: int
    arena_bytes: int
    is_linked: bool
    """The image is the firmware's own. Otherwise it was sent, and its weights were read from RAM."""
    is_shrunk: bool
    """It gave up speed to fit the board's memory."""
    missing_kernels: tuple[str, ...]
    """Those that an export would use and the runtime lacks."""
    operators: Sequence[OperatorCycles]


def profile_board(
    model: ModelSource,
    port: FilePath,
    baud: int | None,
    limits: Limits,
    *,
    ram: Size | None = None,
    input_shapes: InputShapes | None = None,
    clock_hz: float | None = None,
) -> BoardProfile:
    # These need pyserial, and the results above do not.
    from onert_py.board.connection import connect
    from onert_py.board.model import BoardModel

    net, target = Interpreter(model, input_shapes=input_shapes, limits=limits), device_target(ram=ram)
    on_board = BoardModel(connect(port, baud), net._content, like=None, limits=limits, target=target)
    fitted, cycles, by_operator = on_board.time(random_inputs(net.inputs))
    if by_operator and not cycles:
        raise BoardError(f"the board on {port} counted no cycles. Give onert_link a counter, and start it.")
    operators = [
        OperatorCycles(
            index=index,
            name=next(iter(stages)).node.op,
            merged=tuple(sorted({node.index for stage in stages for node in stage.nodes} - {index})),
            cycles=by_operator[index],
            macs=sum(stage.macs for stage in stages),
        )
        for index, stages in stages_by_operator(fitted.image).items()
    ]
    return BoardProfile(
        target=fitted.runtime.machine.name,
        cycles=cycles,
        milliseconds=1000 * cycles / clock_hz if clock_hz else None,
        macs=sum(each.macs for each in operators),
        image_bytes=len(fitted.content),
        arena_bytes=fitted.image.arena_bytes,
        is_linked=fitted.is_linked,
        is_shrunk=fitted.is_shrunk,
        missing_kernels=fitted.missing_kernels,
        operators=operators,
    )
