/* Generated from onert_py.kernels.portable.layers.random_numbers by `make generated`. */
#ifndef OM_KERNELS_PARAMS_RANDOM_NUMBERS_H
#define OM_KERNELS_PARAMS_RANDOM_NUMBERS_H

#include <stdint.h>

typedef struct {
  int32_t count;
  const int32_t *seeds;
} RandomParams;

#endif
