/* Generated from onert_py.kernels.portable.layers.hybrid_layers by `make generated`. */
#ifndef OM_KERNELS_PARAMS_HYBRID_LAYERS_H
#define OM_KERNELS_PARAMS_HYBRID_LAYERS_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"
#include "kernels/params/windows.h"

typedef struct {
  int32_t factors;
  int32_t unpacked;
  int32_t runs;
  int32_t lines;
} HybridScratch;

typedef struct {
  Window window;
  int32_t is_symmetric;
  int32_t groups;
  int32_t group_channels;
  int32_t tiled_channels;
  int32_t depth;
  int32_t block_channels;
  int32_t piece_depth;
  int32_t is_4bit;
  const void *weights;
  const int8_t *other_weights;
  int32_t channels_per_scale;
  const float *scales;
  const float *bias;
  FloatClamp clamp;
  int32_t repeats;
  int32_t line_values;
  int32_t run_values;
  int32_t runs_per_line;
  HybridScratch scratch;
} HybridLayer;

#endif
