/* Generated from onert_py.ops.signal.filter_bank by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_FILTER_BANK_H
#define OM_KERNELS_PARAMS_OPS_FILTER_BANK_H

#include <stdint.h>

typedef struct {
  int32_t input_correction_bits;
  int32_t output_scale;
  const int16_t *corrections;
} FilterBankLogParams;

typedef struct {
  const int32_t *bounds;
  const int32_t *bins;
  const int16_t *weights;
} FilterBankParams;

typedef struct {
  int32_t snr_shift;
} PcanParams;

typedef struct {
  int32_t smoothing;
  int32_t one_minus_smoothing;
  int32_t alternate_smoothing;
  int32_t alternate_one_minus_smoothing;
  int32_t min_signal_remaining;
  int32_t smoothing_bits;
  int32_t spectral_subtraction_bits;
  int32_t clamping;
} SpectralSubtractionParams;

#endif
