#include "kernels/params/audio.h"
#include "kernels/portable/kernel.h"

#define OM_SAMPLE int16_t
#define OM_PRODUCT int32_t
#define OM_FIXED(name) name##_s16
#include "fixed_fft.inc"
