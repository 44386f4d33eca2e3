/* Generated from onert_py.kernels.portable.layers.ranking by `make generated`. */
#ifndef OM_KERNELS_PARAMS_RANKING_H
#define OM_KERNELS_PARAMS_RANKING_H

#include <stdint.h>

typedef struct {
  int32_t outer;
  int32_t count;
  int32_t inner;
  int32_t finds_least;
  int32_t wide_indices;
} ArgBestParams;

typedef struct {
  int32_t rows;
  int32_t count;
  int32_t k;
  int32_t type;
  int32_t value_size;
  int32_t index_size;
} TopKParams;

#endif
