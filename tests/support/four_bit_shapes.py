"""Unconnected layers with four-bit weights: deep and shallow, of many pixels and of few."""

import numpy as np

from tests.cores.sweep import convolution, dense
from tests.cores.test_stored_weights import in_four_bits, plain_layer

# Each is the image's side, its channels, the filter's side, and the output's channels.
_CONVOLUTIONS = [
    *((8, 64, 3, 64), (2, 256, 3, 32), (16, 3, 3, 32)),
    *((3, 256, 1, 128), (3, 1024, 1, 32), (8, 2048, 1, 32), (1, 128, 1, 64)),
    *((4, 48, 1, 96), (4, 33, 1, 96), (5, 49, 1, 96), (5, 24, 1, 96), (5, 16, 1, 96)),
]
_DENSE = (32, 64), (40, 64), (64, 64), (80, 64), (128, 128), (144, 128), (640, 128), (2000, 10), (2000, 2)


def four_bit_shapes():
    rng = np.random.default_rng(0)
    geometries = [convolution((1, n, n, depth), (k, k), channels) for n, depth, k, channels in _CONVOLUTIONS]
    geometries += [dense(1, *sizes) for sizes in _DENSE]
    return [in_four_bits(plain_layer(rng, geometry)) for geometry in geometries]
