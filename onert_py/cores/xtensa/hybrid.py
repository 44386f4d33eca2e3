"""Hybrid layers for the ESP32s: hybrid.c."""

from onert_py.base.arrays import Array
from onert_py.kernels.portable.layers.hybrid_layers import HybridLoops, hybrid_lowering


def _packed(tiles: Array) -> Array:
    """A channel's word has its first two weights in its even bytes, and the next two in its odd ones."""
    return tiles.reshape(-1, 2, 2).swapaxes(1, 2)


lower_hybrid = hybrid_lowering(HybridLoops("om_mac16_hybrid", 4, _packed))
