/* Generated from onert_py.cores.armv7em.requantization by `make generated`. */
#ifndef OM_CORES_ARMV7EM_PARAMS_REQUANTIZATION_H
#define OM_CORES_ARMV7EM_PARAMS_REQUANTIZATION_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"

typedef struct {
  int32_t value_bytes;
  int32_t is_needed;
  Clamp clamp;
  int32_t flip;
} DspFinish;

#endif
