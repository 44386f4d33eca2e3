/* Generated from onert_py.cores.common.bands by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_BANDS_H
#define OM_CORES_COMMON_PARAMS_BANDS_H

#include <stdint.h>

typedef struct {
  const int32_t *bands;
  int32_t band_words;
  int32_t channels;
  int32_t output_bytes;
} BandWalk;

#endif
