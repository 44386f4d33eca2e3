/* Generated from onert_py.ops.signal.spectra by `make generated`. */
#ifndef OM_OPS_SPECTRA_PARAMS_H
#define OM_OPS_SPECTRA_PARAMS_H

#include <stdint.h>

typedef struct {
  int32_t start_index;
  int32_t end_index;
} EnergyParams;

typedef struct {
  int32_t shift;
} WindowParams;

#endif
