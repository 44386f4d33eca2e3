/* Generated from onert_py.cores.host.long_dots by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_LONG_DOTS_H
#define OM_CORES_HOST_PARAMS_LONG_DOTS_H

#include <stdint.h>
#include "cores/host/params/channels.h"

typedef struct {
  int32_t rows;
  int32_t row_step;
  int32_t vectors;
  int32_t channel_count;
  const void *weights;
  const void *channels;
  OutputRange output;
} LongDotsParams;

#endif
