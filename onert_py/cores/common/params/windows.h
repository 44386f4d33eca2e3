/* Generated from onert_py.cores.common.windows by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_WINDOWS_H
#define OM_CORES_COMMON_PARAMS_WINDOWS_H

#include <stdint.h>

typedef struct {
  int32_t first;
  int32_t stride;
  int32_t end;
  int32_t inside;
  int32_t size;
  int32_t runs;
  int32_t run_stride;
} AxisWalk;

typedef struct {
  AxisWalk rows;
  AxisWalk columns;
  int32_t pixels;
  int32_t pixel_bytes;
  int32_t line_bytes;
  int32_t run_pixels;
  int32_t run_bytes;
  int32_t groups;
  int32_t output_bytes;
  const void *padding;
} WindowWalk;

#endif
