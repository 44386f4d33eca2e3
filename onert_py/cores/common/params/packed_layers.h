/* Generated from onert_py.cores.common.packed_layers by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_PACKED_LAYERS_H
#define OM_CORES_COMMON_PARAMS_PACKED_LAYERS_H

#include <stdint.h>
#include "cores/common/params/windows.h"
#include "kernels/params/ops_fused_activation.h"

typedef struct {
  int32_t min;
  int32_t max;
  int32_t sum_floor;
} FlooredClamp;

typedef struct {
  const uint32_t *packed;
  const uint32_t *constants;
  int32_t group_words;
  int32_t channels;
  int32_t depth;
  int32_t im2col_row_bytes;
  int32_t tile_pixels;
  int32_t reads_in_place;
  int32_t is_unsigned;
  int32_t weight_offset;
  int32_t output_offset;
  int32_t value_bytes;
  int32_t rounds_once;
  FlooredClamp clamp;
  FloatClamp float_clamp;
  WindowWalk windows;
} PackedLayer;

#endif
