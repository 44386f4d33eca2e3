/* Generated from onert_py.kernels.portable.layers.folds by `make generated`. */
#ifndef OM_KERNELS_PARAMS_FOLDS_H
#define OM_KERNELS_PARAMS_FOLDS_H

#include <stdint.h>

typedef struct {
  int32_t kind;
  int32_t results;
  int32_t count;
  int32_t inner;
  int32_t has_separate_terms;
  int32_t is_running;
  int32_t is_exclusive;
  int32_t is_reversed;
  int32_t input_size;
  int32_t input_is_unsigned;
  int32_t output_size;
  int32_t input_offset;
  int32_t fraction_bits;
  int32_t multiplier;
  int32_t shift;
  int32_t output_offset;
  int32_t lowest;
  int32_t highest;
} FoldParams;

#endif
