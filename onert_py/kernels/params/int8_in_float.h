/* Generated from onert_py.kernels.portable.elementwise.int8_in_float by `make generated`. */
#ifndef OM_KERNELS_PARAMS_INT8_IN_FLOAT_H
#define OM_KERNELS_PARAMS_INT8_IN_FLOAT_H

#include <stdint.h>
#include "kernels/params/binary.h"
#include "kernels/params/kernel_data.h"
#include "kernels/params/ops_int8_in_float.h"

typedef struct {
  BroadcastLoop loop;
  TruncatingParams math;
} TruncatingBinary;

typedef struct {
  int32_t outer;
  int32_t rows;
  int32_t middle;
  int32_t columns;
  int32_t inner;
  QuantizationParams input;
  QuantizationParams output;
  int32_t finds_greatest;
  int32_t multiplies;
  int32_t averages;
  int32_t truncates;
} FloatReduceLoops;

#endif
