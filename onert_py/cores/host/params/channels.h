/* Generated from onert_py.cores.host.channels by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_CHANNELS_H
#define OM_CORES_HOST_PARAMS_CHANNELS_H

#include <stdint.h>

typedef struct {
  int32_t offset;
  int32_t min;
  int32_t max;
  int32_t is_unsigned;
  float float_min;
  float float_max;
} OutputRange;

#endif
