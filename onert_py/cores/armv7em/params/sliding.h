/* Generated from onert_py.cores.armv7em.sliding by `make generated`. */
#ifndef OM_CORES_ARMV7EM_PARAMS_SLIDING_H
#define OM_CORES_ARMV7EM_PARAMS_SLIDING_H

#include <stdint.h>
#include "cores/armv7em/params/requantization.h"

typedef struct {
  int32_t pitch;
  int32_t step;
  int32_t pixels;
  int32_t channels;
} DspLine;

typedef struct {
  DspLine line;
  const void *weights;
  const int32_t *starts;
  int32_t lines;
  int32_t output_bytes;
  DspFinish finish;
} DspSliding;

#endif
