/* QUANTIZE and DEQUANTIZE with a scale for each channel. */
#include <math.h>

#include "kernels/params/channel_scales.h"
#include "kernels/portable/kernel.h"

/* NaN gives the zero point. */
static inline int32_t channel_value(const ChannelScaleParams *p, int32_t channel, float x) {
  const float steps = om_clamp_f32(roundf(om_quotient(x, p->scales[channel])), -131072, 131072);
  return om_clamp((isnan(steps) ? 0 : (int32_t)steps) + p->zero_points[channel], p->quantized_min,
                  p->quantized_max);
}

#define OM_EACH_CHANNEL(kernel, In, Out, result)                       \
  OM_KERNEL int kernel(const ChannelScaleParams *p, void *const *io) { \
    for (int32_t i = 0; i < p->count; i++) {                           \
      const int32_t channel = i / p->inner % p->channels;              \
      const In x = ((const In *)io[0])[i];                             \
      ((Out *)io[1])[i] = (Out)(result);                               \
    }                                                                  \
    return 0;                                                          \
  }
#define OM_CHANNEL_REAL ((float)(x - p->zero_points[channel]) * p->scales[channel])

OM_EACH_CHANNEL(om_quantize_channels_s8, float, int8_t, channel_value(p, channel, x))
OM_EACH_CHANNEL(om_quantize_channels_u8, float, uint8_t, channel_value(p, channel, x))
OM_EACH_CHANNEL(om_quantize_channels_s16, float, int16_t, channel_value(p, channel, x))
OM_EACH_CHANNEL(om_dequantize_channels_s8, int8_t, float, OM_CHANNEL_REAL)
OM_EACH_CHANNEL(om_dequantize_channels_u8, uint8_t, float, OM_CHANNEL_REAL)
OM_EACH_CHANNEL(om_dequantize_channels_s16, int16_t, float, OM_CHANNEL_REAL)
