/* Generated from onert_py.kernels.portable.layers.convolution by `make generated`. */
#ifndef OM_KERNELS_PARAMS_CONVOLUTION_H
#define OM_KERNELS_PARAMS_CONVOLUTION_H

#include <stdint.h>
#include "layer.h"

typedef struct {
  LayerWindow window;
  int32_t rows;
  int32_t gathered_rows;
  int32_t groups;
  int32_t group_depth;
  int32_t group_channels;
  int32_t depth;
  int32_t input_size;
  int32_t output_size;
  int32_t input_is_unsigned;
  const void *weights;
  const void *bias;
  float activation_min;
  float activation_max;
  const int32_t *multipliers;
  const int8_t *shifts;
  int32_t wide_accumulator;
  int32_t precise_multiplier;
  int32_t input_zero_point;
  int32_t output_offset;
  int32_t lowest_step;
  int32_t highest_step;
} LayerParams;

#endif
