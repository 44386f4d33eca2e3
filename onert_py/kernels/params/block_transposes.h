/* Generated from onert_py.kernels.portable.movement.block_transposes by `make generated`. */
#ifndef OM_KERNELS_PARAMS_BLOCK_TRANSPOSES_H
#define OM_KERNELS_PARAMS_BLOCK_TRANSPOSES_H

#include <stdint.h>
#include "kernels/params/copies.h"

typedef struct {
  int32_t source_offset;
  int32_t target_offset;
  int32_t source_row;
  int32_t target_row;
  CopyLoop inner;
  CopyLoop middle;
  CopyLoop outer;
} TransposeBlocksParams;

#endif
