/* Generated from onert_py.compiler.lowering.chips.dsp_depthwise by `make generated`. */
#ifndef OM_CHIPS_DSP_DEPTHWISE_PARAMS_H
#define OM_CHIPS_DSP_DEPTHWISE_PARAMS_H

#include <stdint.h>
#include "om_chips_dsp_codes_params.h"
#include "om_chips_windows_params.h"

typedef struct {
  const void *weights;
  int32_t step;
  int32_t pixel_bytes;
  int32_t taps;
  int32_t first_pairs;
} DspLanes;

typedef struct {
  DspLanes lanes;
  Windows windows;
  int32_t multiplier;
  int32_t plane_words;
  int32_t table_offset;
  DspFinish finish;
} DspDepthwise;

#endif
