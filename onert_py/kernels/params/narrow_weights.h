/* Generated from onert_py.kernels.portable.layers.narrow_weights by `make generated`. */
#ifndef OM_KERNELS_PARAMS_NARROW_WEIGHTS_H
#define OM_KERNELS_PARAMS_NARROW_WEIGHTS_H

#include <stdint.h>

typedef struct {
  int32_t words;
  int32_t addend;
  int32_t flip;
} UnpackParams;

#endif
