/* Generated from onert_py.compiler.lowering.chips.estimates by `make generated`. */
#ifndef OM_CHIPS_ESTIMATES_PARAMS_H
#define OM_CHIPS_ESTIMATES_PARAMS_H

#include <stdint.h>
#include "om_binary_params.h"
#include "om_kernel_data_params.h"

typedef struct {
  int32_t first;
  int32_t second;
  int32_t both;
  int32_t constant;
  int32_t bits;
  int32_t sure;
  int32_t sign;
  BroadcastLoop loop;
  ArithmeticQuantParams math;
} Estimated;

#endif
