/* Generated from onert_py.kernels.portable.recurrent.svdf by `make generated`. */
#ifndef OM_KERNELS_PARAMS_SVDF_H
#define OM_KERNELS_PARAMS_SVDF_H

#include <stdint.h>

typedef struct {
  int32_t batch;
  int32_t units;
  int32_t rank;
  int32_t memory;
  const void *time_weights;
  const void *bias;
  float activation_min;
  float activation_max;
  int32_t state_zero_point;
  int32_t multiplier;
  int32_t shift;
  int32_t output_zero_point;
  int32_t quantized_min;
  int32_t quantized_max;
} SvdfFilterParams;

#endif
