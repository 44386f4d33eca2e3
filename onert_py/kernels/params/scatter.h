/* Generated from onert_py.kernels.portable.movement.scatter by `make generated`. */
#ifndef OM_KERNELS_PARAMS_SCATTER_H
#define OM_KERNELS_PARAMS_SCATTER_H

#include <stdint.h>

typedef struct {
  int32_t outer;
  int32_t depth;
  int32_t inner;
  int32_t index_size;
  int32_t value_size;
} HotRowsParams;

typedef struct {
  int32_t kind;
  int32_t count;
  int32_t depth;
  const int32_t *indexed;
  int32_t row_values;
  int32_t update_stride;
  int32_t output_values;
  int32_t index_size;
  int32_t value_size;
} UpdatesParams;

#endif
