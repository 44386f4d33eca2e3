"""The normalizations and ROPE, composed of float arithmetic."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.graph import Tensor
from onert_py.ops.building_blocks import activated
from onert_py.ops.layers.rope import RopeMode
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, in_float32
from onert_py.runtimes.legalize.rewrites.functions import power

_COMPOSED = "Composed it of float arithmetic."


def _unit_power(r: Replacement, x: Tensor, axes: list[int]) -> Tensor:
    mean_square = r.add("MEAN", r.add("SQUARE", x), axes, keep_dims=True)
    return r.add("MUL", x, r.add("RSQRT", r.add("ADD", mean_square, float(r.options.epsilon))))


def _affine(r: Replacement, x: Tensor, per_channel: tuple[int, ...]) -> Tensor:
    x = r.add("MUL", x, r.reshape(r.real(r[1]), per_channel))
    return r.add("ADD", x, r.reshape(r.real(r[2]), per_channel)) if r.has(2) else x


@rewrites("RMS_NORM", _COMPOSED, Cost.NEAR)
def _rms_norm(r: Replacement) -> Tensor:
    return _affine(r, _unit_power(r, in_float32(r), [r.x.rank - 1]), (-1,))


@rewrites("INSTANCE_NORM", _COMPOSED, Cost.NEAR)
def _instance_norm(r: Replacement) -> Tensor:
    x = in_float32(r)
    axes, per_channel = ([2], (-1, 1)) if x.rank == 3 else ([1, 2], (-1,))
    centred = r.add("SUB", x, r.add("MEAN", x, axes, keep_dims=True))
    return activated(
        r, _affine(r, _unit_power(r, centred, axes), per_channel), r.options.fused_activation_function
    )


@rewrites("LOCAL_RESPONSE_NORMALIZATION", "Composed it of a dense layer and float arithmetic.", Cost.NEAR)
def _local_response_normalization(r: Replacement) -> Tensor:
    x, options = in_float32(r), r.options
    r.check_size(x.shape[-1:] * 2)
    channels = np.arange(x.shape[-1])
    band = FLOAT32.type(options.alpha) * (np.abs(channels[:, None] - channels) <= options.radius)
    bias = np.full(channels.size, options.bias, FLOAT32)
    energy = r.add("FULLY_CONNECTED", r.add("SQUARE", x), band, bias, keep_num_dims=True)
    return r.add("MUL", x, power(r, energy, -options.beta))


@rewrites("ROPE", "Composed it of GATHER, MUL and ADD.")
def _rope(r: Replacement) -> Tensor:
    x = in_float32(r)
    places = np.arange(x.shape[-1], dtype=INT32)
    partners = np.roll(places, places.size // 2) if r.options.mode == RopeMode.GPT_NEOX else places ^ 1
    sines = r.add("MUL", r.real(r[1]), np.sign(places - partners).astype(FLOAT32))
    turned = r.add("MUL", r.add("GATHER", x, partners, axis=x.rank - 1), sines)
    return r.add("ADD", r.add("MUL", x, r.real(r[2])), turned)
