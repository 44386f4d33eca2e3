/* Generated from onert_py.compiler.lowering.int8_in_float by `make generated`. */
#ifndef OM_INT8_IN_FLOAT_PARAMS_H
#define OM_INT8_IN_FLOAT_PARAMS_H

#include <stdint.h>
#include "om_binary_params.h"
#include "om_kernel_data_params.h"
#include "om_ops_int8_in_float_params.h"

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
