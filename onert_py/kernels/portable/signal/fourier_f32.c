/* A chip's FPU seldom has doubles. */
#include "om_fourier_params.h"
#include "om_kernel.h"

#define OM_REAL float
#define OM_FOURIER(name) name##_f32
#include "om_fourier.inc"
