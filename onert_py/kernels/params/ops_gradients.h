/* Generated from onert_py.ops.training.gradients by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_GRADIENTS_H
#define OM_KERNELS_PARAMS_OPS_GRADIENTS_H

#include <stdint.h>

typedef struct {
  int32_t count;
  int32_t curve;
} CurveGradient;

typedef struct {
  int32_t count;
  float low;
  float high;
  float outside;
} RampGradient;

typedef struct {
  int32_t num_rows;
  int32_t row_size;
  float beta;
  int32_t is_logarithm;
} SoftmaxGradient;

#endif
