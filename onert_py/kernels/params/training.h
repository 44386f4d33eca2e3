/* Generated from onert_py.kernels.portable.training.training by `make generated`. */
#ifndef OM_KERNELS_PARAMS_TRAINING_H
#define OM_KERNELS_PARAMS_TRAINING_H

#include <stdint.h>
#include "kernels/params/ops_layers.h"

typedef struct {
  TrainedLayer layer;
  int32_t tile_rows;
  int32_t has_many_rows;
} TiledLayer;

#endif
