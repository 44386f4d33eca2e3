/* Generated from onert_py.cores.host.staging by `make generated`. */
#ifndef OM_CORES_HOST_PARAMS_STAGING_H
#define OM_CORES_HOST_PARAMS_STAGING_H

#include <stdint.h>

typedef struct {
  int32_t images;
  int32_t rows;
  int32_t row_bytes;
  int32_t start;
  int32_t image_step;
  int32_t row_step;
  int32_t fill_bytes;
  int32_t flip;
  int32_t zero;
  int32_t zero_varies;
  int32_t widens;
} StagingParams;

#endif
