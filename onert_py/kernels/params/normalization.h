/* Generated from onert_py.kernels.portable.layers.normalization by `make generated`. */
#ifndef OM_KERNELS_PARAMS_NORMALIZATION_H
#define OM_KERNELS_PARAMS_NORMALIZATION_H

#include <stdint.h>
#include "kernels/params/kernel_data.h"
#include "kernels/params/ops_normalization.h"

typedef struct {
  SoftmaxParams softmax;
  int32_t inverse_multiplier;
  int32_t inverse_shift;
} LogSoftmaxRowsParams;

typedef struct {
  int32_t gamma_step;
  int32_t beta_step;
} ChannelSteps;

typedef struct {
  InstanceNormParams op;
  ChannelSteps steps;
} InstanceNormRowsParams;

typedef struct {
  RmsNormParams op;
  ChannelSteps steps;
} RmsNormRowsParams;

typedef struct {
  int32_t num_rows;
  int32_t row_size;
  int32_t table_rows;
  int32_t pair_step;
  int32_t partner;
} RopeRowsParams;

#endif
