/* Generated from onert_py.kernels.portable.movement.gather by `make generated`. */
#ifndef OM_KERNELS_PARAMS_GATHER_H
#define OM_KERNELS_PARAMS_GATHER_H

#include <stdint.h>
#include "kernels/params/indexed_values.h"

typedef struct {
  int32_t batches;
  int32_t outer;
  int32_t count;
  int32_t depth;
  const int32_t *indexed;
  int32_t table_rows;
  int32_t row_size;
  int32_t index_size;
  int32_t wraps;
} GatherRowsParams;

typedef struct {
  GatherRowsParams rows;
  ValueTables tables;
  int32_t row_values;
} GatherIndexedParams;

#endif
