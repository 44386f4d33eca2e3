"""Hybrid layers for the Cortex-M0: hybrid.c."""

from onert_py.base.arrays import Array
from onert_py.kernels.portable.layers.hybrid_layers import HybridLoops, hybrid_lowering


def _packed(tiles: Array) -> Array:
    """[tile, depth, channel], and unsigned."""
    return tiles.swapaxes(1, 2) ^ -128


lower_hybrid = hybrid_lowering(HybridLoops("om_thumb1_hybrid", 2, _packed))
