/* Generated from onert_py.ops.signal.fixed_fft by `make generated`. */
#ifndef OM_OPS_FIXED_FFT_PARAMS_H
#define OM_OPS_FIXED_FFT_PARAMS_H

#include <stdint.h>

typedef struct {
  int32_t points;
  int32_t inverse;
  const int32_t *radices;
  const void *twiddles;
  const void *split_twiddles;
} FixedFftParams;

#endif
