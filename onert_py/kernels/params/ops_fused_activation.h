/* Generated from onert_py.ops.fused_activation by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_FUSED_ACTIVATION_H
#define OM_KERNELS_PARAMS_OPS_FUSED_ACTIVATION_H

#include <stdint.h>

typedef struct {
  int32_t min;
  int32_t max;
} Clamp;

typedef struct {
  float min;
  float max;
} FloatClamp;

#endif
