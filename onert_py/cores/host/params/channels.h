/* Generated from onert_py.cores.host.channels by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_CHANNELS_H
#define OM_CORES_HOST_PARAMS_CHANNELS_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"

typedef struct {
  int32_t offset;
  Clamp clamp;
  int32_t is_unsigned;
  FloatClamp float_clamp;
} OutputRange;

#endif
