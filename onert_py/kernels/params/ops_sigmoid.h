/* Generated from onert_py.ops.elementwise.sigmoid by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_SIGMOID_H
#define OM_KERNELS_PARAMS_OPS_SIGMOID_H

#include <stdint.h>

typedef struct {
  int32_t multiplier;
  int32_t shift;
} Sigmoid16Params;

#endif
