/* Generated from onert_py.kernels.portable.elementwise.channel_scales by `make generated`. */
#ifndef OM_KERNELS_PARAMS_CHANNEL_SCALES_H
#define OM_KERNELS_PARAMS_CHANNEL_SCALES_H

#include <stdint.h>

typedef struct {
  int32_t count;
  int32_t channels;
  int32_t inner;
  const float *scales;
  const int32_t *zero_points;
  int32_t quantized_min;
  int32_t quantized_max;
} ChannelScaleParams;

#endif
