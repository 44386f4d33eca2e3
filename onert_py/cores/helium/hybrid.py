"""Hybrid layers for Helium: hybrid.c."""

import numpy as np

from onert_py.base.arrays import Array
from onert_py.kernels.portable.layers.hybrid_layers import HybridLoops, hybrid_lowering


def _packed(tiles: Array) -> Array:
    """A vector has eight of a channel's weights."""
    vectors = np.split(tiles, range(8, tiles.shape[2], 8), axis=2)
    return np.hstack([each.reshape(len(tiles), -1) for each in vectors])


lower_hybrid = hybrid_lowering(HybridLoops("om_helium_hybrid", 2, _packed))
