/* Generated from onert_py.cores.armv7em.one_row by `make generated`. */
#ifndef OM_CORES_ARMV7EM_PARAMS_ONE_ROW_H
#define OM_CORES_ARMV7EM_PARAMS_ONE_ROW_H

#include <stdint.h>
#include "cores/armv7em/params/dense.h"
#include "cores/armv7em/params/requantization.h"

typedef struct {
  const void *weights;
  const void *constants;
  DspRuns run;
  int32_t words;
  int32_t channels;
  int32_t rounding;
  DspFinish finish;
} DspRow;

#endif
