/* Generated from onert_py.kernels.portable.movement.block_rows by `make generated`. */
#ifndef OM_KERNELS_PARAMS_BLOCK_ROWS_H
#define OM_KERNELS_PARAMS_BLOCK_ROWS_H

#include <stdint.h>

typedef struct {
  int32_t row_values;
  int32_t block_values;
  uint8_t bits;
  uint8_t scale_bytes;
  int32_t has_zero_points;
  int32_t zero_point;
} BlockFormat;

typedef struct {
  int32_t rows;
  BlockFormat format;
} DecodeRowsParams;

#endif
