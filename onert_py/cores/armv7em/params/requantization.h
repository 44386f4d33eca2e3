/* Generated from onert_py.cores.armv7em.requantization by `make generated`. */
#ifndef OM_CHIPS_DSP_CODES_PARAMS_H
#define OM_CHIPS_DSP_CODES_PARAMS_H

#include <stdint.h>

typedef struct {
  int32_t code_bytes;
  int32_t is_needed;
  int32_t lowest;
  int32_t highest;
  int32_t flip;
} DspFinish;

#endif
