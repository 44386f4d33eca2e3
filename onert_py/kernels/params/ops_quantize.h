/* Generated from onert_py.ops.elementwise.quantize by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_QUANTIZE_H
#define OM_KERNELS_PARAMS_OPS_QUANTIZE_H

#include <stdint.h>

typedef struct {
  int32_t input_offset;
  int32_t output_multiplier;
  int32_t output_shift;
  int32_t output_offset;
  int32_t quantized_activation_min;
  int32_t quantized_activation_max;
} RequantizeParams;

typedef struct {
  float nudged_min;
  float nudged_max;
  float scale;
  float inverse_scale;
} FakeQuantParams;

#endif
