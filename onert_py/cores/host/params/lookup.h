/* Generated from onert_py.cores.host.lookup by `make generated`. */
#ifndef OM_VECTOR_LOOKUP_PARAMS_H
#define OM_VECTOR_LOOKUP_PARAMS_H

#include <stdint.h>

typedef struct {
  int32_t size;
  const uint8_t *table;
} VectorLookupParams;

#endif
