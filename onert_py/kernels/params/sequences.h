/* Generated from onert_py.kernels.portable.recurrent.sequences by `make generated`. */
#ifndef OM_KERNELS_PARAMS_SEQUENCES_H
#define OM_KERNELS_PARAMS_SEQUENCES_H

#include <stdint.h>

typedef struct {
  int32_t cells;
  int32_t gates;
  int32_t is_coupled;
  int32_t is_tanh;
  float float_min;
  float float_max;
  float float_clip;
  const float *biases;
  const float *peepholes;
  const float *layer_norm;
  int32_t to_cell_multiplier;
  int32_t to_cell_shift;
  int32_t cell_min;
  int32_t cell_max;
  int32_t tanh_multiplier;
  int32_t tanh_shift;
  int32_t output_multiplier;
  int32_t output_shift;
  int32_t output_zero_point;
} RecurrentCell;

typedef struct {
  RecurrentCell cell;
  int32_t batch;
  int32_t term_rows;
  int32_t output_values;
} TimeStepParams;

#endif
