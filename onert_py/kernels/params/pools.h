/* Generated from onert_py.kernels.portable.layers.pools by `make generated`. */
#ifndef OM_KERNELS_PARAMS_POOLS_H
#define OM_KERNELS_PARAMS_POOLS_H

#include <stdint.h>
#include "kernel_data.h"

typedef struct {
  Pool2DParams window;
  int32_t images;
  int32_t input_h;
  int32_t input_w;
  int32_t output_h;
  int32_t output_w;
  int32_t channels;
  int32_t sign_bit;
  int32_t finds_least;
  int32_t averages;
  int32_t input_offset;
  int32_t output_offset;
  int32_t multiplier;
  int32_t shift;
} PoolParams;

#endif
