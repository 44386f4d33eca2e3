/* Generated from onert_py.kernels.portable.movement.slicing by `make generated`. */
#ifndef OM_KERNELS_PARAMS_SLICING_H
#define OM_KERNELS_PARAMS_SLICING_H

#include <stdint.h>
#include "kernels/params/copies.h"

typedef struct {
  CopyStridedParams copy;
  int32_t is_update;
  int32_t clamps;
  int32_t index_size;
  int32_t axes;
  const int32_t *last_starts;
  const int32_t *strides;
} CopyBoxParams;

#endif
