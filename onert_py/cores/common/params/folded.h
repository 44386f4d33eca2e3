/* Generated from onert_py.cores.common.folded by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_FOLDED_H
#define OM_CORES_COMMON_PARAMS_FOLDED_H

#include <stdint.h>

typedef struct {
  int32_t scale;
  int32_t bias;
  int32_t multiplier;
  int32_t offset;
  int32_t rounds_twice;
  int32_t shift;
} FoldedFactor;

#endif
