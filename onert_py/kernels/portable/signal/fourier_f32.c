/* A chip's FPU seldom has doubles. */
#include "kernels/params/fourier.h"
#include "kernels/portable/kernel.h"

#define OM_REAL float
#define OM_FOURIER(name) name##_f32
#include "fourier.inc"
