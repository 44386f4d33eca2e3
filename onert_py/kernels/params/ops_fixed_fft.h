/* Generated from onert_py.ops.signal.fixed_fft by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_FIXED_FFT_H
#define OM_KERNELS_PARAMS_OPS_FIXED_FFT_H

#include <stdint.h>

typedef struct {
  int32_t points;
  int32_t inverse;
  const int32_t *radices;
  const void *twiddles;
  const void *split_twiddles;
} FixedFftParams;

#endif
