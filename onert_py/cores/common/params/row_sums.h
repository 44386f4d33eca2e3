/* Generated from onert_py.cores.common.row_sums by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_ROW_SUMS_H
#define OM_CORES_COMMON_PARAMS_ROW_SUMS_H

#include <stdint.h>
#include "cores/common/params/folded.h"

typedef struct {
  int32_t rows;
  int32_t length;
  int32_t input_offset;
  int32_t limit;
  FoldedFactor factor;
} RowSums;

#endif
