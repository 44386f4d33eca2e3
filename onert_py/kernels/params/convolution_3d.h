/* Generated from onert_py.kernels.portable.layers.convolution_3d by `make generated`. */
#ifndef OM_KERNELS_PARAMS_CONVOLUTION_3D_H
#define OM_KERNELS_PARAMS_CONVOLUTION_3D_H

#include <stdint.h>

typedef struct {
  int32_t pixels;
  int32_t depth;
  int32_t channels;
  const int32_t *input_sizes;
  const int32_t *output_sizes;
  const int32_t *taps;
  const int32_t *strides;
  const int32_t *dilations;
  const int32_t *pads;
  float activation_min;
  float activation_max;
} VolumeParams;

#endif
