/* Generated from onert_py.cores.common.conversions by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_CONVERSIONS_H
#define OM_CORES_COMMON_PARAMS_CONVERSIONS_H

#include <stdint.h>
#include "cores/common/params/folded.h"
#include "kernels/params/binary.h"
#include "kernels/params/kernel_data.h"
#include "kernels/params/ops_fused_activation.h"

typedef struct {
  int32_t count;
  FoldedFactor factor;
  Clamp clamp;
} FoldedRequantize;

typedef struct {
  QuantizationParams op;
  int32_t offset;
  int32_t reciprocal;
  int32_t exponent;
} Quantizer;

typedef struct {
  int32_t count;
  Quantizer quantizer;
} EstimatedQuantize;

typedef struct {
  int32_t first;
  int32_t second;
  int32_t constant;
  int32_t span;
  int32_t sign;
  QuantizationParams a;
  QuantizationParams b;
  Quantizer quantizer;
  Clamp clamp;
  BroadcastLoop loop;
} FineSum;

#endif
