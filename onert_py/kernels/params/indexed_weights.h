/* Generated from onert_py.kernels.portable.layers.indexed_weights by `make generated`. */
#ifndef OM_KERNELS_PARAMS_INDEXED_WEIGHTS_H
#define OM_KERNELS_PARAMS_INDEXED_WEIGHTS_H

#include <stdint.h>
#include "kernels/params/indexed_values.h"

typedef struct {
  int32_t channels;
  int32_t runs;
  int32_t count;
  int32_t odd_step;
  int32_t pair_step;
  int32_t tile_step;
  int32_t run_step;
  int32_t value_step;
} WeightLayout;

typedef struct {
  ValueTables tables;
  int32_t table_words;
  WeightLayout layout;
  int32_t words;
  int32_t addend;
  int32_t flip;
} UnpackIndexedParams;

#endif
