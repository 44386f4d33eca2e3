/* Generated from onert_py.cores.host.matmul by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_MATMUL_H
#define OM_CORES_HOST_PARAMS_MATMUL_H

#include <stdint.h>
#include "cores/host/params/gemm.h"

typedef struct {
  int32_t matrices;
  int32_t depth;
  int32_t is_transposed;
  const int32_t *left_starts;
  const int32_t *right_starts;
  GemmParams product;
} VectorMatMulParams;

#endif
