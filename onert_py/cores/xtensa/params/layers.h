/* Generated from onert_py.cores.xtensa.layers by `make generated`. */
#ifndef OM_CORES_XTENSA_PARAMS_LAYERS_H
#define OM_CORES_XTENSA_PARAMS_LAYERS_H

#include <stdint.h>
#include "cores/common/params/packed_layers.h"

typedef struct {
  PackedLayer layer;
  const void *packed;
} VectorLayer;

typedef struct {
  VectorLayer whole;
  int32_t slice_channels;
} PairedLayer;

typedef struct {
  PackedLayer layer;
  int32_t lines;
} StripLayer;

#endif
