/* Generated from onert_py.cores.common.large_factors by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_LARGE_FACTORS_H
#define OM_CORES_COMMON_PARAMS_LARGE_FACTORS_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"

typedef struct {
  const int32_t *channels;
  int32_t count;
  int32_t pixel_bytes;
  int32_t output_bytes;
  int32_t output_offset;
  Clamp centred_clamp;
} LargeFactors;

#endif
