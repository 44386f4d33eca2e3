/* Generated from onert_py.kernels.portable.layers.batch_matmul by `make generated`. */
#ifndef OM_KERNELS_PARAMS_BATCH_MATMUL_H
#define OM_KERNELS_PARAMS_BATCH_MATMUL_H

#include <stdint.h>

typedef struct {
  const int32_t *starts;
  int32_t lines;
  int32_t line_stride;
  int32_t depth_stride;
  int32_t offset;
} MatMulOperand;

typedef struct {
  MatMulOperand left;
  MatMulOperand right;
  int32_t matrices;
  int32_t depth;
  int32_t is_unsigned;
  int32_t multiplier;
  int32_t shift;
  int32_t output_offset;
} BatchMatMulParams;

#endif
