/* Generated from onert_py.cores.host.hybrid by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_HYBRID_H
#define OM_CORES_HOST_PARAMS_HYBRID_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"

typedef struct {
  int32_t samples;
  int32_t sample_size;
  int32_t is_symmetric;
  int32_t flip;
} VectorRoundingParams;

typedef struct {
  int32_t samples;
  int32_t rows_per_sample;
  int32_t channels;
  const int32_t *weight_sums;
  const float *scales;
  const float *bias;
  FloatClamp clamp;
} ToRealParams;

#endif
