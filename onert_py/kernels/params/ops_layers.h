/* Generated from onert_py.ops.training.layers by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_LAYERS_H
#define OM_KERNELS_PARAMS_OPS_LAYERS_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"
#include "kernels/params/windows.h"

typedef struct {
  Window window;
  int32_t groups;
  int32_t first_channel;
  int32_t channel_count;
  FloatClamp clamp;
} TrainedLayer;

#endif
