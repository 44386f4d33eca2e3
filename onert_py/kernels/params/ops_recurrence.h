/* Generated from onert_py.ops.training.recurrence by `make generated`. */
#ifndef OM_KERNELS_PARAMS_OPS_RECURRENCE_H
#define OM_KERNELS_PARAMS_OPS_RECURRENCE_H

#include <stdint.h>

typedef struct {
  int32_t batch;
  int32_t steps;
  int32_t units;
  int32_t time_major;
  int32_t returns_sequences;
} Recurrence;

#endif
