/* Generated from onert_py.kernels.portable.elementwise.unary by `make generated`. */
#ifndef OM_KERNELS_PARAMS_UNARY_H
#define OM_KERNELS_PARAMS_UNARY_H

#include <stdint.h>
#include "kernels/params/kernel_data.h"
#include "kernels/params/ops_activations.h"
#include "kernels/params/ops_quantize.h"
#include "kernels/params/ops_sigmoid.h"

typedef struct {
  int32_t count;
  QuantizationParams op;
} QuantizeMapParams;

typedef struct {
  int32_t count;
  ClampParams op;
} ClampMapParams;

typedef struct {
  int32_t count;
  LeakyReluParams op;
} LeakyReluMapParams;

typedef struct {
  int32_t count;
} MapParams;

typedef struct {
  int32_t count;
  const void *table;
} TableMapParams;

typedef struct {
  int32_t count;
  LeakyReluQuantParams op;
} LeakyReluQuantMapParams;

typedef struct {
  int32_t count;
  Sigmoid16Params op;
} SigmoidMapParams;

typedef struct {
  int32_t count;
  FakeQuantParams op;
} FakeQuantMapParams;

typedef struct {
  int32_t count;
  RequantizeParams op;
} RequantizeMapParams;

typedef struct {
  int32_t count;
  int32_t input_type;
  int32_t output_type;
} CastParams;

#endif
