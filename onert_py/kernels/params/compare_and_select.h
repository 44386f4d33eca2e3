/* Generated from onert_py.kernels.portable.elementwise.compare_and_select by `make generated`. */
#ifndef OM_KERNELS_PARAMS_COMPARE_AND_SELECT_H
#define OM_KERNELS_PARAMS_COMPARE_AND_SELECT_H

#include <stdint.h>
#include "kernels/params/binary.h"
#include "kernels/params/kernel_data.h"
#include "kernels/params/ops_comparisons.h"

typedef struct {
  int32_t outcomes;
  ExactOrder order;
} TruthTable;

typedef struct {
  int32_t outcomes;
  ComparisonParams requantization;
} RoundedTruthTable;

typedef struct {
  BroadcastLoop loop;
  RoundedTruthTable math;
} RoundedPredicateParams;

typedef struct {
  BroadcastLoop loop;
  TruthTable math;
} PredicateParams;

typedef struct {
  const int32_t *counts;
  const int32_t *condition_strides;
  const int32_t *a_strides;
  const int32_t *b_strides;
  int32_t element_size;
} SelectParams;

#endif
