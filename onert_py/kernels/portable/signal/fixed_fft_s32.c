#include "kernels/params/audio.h"
#include "kernels/portable/kernel.h"

#define OM_SAMPLE int32_t
#define OM_PRODUCT int64_t
#define OM_FIXED(name) name##_s32
#include "fixed_fft.inc"
