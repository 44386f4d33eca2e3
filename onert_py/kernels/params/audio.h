/* Generated from onert_py.kernels.portable.signal.audio by `make generated`. */
#ifndef OM_KERNELS_PARAMS_AUDIO_H
#define OM_KERNELS_PARAMS_AUDIO_H

#include <stdint.h>
#include "kernels/params/ops_filter_bank.h"
#include "kernels/params/ops_fixed_fft.h"
#include "kernels/params/ops_spectra.h"

typedef struct {
  int32_t rows;
  int32_t row_size;
  FixedFftParams fft;
} RfftCall;

typedef struct {
  int32_t size;
} SignalLength;

typedef struct {
  int32_t size;
  WindowParams window;
  int32_t window_size;
} WindowCall;

typedef struct {
  int32_t size;
  EnergyParams band;
} EnergyCall;

typedef struct {
  int32_t size;
  const int32_t *runs;
  const void *magnitudes;
} FilterBankCall;

typedef struct {
  int32_t size;
  SpectralSubtractionParams settings;
} SpectralSubtractionCall;

typedef struct {
  int32_t size;
  PcanParams settings;
} PcanCall;

typedef struct {
  int32_t size;
  FilterBankLogParams settings;
} FilterBankLogCall;

#endif
