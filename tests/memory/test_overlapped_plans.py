"""Placement with overlaps, and the checker's view of it."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from onert_py.base.arrays import INT8
from onert_py.compiler.configurer import Configurer
from onert_py.export.planning import device_image
from onert_py.formats import read_model
from onert_py.memory.blocks import Block, height
from onert_py.memory.checker import PlanError, check_plan
from onert_py.memory.overlap import Overlap, overlapped_bound, tighten
from onert_py.memory.placement import place
from tests.support.exported import layer_op
from tests.support.layers import Geometry
from tests.support.models import Graph, Op, T, build_model


def chain(sizes, overlap_offsets):
    blocks = [Block(size, max(time - 1, 0), time + 1) for time, size in enumerate(sizes)]
    return blocks, [
        Overlap(time + 1, time, overlap_offset) for time, overlap_offset in enumerate(overlap_offsets)
    ]


def is_valid(blocks, overlaps, offsets):
    allowed = {
        (output, source)
        for output, source, overlap_offset in overlaps
        if offsets[output] + overlap_offset <= offsets[source]
    }
    return min(offsets) >= 0 and not any(
        max(a.start, b.start) < min(a.stop, b.stop)
        and max(offsets[i], offsets[j]) < min(offsets[i] + a.size, offsets[j] + b.size)
        and not allowed & {(i, j), (j, i)}
        for (i, a), (j, b) in itertools.combinations(enumerate(blocks), 2)
    )


def tightened(blocks, overlaps):
    return tighten(blocks, overlaps, place(blocks, 1), 1)


@pytest.mark.parametrize("seed", range(20))
def test_a_chain_gets_the_least_memory_that_any_placement_does(seed):
    rng = np.random.default_rng(seed)
    blocks, overlaps = chain(rng.integers(1, 6, 4).tolist(), rng.integers(0, 4, 3).tolist())

    offsets = tightened(blocks, overlaps)

    assert is_valid(blocks, overlaps, offsets)
    lower = itertools.product(*(range(height(blocks, offsets) - block.size) for block in blocks))
    assert not any(is_valid(blocks, overlaps, other) for other in lower)


@pytest.mark.parametrize("seed", range(10))
def test_a_graph_with_long_lived_blocks_lands_between_its_bound_and_its_plain_plan(seed):
    rng = np.random.default_rng(seed)
    blocks, overlaps = chain(rng.integers(0, 40, 20).tolist(), rng.integers(0, 10, 19).tolist())
    blocks += [
        Block(*map(int, (rng.integers(30), t, t + rng.integers(1, 6)))) for t in rng.integers(0, 20, 8)
    ]

    offsets = tightened(blocks, overlaps)

    assert is_valid(blocks, overlaps, offsets)
    assert overlapped_bound(blocks, overlaps, 1) <= height(blocks, offsets) < height(blocks, place(blocks, 1))


def convolution():
    options = dict.fromkeys(["stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor"], 1)
    geometry = Geometry("CONV_2D", (1, 16, 16, 16), (16, 3, 3, 16), (1, 16, 16, 16), options)
    return layer_op(np.random.default_rng(0), geometry, INT8)


def exported_convolution():
    op = convolution()
    model = build_model(Graph([op], op.inputs[:1], op.outputs))
    return device_image(Configurer(read_model(model)).program())


def test_a_convolution_needs_one_image_one_line_and_its_patches():
    image, line_and_pixel, patches = 16 * 16 * 16, 17 * 16, 2 * 9 * 16

    assert exported_convolution().arena_bytes == image + line_and_pixel + patches


def test_an_input_that_is_read_later_is_not_overlapped():
    op = convolution()
    x, y = op.inputs[0], T(INT8, (1, 16, 16, 16), 1.0)
    model = build_model(Graph([op, Op("ADD", [x, *op.outputs], [y])], [x], [y]))

    assert device_image(Configurer(read_model(model)).program()).arena_bytes == 2 * 4096 + 288


def test_the_checker_allows_an_overlap_only_at_its_overlap_offset():
    exported = exported_convolution()
    program, plan, overlap_offset = exported.program, exported.plan, exported.compiled.overlap_offsets[0]

    check_plan(program, plan, {0: overlap_offset})
    for overlap_offsets in (None, {0: overlap_offset + 1}):
        with pytest.raises(PlanError, match="overwrites"):
            check_plan(program, plan, overlap_offsets)


def test_the_checker_refuses_an_overlap_on_a_tensor_that_is_still_needed():
    exported = exported_convolution()
    program = replace(exported.program, outputs=(*exported.program.outputs, *exported.program.inputs))

    with pytest.raises(PlanError, match="overwrites"):
        check_plan(program, exported.plan, {0: exported.compiled.overlap_offsets[0]})
