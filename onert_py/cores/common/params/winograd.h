/* Generated from onert_py.cores.common.winograd by `make generated`. */
#ifndef OM_CORES_COMMON_PARAMS_WINOGRAD_H
#define OM_CORES_COMMON_PARAMS_WINOGRAD_H

#include <stdint.h>
#include "cores/common/params/packed_layers.h"
#include "cores/common/params/windows.h"

typedef struct {
  const uint32_t *packed;
  int32_t words;
  FlooredClamp clamp;
  WindowWalk windows;
} WinogradLayer;

#endif
