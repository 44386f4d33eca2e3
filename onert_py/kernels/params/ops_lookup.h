/* Generated from onert_py.ops.elementwise.lookup by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_LOOKUP_H
#define OM_KERNELS_PARAMS_OPS_LOOKUP_H

#include <stdint.h>

typedef struct {
  const void *table;
} LookupParams;

typedef struct {
  const int16_t *table;
} InterpolationParams;

#endif
