"""FOMO's grid: each cell scores the background and then each class. Cells that touch are one object."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.decoding.candidates import Candidates, Head
from onert_py.graph import Padding, Tensor
from onert_py.ops.building_blocks import sliced
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.ops.number_formats import FLOATS, MASK

MIN_SCORE = 0.5


def grid_of(head: Head) -> Tensor | None:
    """The one output whose cells are square, and larger than a pixel. Its channels come last."""
    grids = [y for y in head.outputs if y.rank == 4 and y.shape[0] == 1 and y.size]
    if len(grids) != 1:
        return None
    _, rows, columns, _ = grids[0].shape
    are_square = abs(rows - columns * head.height / head.width) < 1 + head.height / head.width
    return grids[0] if are_square and rows <= head.height else None


def fomo_candidates(graph: ModelBuilder, head: Head, min_score: float | None) -> Candidates:
    if (grid := grid_of(head)) is None:
        raise head.mismatch("FOMO gives one grid of scores, such as [1, 12, 12, 2]")
    _, rows, columns, channels = grid.shape
    count = max(channels - 1, 1)
    scores = graph.real(sliced(graph, grid, {3: range(channels - count, channels)}))
    scores = graph.reshape(scores, (rows * columns, count, 1))
    least = max(MIN_SCORE if min_score is None else min_score, float(np.finfo(FLOAT32).tiny))
    is_on = graph.add("GREATER_EQUAL", scores, float(least), like=MASK)

    # Each fact is positive, and an object's is the largest of its cells': so the rank is of its first cell.
    y, x = np.divmod(np.arange(rows * columns), columns)
    facts = np.stack([columns - x, rows - y, x + 1, y + 1, x.size - np.arange(x.size)], 1).astype(FLOAT32)
    of_cells = graph.add(
        "CONCATENATION",
        *(graph.add("SELECT_V2", is_on, part, 0.0, like=FLOATS) for part in (facts[:, None], scores)),
        axis=2,
    )
    spread = _spread(graph, graph.reshape(of_cells, (1, rows, columns, count * of_cells.shape[2])))
    of_objects = graph.reshape(spread, of_cells.shape)
    edges, ranks, best = (sliced(graph, of_objects, {2: range(*span)}) for span in ((4,), (4, 5), (5, 6)))
    is_first = graph.add("EQUAL", ranks, facts[:, None, 4:], like=MASK)
    best = graph.add("SELECT_V2", is_first, best, 0.0, like=FLOATS)

    edges = graph.add("SUB", graph.reshape(edges, (best.size, 4)), [float(columns), float(rows), 0.0, 0.0])
    across, down = head.width / columns, head.height / rows
    boxes = graph.add("MUL", edges, [-across, -down, across, down])
    classes = graph.constant(np.tile(np.arange(count, dtype=INT32), rows * columns))
    return Candidates(boxes, graph.reshape(best, (best.size,)), classes, count, "FOMO", MIN_SCORE, None)


def _spread(model: ModelBuilder, facts: Tensor) -> Tensor:
    """Each cell that is on takes the largest of its eight neighbours' facts, until none changes."""
    condition, body = GraphBuilder(model.configure), GraphBuilder(model.configure)
    tested = [condition.tensor(facts), condition.tensor(MASK)]
    given = old, _ = [body.tensor(facts), body.tensor(MASK)]
    pooled = body.add(
        "MAX_POOL_2D", old, filter_height=3, filter_width=3, stride_h=1, stride_w=1, padding=Padding.SAME
    )
    is_on = body.add("GREATER", old, 0.0, like=MASK)
    new = body.add("SELECT_V2", is_on, pooled, old, like=FLOATS)
    has_grown = body.add("REDUCE_ANY", body.add("GREATER", new, old, like=MASK), [0, 1, 2, 3])
    start = [facts, model.constant(True)]
    return model.add_node(
        "WHILE",
        start,
        start,
        cond_subgraph_index=model.add_subgraph(condition, tested, [condition.reshape(tested[1], (1,))]),
        body_subgraph_index=model.add_subgraph(body, given, [new, has_grown]),
    )[0]
