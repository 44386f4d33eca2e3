"""Hybrid layers for the DSP cores: hybrid.c."""

from onert_py.base.arrays import Array
from onert_py.kernels.portable.layers.hybrid_layers import HybridLoops, hybrid_lowering


def _packed(tiles: Array) -> Array:
    """Each word has two channels by two values, so that SXTB16 gives one channel's pair."""
    return tiles.reshape(len(tiles), 2, 2, -1, 2).transpose(0, 3, 1, 4, 2)


lower_hybrid = hybrid_lowering(HybridLoops("om_dsp_hybrid", 2, _packed))
