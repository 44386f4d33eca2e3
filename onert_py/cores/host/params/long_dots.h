/* Generated from onert_py.compiler.lowering.vector.long_dots by `make generated`. */
#ifndef OM_VECTOR_LONG_DOTS_PARAMS_H
#define OM_VECTOR_LONG_DOTS_PARAMS_H

#include <stdint.h>
#include "om_vector_channels_params.h"

typedef struct {
  int32_t rows;
  int32_t row_step;
  int32_t vectors;
  int32_t channel_count;
  const void *weights;
  const void *channels;
  OutputRange output;
} LongDotsParams;

#endif
