/* Generated from onert_py.cores.common.planes by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_PLANES_H
#define OM_CORES_COMMON_PARAMS_PLANES_H

#include <stdint.h>
#include "cores/common/params/bands.h"
#include "cores/common/params/packed_layers.h"

typedef struct {
  const int8_t *weights;
  const uint32_t *constants;
  BandWalk walk;
  int32_t lead_bytes;
  int32_t whole_bytes;
  int32_t line_gap;
  int32_t has_odd_column;
  int32_t open_sums;
  int32_t zero_point;
  FlooredClamp clamp;
} PlaneLayer;

#endif
