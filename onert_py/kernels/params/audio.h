/* Generated from onert_py.compiler.lowering.audio by `make generated`. */
#ifndef OM_AUDIO_PARAMS_H
#define OM_AUDIO_PARAMS_H

#include <stdint.h>
#include "om_ops_filter_bank_params.h"
#include "om_ops_fixed_fft_params.h"
#include "om_ops_spectra_params.h"

typedef struct {
  int32_t size;
} SignalLength;

typedef struct {
  int32_t size;
  WindowParams window;
  int32_t window_size;
} WindowCall;

typedef struct {
  int32_t rows;
  int32_t row_size;
  FixedFftParams fft;
} RfftCall;

typedef struct {
  int32_t size;
  EnergyParams band;
} EnergyCall;

typedef struct {
  int32_t size;
  FilterBankParams filters;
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
