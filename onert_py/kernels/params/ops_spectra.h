/* Generated from onert_py.ops.signal.spectra by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_SPECTRA_H
#define OM_KERNELS_PARAMS_OPS_SPECTRA_H

#include <stdint.h>

typedef struct {
  int32_t shift;
} WindowParams;

typedef struct {
  int32_t start_index;
  int32_t end_index;
} EnergyParams;

#endif
