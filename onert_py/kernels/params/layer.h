/* Generated from onert_py.kernels.layer by `make generated`. */
#ifndef OM_KERNELS_PARAMS_LAYER_H
#define OM_KERNELS_PARAMS_LAYER_H

#include <stdint.h>
#include "kernels/params/ops_fused_activation.h"

typedef struct {
  const int32_t *multipliers;
  const int8_t *shifts;
  int32_t output_offset;
  Clamp centred_clamp;
  int32_t wide_accumulator;
  int32_t precise_multiplier;
} Requantization;

#endif
