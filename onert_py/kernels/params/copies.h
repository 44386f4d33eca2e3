/* Generated from onert_py.kernels.portable.movement.copies by `make generated`. */
#ifndef OM_KERNELS_PARAMS_COPIES_H
#define OM_KERNELS_PARAMS_COPIES_H

#include <stdint.h>

typedef struct {
  int32_t target_offset;
  int32_t source_offset;
  int32_t size;
} CopyRunParams;

typedef struct {
  int32_t count;
  int32_t target_stride;
  int32_t source_stride;
} CopyLoop;

typedef struct {
  CopyRunParams run;
  CopyLoop columns;
  CopyLoop rows;
  int32_t planes;
  const int32_t *further_loops;
} CopyStridedParams;

#endif
