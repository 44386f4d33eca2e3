"""A model on the user's own board: the first layer that differs from ours."""

from collections.abc import Sequence
from dataclasses import replace

from onert_py.analysis.divergence import DumpComparison, compare_tensors
from onert_py.analysis.tracing import Tracer
from onert_py.base.arrays import Array
from onert_py.base.files import FilePath
from onert_py.board.connection import connect
from onert_py.board.model import BoardModel
from onert_py.errors import UnsupportedError
from onert_py.kernels.target import ANY_CORE, Target
from onert_py.limits import Limits


def compare_board(
    tracer: Tracer, inputs: Sequence[Array], port: FilePath, baud: int | None, limits: Limits
) -> DumpComparison:
    """The image that `run` uses comes first, since its passes and schedule may hold the fault."""
    board, ours = connect(port, baud), tracer.trace(inputs)

    def compared(target: Target) -> DumpComparison:
        model = BoardModel(board, tracer.net._content, like=tracer.like, limits=limits, target=target)
        values = model.trace(inputs)
        # A pass may have dropped some of a tensor's channels.
        theirs = {i: values[i] for i, x in ours.items() if i in values and values[i].shape == x.shape}
        return compare_tensors(tracer, ours, theirs, runtimes=())

    whole = Target(core=ANY_CORE)
    result = compared(whole)
    if not (result.first_divergence and result.first_divergence.undumped):
        return result
    try:
        finer = compared(replace(whole, keeps_every_tensor=True))
    except UnsupportedError:
        # The board has no room for every tensor.
        return result
    return finer if finer.first_divergence else result
