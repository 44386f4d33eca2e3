/* Generated from onert_py.kernels.portable.layers.pools by `make generated`. */
#ifndef OM_KERNELS_PARAMS_POOLS_H
#define OM_KERNELS_PARAMS_POOLS_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"
#include "kernels/params/windows.h"

typedef struct {
  Window window;
  Clamp clamp;
  FloatClamp float_clamp;
  int32_t sign_bit;
  int32_t finds_least;
  int32_t averages;
  int32_t input_offset;
  int32_t output_offset;
  int32_t multiplier;
  int32_t shift;
} PoolParams;

#endif
