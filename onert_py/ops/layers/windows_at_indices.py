"""STABLEHLO_GATHER and STABLEHLO_SCATTER: reading and writing windows that start at indices from data."""

import numpy as np

from onert_py.base.arrays import INT32, INT64, Array, Shape
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.limits import WORK_PER_SCATTERED
from onert_py.ops.layers.stablehlo import combining_function
from onert_py.ops.movement.scatter import SCATTERED_TYPES
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


@record(eq=True, kw_only=True)
class Windows:
    """How a tensor of windows maps on to the whole that they lie in."""

    window_axes: Shape
    """Its axes that run within a window. The others run over the indices."""
    dropped_axes: Shape
    """The whole's axes along which a window has one element and no axis."""
    indexed_axes: Shape
    """The whole's axis for each number of an index."""
    index_axis: int
    """The indices' axis that holds those numbers. It may be their rank, for one number each."""

    def index_places(self, whole: Tensor, indices: Tensor) -> Shape:
        """The shape of the indices, less `index_axis`. It checks every list of axes."""
        require(0 <= self.index_axis <= indices.rank, f"{indices} has no axis {self.index_axis}")
        places = indices.shape[: self.index_axis] + indices.shape[self.index_axis + 1 :]
        fits = (
            _are_axes(self.window_axes, len(places) + len(self.window_axes))
            and _are_axes(self.dropped_axes, whole.rank)
            and _are_axes(tuple(sorted(self.indexed_axes)), whole.rank)
            and len(self.window_axes) + len(self.dropped_axes) == whole.rank > 0
            and len(self.indexed_axes) == (*indices.shape, 1)[self.index_axis]
        )
        require(fits, f"its lists of axes do not suit {whole} and {indices}")
        return places

    def coordinates(self, indices: Array, shape: Shape, last_starts: Shape | None = None) -> list[Array]:
        """For each axis of the whole, where each element of a tensor of windows with this shape lies."""
        if self.index_axis == indices.ndim:
            indices = indices[..., None]
        numbers = dict(
            zip(self.indexed_axes, np.moveaxis(indices.astype(INT64), self.index_axis, 0), strict=True)
        )
        within = iter(np.indices(shape, sparse=True)[axis] for axis in self.window_axes)
        places = []
        for axis in range(len(self.window_axes) + len(self.dropped_axes)):
            start = (
                np.expand_dims(numbers[axis], self.window_axes) if axis in numbers else np.zeros((), INT64)
            )
            if last_starts:
                start = np.clip(start, 0, last_starts[axis])
            places.append(np.broadcast_to(start + (0 if axis in self.dropped_axes else next(within)), shape))
        return places


def _are_axes(axes: Shape, rank: int) -> bool:
    return list(axes) == sorted(set(axes)) and all(0 <= axis < rank for axis in axes)


@operator("STABLEHLO_GATHER", SCATTERED_TYPES, inputs=2, quantized="moved")
def configure_gather_windows(node: NodeView) -> Step:
    x, indices, options = node.input(0), node.input(1, INT32, INT64), node.options
    windows = Windows(
        window_axes=options.offset_dims,
        dropped_axes=options.collapsed_slice_dims,
        indexed_axes=options.start_index_map,
        index_axis=options.index_vector_dim,
    )
    shape, sizes = list(windows.index_places(x, indices)), options.slice_sizes
    fits = len(sizes) == x.rank and all(
        0 <= size <= extent for size, extent in zip(sizes, x.shape, strict=True)
    )
    require(
        fits and all(sizes[axis] == 1 for axis in windows.dropped_axes), f"{x} has no window of {list(sizes)}"
    )
    kept = (size for axis, size in enumerate(sizes) if axis not in windows.dropped_axes)
    for axis, size in zip(windows.window_axes, kept, strict=True):
        shape.insert(axis, size)
    y, last_starts = node.output(0, shape, x.dtype), tuple(np.subtract(x.shape, sizes).tolist())
    work = WORK_PER_SCATTERED * x.rank * y.size
    return Step(gather_windows, (windows, last_starts), (x, indices), (y,), other_work=work)


def gather_windows(params: tuple[Windows, Shape], x: Array, indices: Array, out: Array) -> None:
    """A window that would stick out is moved back inside."""
    windows, last_starts = params
    out[...] = x[*windows.coordinates(indices, out.shape, last_starts)]


@operator("STABLEHLO_SCATTER", SCATTERED_TYPES, inputs=3, quantized="moved")
def configure_scatter_windows(node: NodeView) -> Step:
    x, indices, options = node.input(0), node.input(1, INT32, INT64), node.options
    updates = node.input(2, x.dtype)
    windows = Windows(
        window_axes=options.update_window_dims,
        dropped_axes=options.inserted_window_dims,
        indexed_axes=options.scatter_dims_to_operand_dims,
        index_axis=options.index_vector_dim,
    )
    places = windows.index_places(x, indices)
    rest = tuple(size for axis, size in enumerate(updates.shape) if axis not in windows.window_axes)
    fits = rest == places and updates.rank == len(places) + len(windows.window_axes)
    require(fits, f"its updates, {updates}, do not suit {indices}")
    params = windows, combining_function(node, options.update_computation_subgraph_index)
    y, work = node.output(0, x.shape, x.dtype), WORK_PER_SCATTERED * x.rank * updates.size
    return Step(scatter_windows, params, (x, indices, updates), (y,), other_work=work)


def scatter_windows(
    params: tuple[Windows, np.ufunc | None], x: Array, indices: Array, updates: Array, out: Array
) -> None:
    """An update that falls outside is dropped."""
    windows, function = params
    places = windows.coordinates(indices, updates.shape)
    inside = np.all(
        [(place >= 0) & (place < size) for place, size in zip(places, x.shape, strict=True)], axis=0
    )
    targets = tuple(place[inside] for place in places)
    out[...] = x
    if function is None:
        out[targets] = updates[inside]
    else:
        function.at(out, targets, updates[inside])
