/* Generated from onert_py.cores.host.max_pool by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_MAX_POOL_H
#define OM_CORES_HOST_PARAMS_MAX_POOL_H

#include <stdint.h>
#include "cores/host/params/channels.h"

typedef struct {
  int32_t pixels;
  int32_t channels;
  int32_t taps;
  const int32_t *window_starts;
  const int32_t *tap_starts;
  OutputRange output;
} MaxPoolParams;

#endif
