"""Runs many unconnected operators in one firmware, each at its overlap offset, against NumPy."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from onert_py import Interpreter
from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8, round_up
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export.emulator import Firmware
from onert_py.export.planning import device_image
from onert_py.graph import Padding
from tests.support.layers import CLAMPS, Geometry, pick, random_layer
from tests.support.models import Graph, Op, build_model
from tests.support.table import assert_matches, random_values

WEIGHT_TYPES = {INT8: INT8, UINT8: UINT8, INT16: INT8, FLOAT32: FLOAT32}


def model_of(ops, dialect="tflite"):
    fed = [x for op in ops for x in dict.fromkeys(op.inputs) if x is not None and x.data is None]
    return build_model(
        Graph(ops, [x for x in fed if not x.is_variable], [op.outputs[0] for op in ops]), dialect=dialect
    )


def overrides(core):
    return {override.kernel for override in TARGETS[core].overrides.values()}


def crowded(exported):
    """Each step's scratch, output and inputs with nothing between, aligned no more than their elements."""
    offsets, scratch_offsets, end = {}, [], 0
    for each in exported.compiled.stages:
        step, lowered = each.stage.step, each.lowered
        scratch_offsets.append(round_up(end, 16))
        (y,), end = step.outputs, scratch_offsets[-1] + lowered.scratch_bytes
        fed = [x for x in dict.fromkeys(step.inputs) if x is not None and x.data is None]
        size = max(tensor.dtype.itemsize for tensor in (*fed, y))
        start = offsets[y.index] = round_up(end, size) + len(offsets) // 2 % 3 * size
        end = start + y.nbytes
        for x in fed:
            overlaps = x is step.inputs[0] and lowered.overlap_offset is not None
            offsets[x.index] = round_up(start + lowered.overlap_offset if overlaps else end, size)
            end = max(end, offsets[x.index] + x.nbytes)
    plan = replace(exported.plan, offsets=offsets, scratch_offsets=tuple(scratch_offsets), arena_bytes=end)
    compiled = replace(exported.compiled, plan=plan)
    return replace(exported, compiled=compiled, arena_bytes=end)


def hard_inputs(rng, tensors):
    """Random quantized values; the least; the greatest; and those two mixed."""

    def ends(x):
        quantized = (-9, 9) if x.dtype == FLOAT32 else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
        return np.array(quantized, x.dtype)

    return [
        [random_values(rng, x.dtype, x.shape) for x in tensors],
        *([np.full(x.shape, ends(x)[end]) for x in tensors] for end in (0, 1)),
        [rng.choice(ends(x), x.shape) for x in tensors],
    ]


def sweep(ops, core, flags=("-Werror",), layout=crowded, dialect="tflite", **target):
    """Asserts that every output is right. Gives the names of the kernels that ran."""
    model = model_of(ops, dialect)
    program = LoadedModel(model).main()
    exported = layout(device_image(program, replace(device_target(core), keeps_every_tensor=True, **target)))
    runs, reference = (
        hard_inputs(np.random.default_rng(0), program.inputs),
        Interpreter(model, backend="numpy"),
    )
    with tempfile.TemporaryDirectory() as folder:
        results = Firmware(exported, TARGETS[core], Path(folder), flags).run(runs)
    for inputs, result in zip(runs, results, strict=True):
        assert result.status == 0
        assert result.stack_bytes < 2048
        for op, got, want in zip(ops, result.outputs, reference.run(*inputs), strict=True):
            shapes = [x.shape for x in (*op.inputs, *op.outputs) if x is not None]
            assert_matches([got], [want], label=f"{op.name} {shapes} {op.options}")
    return {call.kernel for call in exported.calls()}


