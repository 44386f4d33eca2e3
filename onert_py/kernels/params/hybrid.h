/* Generated from onert_py.kernels.portable.layers.hybrid by `make generated`. */
#ifndef OM_KERNELS_PARAMS_HYBRID_H
#define OM_KERNELS_PARAMS_HYBRID_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"
#include "kernels/params/windows.h"

typedef struct {
  int32_t samples;
  int32_t sample_size;
  int32_t is_symmetric;
} RoundSamplesParams;

typedef struct {
  int32_t samples;
  int32_t rows_per_sample;
  int32_t channels;
  int32_t channels_per_scale;
  const float *scales;
  const float *bias;
  FloatClamp clamp;
} ScaleAccumulatorsParams;

typedef struct {
  Window window;
  const int8_t *weights;
} ScatterParams;

#endif
