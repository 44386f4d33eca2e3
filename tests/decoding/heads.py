"""Models that give whatever raw outputs a test wants, and plain definitions of the decoding."""

import math

import numpy as np

from tests.support.models import Graph, Op, T, build_model, const


def passing_on(shapes, size=(64, 96), dtype=np.float32, scale=None, zero_point=0, offset=None, metadata=None):
    """Its outputs are its picture's first values, in order. With an `offset`, they are just that."""

    def tensor(shape):
        return T(dtype, tuple(shape), scale, zero_point)

    x, flat, start, outputs = tensor((1, *size, 3)), tensor([3 * math.prod(size)]), 0, []
    ops = [Op("RESHAPE", [x, const(flat.shape)], [flat])]
    for shape in shapes:
        part, y = tensor([math.prod(shape)]), tensor(shape)
        ops += [
            Op("SLICE", [flat, const([start]), const(part.shape)], [part]),
            Op("RESHAPE", [part, const(shape)], [y]),
        ]
        if offset is not None:
            ops.append(Op("MUL", [y, const(0.0)], [zeros := tensor(shape)]))
            ops.append(Op("ADD", [zeros, const(np.float32(offset))], [y := tensor(shape)]))
        start += math.prod(shape)
        outputs.append(y)
    return build_model(Graph(ops, [x], outputs), metadata=metadata)


def giving(output, size=(64, 96)):
    output = np.float32(output)
    return passing_on([output.shape], size, offset=output)


def picture_of(outputs, size=(64, 96)):
    """The input for which `passing_on` gives these."""
    values = np.concatenate([y.ravel() for y in outputs])
    return np.pad(values, (0, 3 * math.prod(size) - values.size)).reshape(1, *size, 3)


def overlap(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared and shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def suppressed(boxes, scores, classes, min_score, iou):
    kept = []
    for row in np.argsort(-scores, kind="stable"):
        rivals = [other for other in kept if classes[other] == classes[row]]
        if scores[row] >= min_score and all(overlap(boxes[row], boxes[other]) <= iou for other in rivals):
            kept.append(row)
    return kept


def touching_cells(grid, min_score):
    """Each group's class, score and box in cells, in the order of their first cells."""
    left, groups = {tuple(cell) for cell in np.argwhere(grid >= min_score).tolist()}, []
    while left:
        left.remove((group := [min(left)])[0])
        for y, x, kind in group:
            near = left & {(y + down, x + across, kind) for down in (-1, 0, 1) for across in (-1, 0, 1)}
            group += near
            left -= near
        ys, xs, _ = zip(*group, strict=True)
        groups.append((kind, max(grid[cell] for cell in group), [min(xs), min(ys), max(xs) + 1, max(ys) + 1]))
    return groups
