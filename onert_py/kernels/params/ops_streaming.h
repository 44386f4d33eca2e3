/* Generated from onert_py.ops.signal.streaming by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_STREAMING_H
#define OM_KERNELS_PARAMS_OPS_STREAMING_H

#include <stdint.h>

typedef struct {
  int32_t frame_size;
  int32_t frame_step;
} FrameParams;

typedef struct {
  int32_t right_context;
  int32_t step;
} StackerParams;

#endif
