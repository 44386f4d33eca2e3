/* Generated from onert_py.ops.training.learning by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_LEARNING_H
#define OM_KERNELS_PARAMS_OPS_LEARNING_H

#include <stdint.h>

typedef struct {
  int32_t leaves_moments;
} BatchEnd;

typedef struct {
  int32_t loss;
  int32_t num_rows;
  int32_t row_size;
  int32_t reaches_logits;
  float beta;
  int32_t counts_sample;
} LossParams;

typedef struct {
  int32_t runs;
  int32_t run_size;
  int32_t first;
  int32_t count;
  float learning_rate;
  float beta;
  float beta_squares;
  float epsilon;
} UpdateParams;

#endif
