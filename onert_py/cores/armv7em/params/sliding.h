/* Generated from onert_py.cores.armv7em.sliding by `make generated`. */
#ifndef OM_CORES_ARMV7EM_PARAMS_SLIDING_H
#define OM_CORES_ARMV7EM_PARAMS_SLIDING_H

#include <stdint.h>
#include "cores/armv7em/params/requantization.h"
#include "cores/common/params/bands.h"

typedef struct {
  int32_t pitch;
  int32_t step;
  int32_t pixels;
} DspLine;

typedef struct {
  DspLine line;
  BandWalk walk;
  const uint32_t *words;
  const int8_t *weights;
  int32_t zero_point;
  DspFinish finish;
} DspSliding;

#endif
