/* Generated from onert_py.ops.elementwise.activations by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_ACTIVATIONS_H
#define OM_KERNELS_PARAMS_OPS_ACTIVATIONS_H

#include <stdint.h>

typedef struct {
  float activation_min;
  float activation_max;
} ClampParams;

typedef struct {
  float alpha;
} LeakyReluParams;

typedef struct {
  int32_t input_offset;
  int32_t output_offset;
  int32_t identity_multiplier;
  int32_t identity_shift;
  int32_t alpha_multiplier;
  int32_t alpha_shift;
  int32_t alpha_sign;
} LeakyReluQuantParams;

#endif
