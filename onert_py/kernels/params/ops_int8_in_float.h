/* Generated from onert_py.ops.int8_in_float by `make generated`. */
#ifndef OM_OPS_INT8_IN_FLOAT_PARAMS_H
#define OM_OPS_INT8_IN_FLOAT_PARAMS_H

#include <stdint.h>
#include "kernel_data.h"

typedef struct {
  QuantizationParams first;
  QuantizationParams second;
  QuantizationParams output;
} TruncatingParams;

#endif
