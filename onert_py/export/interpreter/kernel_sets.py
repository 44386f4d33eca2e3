"""The sets of kernels that a runtime can be given. A kernel's name says which it is in.

A kernel whose name has no other type in it is in the default set, so a new 8-bit one joins by itself.
"""

import re
from collections.abc import Iterable

from onert_py.cores.chip import Chip
from onert_py.errors import InputError
from onert_py.export.kernels import is_portable, kernel_files
from onert_py.kernels.target import Core, accepts_all

DEFAULT, _EVERYTHING = "int8", "all"
KERNEL_SETS = (
    DEFAULT,
    "fast-uint8",
    "transformers",
    "16x8",
    "float",
    "front-ends",
    "compact-weights",
    "roomy",
    _EVERYTHING,
)

# The first pattern that is found in a kernel's name gives its sets, besides "all".
_RULES = [
    # The commonest layers with shared or four-bit weights.
    (
        r"dsp_one_row_s[48]$|helium_tiles_(s4|s8_shared)$|thumb1_tiles_(s4|shared)$|mac16_rows_s4",
        "int8",
    ),
    (r"_f32_by_s4$", "float"),
    # Other kernels can do their work, from more flash or in more time.
    (r"_shared|_one_row|_s4$|_indexed", "compact-weights"),
    (r"^om_transpose_\d|_winograd|_planes_1x|_few_s8", "roomy"),
    # An 8-bit model's float ends, the wider tensors inside its LSTM and SVDF, and its loops' counters.
    (r"_(lookup_(f32|s16|16)|svdf_s16|requantize_(16|32)_to_(8|32)|(add|sub|mul|predicate)_s32)$", "int8"),
    (r"s8_to_s16|add_products_[su]8_s16", "int8"),
    # The converter leaves these operators in float, between a DEQUANTIZE and a QUANTIZE.
    (r"_(neg|fold|predicate|conv_3d|sin|cos|maximum|prelu)_f32$", "int8"),
    (r"overlap_add", "front-ends"),
    # A detector's decoding.
    (
        r"_(suppress|(add|sub|mul|minimum|clamp_each|max_pool|arg_best|logistic|round)_f32)$",
        "int8",
    ),
    # A layer whose accumulators could overflow.
    (r"(dense|depthwise)_saturating_s8", "int8"),
    # Portable kernels can do their work, and the default set has no room for them.
    (r"(estimated_(rows|softmax|quantize|fine_sum)|folded_\w+)_s8|any_scale_softmax", "transformers"),
    (r"(estimated|folded)_\w+_u8|(tiles|lanes)_u8(_unfolded)?$|_few_u8", "fast-uint8"),
    (r"saturating|_[fsc]64|_64|inverse_|complex_fourier|bitwise|shift_|random|computed_layer", ""),
    (r"_(gather|scatter)_windows|reduce_window|segments|_complex$", ""),
    (r"fourier|fft|filter_bank|pcan|spectral|complex", "front-ends"),
    (
        r"^om_(dsp_|helium_)?(window|energy|auto_scale|micro_scale|micro_quantize|stream_frames|stack_frames)$",
        "front-ends",
    ),
    (r"_s32", "16x8 float front-ends"),
    (r"f32|_by_s8|_hybrid_|round_samples|scale_accumulators|fake_quant", "float"),
    (r"s16|_16|_wide", "16x8"),
    (r"", "int8"),
]

# The portable C files in which few models spend much time, and those that only back up a chip's own kernels.
_RARE_FILES = """
    arg_best binary_plain binary_rare bucketize cast channel_scales conv_3d detection folds gather
    int8_in_float normalization predicates scatter select softmax_8bit top_k layers_saturating
    resize_bilinear resize_nearest pad accumulators
"""
_BACKUP_FILES = "binary_quantized depthwise_s8 layers_mixed pool"


def _sets_of(kernel: str) -> list[str]:
    return next(names for pattern, names in _RULES if re.search(pattern, kernel)).split()


def kernels_in(sets: Iterable[str], core: Core) -> set[str]:
    wanted = set(sets)
    if unknown := sorted(wanted.difference(KERNEL_SETS)):
        raise InputError(f"there is no set of kernels {unknown[0]!r}; choose from {', '.join(KERNEL_SETS)}")
    second_choices = core.second_choices if isinstance(core, Chip) else ()

    def sets_on_core(kernel: str) -> list[str]:
        own = _sets_of(kernel)
        return ["roomy"] if own == [DEFAULT] and kernel.startswith(second_choices) else own

    return {kernel for kernel in usable_kernels(core) if wanted & {_EVERYTHING, *sets_on_core(kernel)}}


def usable_kernels(core: Core) -> set[str]:
    """All that a model's inference may call on the core."""
    prefixes = core.kernel_prefixes if isinstance(core, Chip) else ()
    kernels = {
        kernel
        for kernel, path in kernel_files().items()
        if kernel.startswith(prefixes) or (is_portable(kernel) and path.parent.name != "training")
    }
    replaced = {kernel for kernel, override in core.overrides.items() if override.accepts is accepts_all}
    return (kernels | {override.kernel for override in core.overrides.values()}) - replaced


def rarely_hot(kernels: Iterable[str], core: Core) -> set[str]:
    stems = _RARE_FILES.split() + (_BACKUP_FILES.split() if isinstance(core, Chip) else [])
    return {kernel for kernel in kernels if kernel_files()[kernel].stem in stems}


def sets_with(kernels: Iterable[str]) -> list[str]:
    """Sets that hold all of the kernels between them."""
    names = {next(iter(_sets_of(kernel)), _EVERYTHING) for kernel in kernels}
    return [_EVERYTHING] if _EVERYTHING in names else sorted(names)
