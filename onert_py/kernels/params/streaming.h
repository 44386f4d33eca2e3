/* Generated from onert_py.kernels.portable.signal.streaming by `make generated`. */
#ifndef OM_KERNELS_PARAMS_STREAMING_H
#define OM_KERNELS_PARAMS_STREAMING_H

#include <stdint.h>

typedef struct {
  int32_t streams;
  int32_t frames;
  int32_t frame_size;
  int32_t frame_step;
  int32_t samples;
  int32_t kept;
} StreamFramesParams;

typedef struct {
  int32_t channels;
  int32_t frames;
  int32_t right_context;
  int32_t step;
} StackFramesParams;

typedef struct {
  int32_t period;
} CountDownParams;

#endif
