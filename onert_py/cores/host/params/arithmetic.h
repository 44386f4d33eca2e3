/* Generated from onert_py.cores.host.arithmetic by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_ARITHMETIC_H
#define OM_CORES_HOST_PARAMS_ARITHMETIC_H

#include <stdint.h>
#include "cores/host/params/channels.h"

typedef struct {
  int32_t rows;
  int32_t row_size;
  int32_t first_step;
  int32_t second_step;
  int32_t first_moves;
  int32_t second_moves;
  int32_t flip;
  int32_t first_offset;
  int32_t second_offset;
  const void *channels;
  OutputRange output;
} VectorArithmeticParams;

#endif
