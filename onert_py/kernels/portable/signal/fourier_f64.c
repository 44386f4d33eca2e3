/* The host works in doubles, as LiteRT does, so that a weak bin beside a strong one keeps its digits. */
#include "kernels/params/fourier.h"
#include "kernels/portable/kernel.h"

#define OM_REAL double
#define OM_FOURIER(name) name##_f64
#include "fourier.inc"
