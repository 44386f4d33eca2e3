/* Generated from onert_py.ops.elementwise.binary_functions by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_BINARY_FUNCTIONS_H
#define OM_KERNELS_PARAMS_OPS_BINARY_FUNCTIONS_H

#include <stdint.h>

typedef struct {
  int32_t input_offset;
  int32_t alpha_offset;
  int32_t output_offset;
  int32_t above_multiplier;
  int32_t above_shift;
  int32_t below_multiplier;
  int32_t below_shift;
} PreluParams;

#endif
