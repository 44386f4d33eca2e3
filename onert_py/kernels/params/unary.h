/* Generated from onert_py.compiler.lowering.unary by `make generated`. */
#ifndef OM_UNARY_PARAMS_H
#define OM_UNARY_PARAMS_H

#include <stdint.h>
#include "om_kernel_data_params.h"
#include "om_ops_activations_params.h"
#include "om_ops_quantize_params.h"
#include "om_ops_sigmoid_params.h"

typedef struct {
  int32_t count;
  ClampParams op;
} ClampMapParams;

typedef struct {
  int32_t count;
} MapParams;

typedef struct {
  int32_t count;
  const void *table;
} TableMapParams;

typedef struct {
  int32_t count;
  LeakyReluParams op;
} LeakyReluMapParams;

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
  QuantizationParams op;
} QuantizeMapParams;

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
