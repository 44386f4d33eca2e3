/* Generated from onert_py.kernels.portable.elementwise.bits by `make generated`. */
#ifndef OM_BITS_PARAMS_H
#define OM_BITS_PARAMS_H

#include <stdint.h>
#include "binary.h"

typedef struct {
  int32_t bits;
} BitWidth;

typedef struct {
  BroadcastLoop loop;
  BitWidth math;
} BitwiseParams;

#endif
