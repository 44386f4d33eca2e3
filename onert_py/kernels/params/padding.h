/* Generated from onert_py.kernels.portable.movement.padding by `make generated`. */
#ifndef OM_KERNELS_PARAMS_PADDING_H
#define OM_KERNELS_PARAMS_PADDING_H

#include <stdint.h>

typedef struct {
  int32_t element_size;
  int32_t rows;
  int32_t row_size;
  int32_t first_gap;
  int32_t row_gap;
  int32_t last_gap;
  int32_t levels;
  const int32_t *wider_gaps;
} PadRowsParams;

#endif
