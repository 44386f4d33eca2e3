#include "om_audio_params.h"
#include "om_kernel.h"

#define OM_SAMPLE int32_t
#define OM_PRODUCT int64_t
#define OM_FIXED(name) name##_s32
#include "om_fixed_fft.inc"
