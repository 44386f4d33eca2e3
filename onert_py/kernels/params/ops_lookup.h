/* Generated from onert_py.ops.elementwise.lookup by `make generated`. */
#ifndef OM_OPS_LOOKUP_PARAMS_H
#define OM_OPS_LOOKUP_PARAMS_H

#include <stdint.h>

typedef struct {
  const void *table;
} LookupParams;

typedef struct {
  const int16_t *table;
} InterpolationParams;

#endif