def convolution(image, taps, channels, *, groups=1, stride=1, dilation=1, same=True, depthwise=False):
    """`image` is NHWC. A depthwise layer's `channels` is its depth multiplier."""
    spans = [1 if same else (count - 1) * dilation + 1 for count in taps]
    positions = [(size - span) // stride + 1 for size, span in zip(image[1:3], spans, strict=True)]
    options = {"padding": Padding.SAME if same else Padding.VALID, "stride_h": stride, "stride_w": stride}
    options |= {"dilation_h_factor": dilation, "dilation_w_factor": dilation}
    if depthwise:
        y = (image[0], *positions, image[3] * channels)
        return Geometry(
            "DEPTHWISE_CONV_2D", image, (1, *taps, y[3]), y, options | {"depth_multiplier": channels}
        )
    weights = (channels * groups, *taps, image[3] // groups)
    return Geometry("CONV_2D", image, weights, (image[0], *positions, weights[0]), options)


def dense(rows, depth, channels):
    return Geometry("FULLY_CONNECTED", (rows, depth), (channels, depth), (rows, channels))


def edge_geometries(rng, count):
    """Sizes on both sides of the multiples of 2, 4, 8 and 16, which are every core's tiles."""

    def size():
        return int(pick(rng, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 20, 31, 32, 33))

    for number in range(count):
        if number % 5 == 0:
            yield dense(int(pick(rng, 1, 1, 2, 3, 4, 5)), size() * int(pick(rng, 1, 1, 5)), size())
            continue
        taps = pick(rng, (1, 1), (3, 3), (3, 3), (5, 5), (2, 2), (1, 3), (4, 1), (5, 1), (3, 2))
        same, stride, dilation = pick(rng, True, True, False), pick(rng, 1, 1, 2, 3), pick(rng, 1, 1, 1, 2)
        height, width = (int(rng.integers(1, 7)) + (0 if same else (n - 1) * dilation) for n in taps)
        width = pick(rng, 1, width) if taps[1] == 1 else width
        depthwise, groups = number % 5 > 2, pick(rng, 1, 1, 1, 1, 2, 3) if number % 5 <= 2 else 1
        image = (pick(rng, 1, 1, 2), height, width, size() * groups)
        channels = pick(rng, 1, 1, 1, 1, 2, 3, 8) if depthwise else size()
        form = {"groups": groups, "stride": stride, "dilation": dilation, "same": same}
        yield convolution(image, taps, channels, depthwise=depthwise, **form)


def hard_layer(rng, geometry, dtype):
    """A random layer, often with the zero points of a ReLU, weights at their ends, or pruned channels."""
    is_signed = dtype != UINT8
    per_channel = is_signed or pick(rng, False, True, True)
    layer = random_layer(
        rng, geometry, dtype, WEIGHT_TYPES[dtype], per_channel=per_channel, symmetric=is_signed
    )
    weights, style = layer.weights, rng.integers(6)
    if dtype != FLOAT32:
        quantized = np.iinfo(weights.dtype)
        if style == 0:
            weights.data = rng.choice(np.array([quantized.min, quantized.max], weights.dtype), weights.shape)
        elif style == 1:
            weights.data = np.full(weights.shape, pick(rng, quantized.min + 1, quantized.max), weights.dtype)
            layer.y.scale *= 8
        elif style == 2 and dtype == INT8:
            pruned = rng.random(len(weights.scale)) < 0.4
            weights.scale = np.where(pruned, weights.scale * 2**-22, weights.scale).astype(FLOAT32)
            layer.bias.scale = np.float32(layer.x.scale) * weights.scale
            layer.bias.data = np.where(pruned, np.sign(layer.bias.data) << 30, layer.bias.data)
        elif style == 3:
            layer.y.scale *= 2.0 ** -int(rng.integers(1, 10))
    if dtype.itemsize == 1 and rng.random() < 0.5:
        layer.y.zero_point = np.iinfo(dtype).min
    options = geometry.options | {"fused_activation_function": pick(rng, *CLAMPS, *CLAMPS[:2])}
    return Op(geometry.op, [layer.x, weights, layer.bias], [layer.y], options)


def edge_layers(dtype, count, seed=0):
    rng = np.random.default_rng(seed)
    return [hard_layer(rng, geometry, dtype) for geometry in edge_geometries(rng, count)]
