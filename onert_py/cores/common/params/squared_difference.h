/* Generated from onert_py.cores.common.squared_difference by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_SQUARED_DIFFERENCE_H
#define OM_CORES_COMMON_PARAMS_SQUARED_DIFFERENCE_H

#include <stdint.h>
#include "cores/common/params/folded.h"
#include "kernels/params/binary.h"

typedef struct {
  int32_t coarse_bias;
  FoldedFactor fine;
  FoldedFactor square;
} FoldedSquare;

typedef struct {
  BroadcastLoop loop;
  FoldedSquare math;
} FoldedSquaredDifference;

#endif
