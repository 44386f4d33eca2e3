/* Generated from onert_py.kernels.portable.layers.convolution by `make generated`. */
#ifndef OM_KERNELS_PARAMS_CONVOLUTION_H
#define OM_KERNELS_PARAMS_CONVOLUTION_H

#include <stdint.h>
#include "kernels/params/layer.h"
#include "kernels/params/ops_fused_activation.h"
#include "kernels/params/windows.h"

typedef struct {
  uint8_t gathered_rows;
  uint8_t input_size;
  uint8_t output_size;
  uint8_t input_is_unsigned;
  int32_t rows;
  int32_t groups;
  int32_t group_depth;
  int32_t group_channels;
  int32_t depth;
  const void *weights;
  const void *bias;
  int32_t input_zero_point;
  Requantization requantization;
  FloatClamp float_clamp;
  Window window;
} LayerParams;

#endif
