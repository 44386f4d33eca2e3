/* Generated from onert_py.cores.common.estimates by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_ESTIMATES_H
#define OM_CORES_COMMON_PARAMS_ESTIMATES_H

#include <stdint.h>
#include "kernels/params/binary.h"
#include "kernels/params/kernel_data.h"

typedef struct {
  int32_t first;
  int32_t second;
  int32_t both;
  int32_t constant;
  int32_t bits;
  int32_t sure;
  int32_t floor;
  int32_t ceiling;
  int32_t sign;
  int32_t is_swapped;
  BroadcastLoop loop;
  ArithmeticQuantParams math;
} Estimated;

typedef struct {
  Estimated product;
  const void *table;
} EstimatedPrelu;

#endif
