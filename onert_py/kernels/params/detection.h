/* Generated from onert_py.kernels.portable.layers.detection by `make generated`. */
#ifndef OM_KERNELS_PARAMS_DETECTION_H
#define OM_KERNELS_PARAMS_DETECTION_H

#include <stdint.h>

typedef struct {
  int32_t boxes;
  int32_t most_kept;
} SuppressionParams;

typedef struct {
  int32_t type;
  float scale;
  int32_t zero_point;
} DetectorInput;

typedef struct {
  DetectorInput encodings;
  DetectorInput scores;
  DetectorInput anchors;
  int32_t anchor_count;
  int32_t encoding_size;
  int32_t score_columns;
  int32_t classes;
  const float *box_scales;
  float min_score;
  int32_t min_key;
  float max_overlap;
  int32_t most_kept;
  int32_t max_detections;
  int32_t slots;
} DetectorParams;

#endif
