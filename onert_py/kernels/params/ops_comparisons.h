/* Generated from onert_py.ops.elementwise.comparisons by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_COMPARISONS_H
#define OM_KERNELS_PARAMS_OPS_COMPARISONS_H

#include <stdint.h>

typedef struct {
  int32_t input1_offset;
  int32_t input2_offset;
  int64_t input1_factor;
  int64_t input2_factor;
} ExactOrder;

#endif
