/* Generated from onert_py.cores.host.lookup by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_LOOKUP_H
#define OM_CORES_HOST_PARAMS_LOOKUP_H

#include <stdint.h>

typedef struct {
  int32_t size;
  const uint8_t *table;
} VectorLookupParams;

#endif
