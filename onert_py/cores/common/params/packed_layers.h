/* Generated from onert_py.cores.common.packed_layers by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_PACKED_LAYERS_H
#define OM_CORES_COMMON_PARAMS_PACKED_LAYERS_H

#include <stdint.h>
#include "windows.h"

typedef struct {
  int32_t lowest;
  int32_t highest;
  int32_t sum_floor;
} QuantizedRange;

typedef struct {
  const uint32_t *packed;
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
  QuantizedRange range;
  float least;
  float most;
  Windows windows;
} PackedLayer;

#endif
