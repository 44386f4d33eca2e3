/* Generated from onert_py.ops.elementwise.sigmoid by `make generated`. */
#ifndef OM_OPS_SIGMOID_PARAMS_H
#define OM_OPS_SIGMOID_PARAMS_H

#include <stdint.h>

typedef struct {
  int32_t multiplier;
  int32_t shift;
} Sigmoid16Params;

#endif
