/* Generated from onert_py.kernels.portable.layers.segments by `make generated`. */
#ifndef OM_KERNELS_PARAMS_SEGMENTS_H
#define OM_KERNELS_PARAMS_SEGMENTS_H

#include <stdint.h>

typedef struct {
  int32_t reduction;
  int32_t rows;
  int32_t segments;
  int32_t row_size;
  const void *of_nothing;
} SegmentParams;

typedef struct {
  int32_t count;
  int32_t boundary_count;
  const float *boundaries;
} BucketizeParams;

#endif
