/* Generated from onert_py.cores.host.gemm by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_GEMM_H
#define OM_CORES_HOST_PARAMS_GEMM_H

#include <stdint.h>
#include "cores/host/params/channels.h"

typedef struct {
  int32_t rows;
  const int32_t *row_starts;
  const int32_t *output_starts;
} ProductRows;

typedef struct {
  int32_t rows;
  const int32_t *row_starts;
  const int32_t *output_starts;
  int32_t block_rows;
  int32_t channel_count;
  int32_t segments;
  int32_t segment_words;
  int32_t segments_per_spill;
  const int32_t *segment_starts;
  const void *weights;
  const void *channels;
  OutputRange output;
} GemmParams;

#endif
