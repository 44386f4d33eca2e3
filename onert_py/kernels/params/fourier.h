/* Generated from onert_py.kernels.portable.signal.fourier by `make generated`. */
#ifndef OM_KERNELS_PARAMS_FOURIER_H
#define OM_KERNELS_PARAMS_FOURIER_H

#include <stdint.h>

typedef struct {
  int32_t length;
  const void *twiddles;
} FourierAxis;

typedef struct {
  int32_t planes;
  int32_t input_height;
  int32_t input_width;
  FourierAxis down;
  FourierAxis across;
} FourierParams;

typedef struct {
  int32_t count;
  int32_t is_imaginary;
} ComplexPartParams;

#endif
