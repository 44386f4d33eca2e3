/* Generated from onert_py.cores.armv7em.dense by `make generated`. */
#ifndef OM_CORES_ARMV7EM_PARAMS_DENSE_H
#define OM_CORES_ARMV7EM_PARAMS_DENSE_H

#include <stdint.h>
#include "cores/armv7em/params/requantization.h"
#include "cores/common/params/windows.h"
#include "kernels/params/layer.h"

typedef struct {
  int32_t second;
  int32_t pixel_stride;
  int32_t last;
  int32_t words;
  const void *constants;
} DspTiles;

typedef struct {
  int32_t values;
  int32_t count;
  int32_t gap;
} DspRuns;

typedef struct {
  DspTiles tiles;
  const void *weights;
  DspRuns runs;
  int32_t further_lines;
  int32_t pairs_end;
  DspRuns edge_run;
  int32_t gathers_lines;
  int32_t tile_pixels;
  int32_t im2col_bytes;
  WindowWalk windows;
  int32_t group_words;
  int32_t group_bytes;
  DspFinish finish;
  int32_t sum_words;
  int32_t copied_words;
  const int32_t *copies;
} DspDense;

typedef struct {
  DspDense dense;
  const int32_t *pieces;
  int32_t group_channels;
  int32_t value_bytes;
  const int64_t *bias;
  Requantization requantization;
} DspPieces;

#endif
