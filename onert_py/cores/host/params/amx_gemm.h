/* Generated from onert_py.cores.host.amx_gemm by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_AMX_GEMM_H
#define OM_CORES_HOST_PARAMS_AMX_GEMM_H

#include <stdint.h>
#include "cores/host/params/channels.h"

typedef struct {
  int32_t rows;
  const int32_t *row_starts;
  const int32_t *output_starts;
  int32_t block_rows;
  int32_t channel_count;
  int32_t segments;
  int32_t segment_bytes;
  int32_t words;
  int32_t row_step;
  int32_t flip;
  const int32_t *segment_starts;
  const void *weights;
  const void *channels;
  OutputRange output;
} AmxGemmParams;

#endif
