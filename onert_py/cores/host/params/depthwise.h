/* Generated from onert_py.cores.host.depthwise by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_DEPTHWISE_H
#define OM_CORES_HOST_PARAMS_DEPTHWISE_H

#include <stdint.h>
#include "cores/host/params/channels.h"

typedef struct {
  int32_t images;
  int32_t image_bytes;
  int32_t output_rows;
  int32_t band_rows;
  int32_t row_units;
  int32_t row_elements;
  const int32_t *interleave_counts;
  const int32_t *interleavings;
  const void *padding_row;
  int32_t flips;
  int32_t padding_vectors;
  const int32_t *padding_starts;
  int32_t padding_word;
  int32_t unit_outputs;
  const int32_t *unit_starts;
  int32_t taps;
  const int32_t *tap_starts;
  const void *weights;
  const void *channels;
  OutputRange output;
} DepthwiseParams;

#endif
