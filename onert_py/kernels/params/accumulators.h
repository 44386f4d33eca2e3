/* Generated from onert_py.kernels.portable.layers.accumulators by `make generated`. */
#ifndef OM_ACCUMULATORS_PARAMS_H
#define OM_ACCUMULATORS_PARAMS_H

#include <stdint.h>

typedef struct {
  int32_t count;
  int32_t word;
} ClearParams;

typedef struct {
  int32_t values;
  int32_t channels;
  int32_t depth;
} AccumulateParams;

#endif
