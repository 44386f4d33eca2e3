/* Generated from onert_py.kernels.portable.layers.stablehlo by `make generated`. */
#ifndef OM_KERNELS_PARAMS_STABLEHLO_H
#define OM_KERNELS_PARAMS_STABLEHLO_H

#include <stdint.h>

typedef struct {
  int32_t function;
  int32_t size;
  int32_t is_float;
  int32_t is_unsigned;
} Combining;

typedef struct {
  Combining combining;
  int32_t rank;
  int32_t results;
  const int32_t *output_shape;
  const int32_t *output_steps;
  int32_t tap_count;
  const int32_t *taps;
  const int32_t *tap_steps;
} WindowFoldParams;

typedef struct {
  Combining combining;
  int32_t count;
  int32_t rank;
  const int32_t *shape;
  const int32_t *whole_axes;
  const int32_t *index_steps;
  int32_t whole_rank;
  const int32_t *whole_shape;
  const int32_t *start_offsets;
  const int32_t *last_starts;
  int32_t index_size;
} IndexedWindowsParams;

#endif
