/* Generated from onert_py.kernels.portable.elementwise.bits by `make generated`. */
#ifndef OM_KERNELS_PARAMS_BITS_H
#define OM_KERNELS_PARAMS_BITS_H

#include <stdint.h>
#include "kernels/params/binary.h"

typedef struct {
  int32_t bits;
} BitWidth;

typedef struct {
  BroadcastLoop loop;
  BitWidth math;
} BitwiseParams;

#endif
