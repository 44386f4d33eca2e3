/* Generated from onert_py.cores.host.float_rows by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_FLOAT_ROWS_H
#define OM_CORES_HOST_PARAMS_FLOAT_ROWS_H

#include <stdint.h>

typedef struct {
  int32_t rows;
  int32_t row_size;
  int32_t a_step;
  int32_t b_step;
  int32_t a_moves;
  int32_t b_moves;
  float activation_min;
  float activation_max;
} FloatRowsParams;

typedef struct {
  int32_t rows;
  int32_t row_size;
  float divisor;
} RowFoldParams;

#endif
