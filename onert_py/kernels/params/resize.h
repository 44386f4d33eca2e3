/* Generated from onert_py.kernels.portable.layers.resize by `make generated`. */
#ifndef OM_KERNELS_PARAMS_RESIZE_H
#define OM_KERNELS_PARAMS_RESIZE_H

#include <stdint.h>

typedef struct {
  int32_t batches;
  int32_t input_h;
  int32_t input_w;
  int32_t output_h;
  int32_t output_w;
  int32_t depth;
} ResizeShape;

typedef struct {
  ResizeShape shape;
  int32_t element_size;
  const int32_t *rows;
  const int32_t *columns;
} NearestParams;

typedef struct {
  const int32_t *low;
  const int32_t *high;
  const void *weight;
} BilinearAxis;

typedef struct {
  ResizeShape shape;
  BilinearAxis rows;
  BilinearAxis columns;
} BilinearParams;

#endif
