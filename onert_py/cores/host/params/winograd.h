/* Generated from onert_py.cores.host.winograd by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_WINOGRAD_H
#define OM_CORES_HOST_PARAMS_WINOGRAD_H

#include <stdint.h>
#include "cores/host/params/channels.h"
#include "cores/host/params/gemm.h"

typedef struct {
  int32_t tiles;
  int32_t channel_count;
  int32_t row_step;
  int32_t pixel_step;
  int32_t plane_bytes;
  int32_t sum_plane_bytes;
  int32_t output_row_step;
  const int32_t *patch_starts;
  const int32_t *output_starts;
  GemmParams product;
  const void *channels;
  OutputRange output;
} WinogradParams;

typedef struct {
  WinogradParams winograd;
  int32_t input_bytes;
  float largest_input;
  GemmParams direct;
} FloatWinogradParams;

#endif
