/* Generated from onert_py.kernels.portable.layers.block_weights by `make generated`. */
#ifndef OM_KERNELS_PARAMS_BLOCK_WEIGHTS_H
#define OM_KERNELS_PARAMS_BLOCK_WEIGHTS_H

#include <stdint.h>
#include "kernels/params/block_rows.h"
#include "kernels/params/convolution.h"

typedef struct {
  LayerParams layer;
  BlockFormat format;
} BlockLayerParams;

#endif
