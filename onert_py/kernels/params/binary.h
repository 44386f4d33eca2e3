/* Generated from onert_py.kernels.portable.elementwise.binary by `make generated`. */
#ifndef OM_KERNELS_PARAMS_BINARY_H
#define OM_KERNELS_PARAMS_BINARY_H

#include <stdint.h>
#include "kernels/params/kernel_data.h"
#include "kernels/params/ops_binary_functions.h"

typedef struct {
  const int32_t *counts;
  const int32_t *a_strides;
  const int32_t *b_strides;
  int32_t row_size;
  int32_t repeating_input;
  int32_t period;
} BroadcastLoop;

typedef struct {
  BroadcastLoop loop;
  BinaryArithmeticBroadcastParams math;
} PlainBinary;

typedef struct {
  BroadcastLoop loop;
  ArithmeticQuantParams math;
} QuantizedBinary;

typedef struct {
  BroadcastLoop loop;
  PreluParams math;
} QuantizedPrelu;

#endif
