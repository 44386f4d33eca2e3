/* Generated from onert_py.kernels.portable.elementwise.rare_binary by `make generated`. */
#ifndef OM_KERNELS_PARAMS_RARE_BINARY_H
#define OM_KERNELS_PARAMS_RARE_BINARY_H

#include <stdint.h>

typedef struct {
  int32_t count;
  int32_t size;
} DivisorsParams;

#endif
