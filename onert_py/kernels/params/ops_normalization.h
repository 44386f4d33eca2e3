/* Generated from onert_py.ops.layers.normalization by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_NORMALIZATION_H
#define OM_KERNELS_PARAMS_OPS_NORMALIZATION_H

#include <stdint.h>

typedef struct {
  int32_t batches;
  int32_t channels;
  int32_t positions;
  int32_t channels_first;
  float epsilon;
  float activation_min;
  float activation_max;
} InstanceNormParams;

typedef struct {
  int32_t num_rows;
  int32_t row_size;
  int32_t radius;
  float bias;
  float alpha;
  float beta;
} LocalResponseNormalizationParams;

typedef struct {
  int32_t num_rows;
  int32_t row_size;
  float epsilon;
} RmsNormParams;

#endif
