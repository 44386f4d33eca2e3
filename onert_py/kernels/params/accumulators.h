/* Generated from onert_py.kernels.portable.layers.accumulators by `make generated`. */
#ifndef OM_KERNELS_PARAMS_ACCUMULATORS_H
#define OM_KERNELS_PARAMS_ACCUMULATORS_H

#include <stdint.h>
#include "kernels/params/indexed_values.h"

typedef struct {
  int32_t values;
  int32_t channels;
  int32_t depth;
} AccumulateParams;

typedef struct {
  int32_t count;
  int32_t word;
} ClearParams;

typedef struct {
  AccumulateParams band;
  ValueTables tables;
} IndexedProductsParams;

#endif
