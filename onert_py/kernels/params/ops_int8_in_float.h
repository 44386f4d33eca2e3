/* Generated from onert_py.ops.int8_in_float by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_INT8_IN_FLOAT_H
#define OM_KERNELS_PARAMS_OPS_INT8_IN_FLOAT_H

#include <stdint.h>
#include "kernels/params/kernel_data.h"

typedef struct {
  QuantizationParams first;
  QuantizationParams second;
  QuantizationParams output;
} TruncatingParams;

#endif
