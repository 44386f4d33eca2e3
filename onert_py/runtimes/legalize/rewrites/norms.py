"""The normalizations and ROPE, composed of float arithmetic."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.graph import Tensor
from onert_py.ops.layers.rope import RopeMode
from onert_py.runtimes.legalize.building import activated, in_float32
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.patch import Patch
from onert_py.runtimes.legalize.rewrites.functions import power

_COMPOSED = "Composed it of float arithmetic."


def _unit_power(p: Patch, x: Tensor, axes: list[int]) -> Tensor:
    mean_square = p.add("MEAN", p.add("SQUARE", x), axes, keep_dims=True)
    return p.add("MUL", x, p.add("RSQRT", p.add("ADD", mean_square, float(p.options.epsilon))))


def _affine(p: Patch, x: Tensor, per_channel: tuple[int, ...]) -> Tensor:
    x = p.add("MUL", x, p.reshape(p.real(p[1]), per_channel))
    return p.add("ADD", x, p.reshape(p.real(p[2]), per_channel)) if p.has(2) else x


@rewrites("RMS_NORM", _COMPOSED, Cost.NEAR)
def _rms_norm(p: Patch) -> Tensor:
    return _affine(p, _unit_power(p, in_float32(p), [p.x.rank - 1]), (-1,))


@rewrites("INSTANCE_NORM", _COMPOSED, Cost.NEAR)
def _instance_norm(p: Patch) -> Tensor:
    x = in_float32(p)
    axes, per_channel = ([2], (-1, 1)) if x.rank == 3 else ([1, 2], (-1,))
    centred = p.add("SUB", x, p.add("MEAN", x, axes, keep_dims=True))
    return activated(
        p, _affine(p, _unit_power(p, centred, axes), per_channel), p.options.fused_activation_function
    )


@rewrites("LOCAL_RESPONSE_NORMALIZATION", "Composed it of a dense layer and float arithmetic.", Cost.NEAR)
def _local_response_normalization(p: Patch) -> Tensor:
    x, options = in_float32(p), p.options
    p.check_size(x.shape[-1:] * 2)
    channels = np.arange(x.shape[-1])
    band = FLOAT32.type(options.alpha) * (np.abs(channels[:, None] - channels) <= options.radius)
    bias = np.full(channels.size, options.bias, FLOAT32)
    energy = p.add("FULLY_CONNECTED", p.add("SQUARE", x), band, bias, keep_num_dims=True)
    return p.add("MUL", x, power(p, energy, -options.beta))


@rewrites("ROPE", "Composed it of GATHER, MUL and ADD.")
def _rope(p: Patch) -> Tensor:
    x = in_float32(p)
    places = np.arange(x.shape[-1], dtype=INT32)
    partners = np.roll(places, places.size // 2) if p.options.mode == RopeMode.GPT_NEOX else places ^ 1
    sines = p.add("MUL", p.real(p[1]), np.sign(places - partners).astype(FLOAT32))
    turned = p.add("MUL", p.add("GATHER", x, partners, axis=x.rank - 1), sines)
    return p.add("ADD", p.add("MUL", x, p.real(p[2])), turned)
