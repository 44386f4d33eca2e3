/* Generated from onert_py.cores.host.sliding by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_SLIDING_H
#define OM_CORES_HOST_PARAMS_SLIDING_H

#include <stdint.h>
#include "cores/host/params/channels.h"

typedef struct {
  int32_t channels;
  int32_t input_columns;
  int32_t output_columns;
  int32_t left_pad;
  int32_t tile_width;
  int32_t filter_rows;
  int32_t tap_row_bytes;
  int32_t output_rows;
  const int32_t *rows;
  const void *weights;
  OutputRange output;
} SlidingParams;

#endif
