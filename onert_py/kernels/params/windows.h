/* Generated from onert_py.graph.windows by `make generated`. */
#ifndef OM_KERNELS_PARAMS_WINDOWS_H
#define OM_KERNELS_PARAMS_WINDOWS_H

#include <stdint.h>

typedef struct {
  int32_t images;
  int32_t input_h;
  int32_t input_w;
  int32_t input_c;
  int32_t output_h;
  int32_t output_w;
  int32_t output_c;
  int32_t filter_h;
  int32_t filter_w;
  int32_t stride_h;
  int32_t stride_w;
  int32_t dilation_h;
  int32_t dilation_w;
  int32_t pad_h;
  int32_t pad_w;
} Window;

#endif
