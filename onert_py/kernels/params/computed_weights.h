/* Generated from onert_py.kernels.portable.layers.computed_weights by `make generated`. */
#ifndef OM_KERNELS_PARAMS_COMPUTED_WEIGHTS_H
#define OM_KERNELS_PARAMS_COMPUTED_WEIGHTS_H

#include <stdint.h>
#include "kernels/params/convolution.h"

typedef struct {
  LayerParams layer;
  int32_t terms;
  int32_t depth_multiplier;
  int32_t weight_size;
  int32_t bias_size;
  int32_t weights_are_unsigned;
  const int32_t *weight_offsets;
} ComputedLayerParams;

#endif
