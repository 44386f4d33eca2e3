/* Generated from onert_py.cores.armv7em.depthwise by `make generated`. */
#ifndef OM_CORES_ARMV7EM_PARAMS_DEPTHWISE_H
#define OM_CORES_ARMV7EM_PARAMS_DEPTHWISE_H

#include <stdint.h>
#include "cores/armv7em/params/requantization.h"
#include "cores/common/params/windows.h"

typedef struct {
  const void *weights;
  int32_t step;
  int32_t pixel_bytes;
  int32_t taps;
  int32_t first_pairs;
} DspLanes;

typedef struct {
  DspLanes lanes;
  WindowWalk windows;
  int32_t multiplier;
  int32_t plane_words;
  int32_t table_offset;
  DspFinish finish;
} DspDepthwise;

#endif
