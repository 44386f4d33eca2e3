/* int8 depthwise layers, a channel at a time. */
#include "cores/common/planes.h"

/* As `om_thumb1_requantize` takes them, but with the multiplier's halves apart. */
typedef struct {
  int32_t low, high, offset, shift;
  FlooredClamp clamp;
} Thumb1Channel;

/* The four partial products are added over a floor of 2**30, and with the rounding. */
OM_INLINE_IF_OPTIMIZED int32_t thumb1_plane_output(uint32_t sum, const void *constants) {
  const Thumb1Channel *const c = (const Thumb1Channel *)constants;
  const int32_t doubled = (int32_t)(2 * sum), low = doubled & 0xFFFF, high = doubled >> 16;
  if (doubled < c->clamp.sum_floor) return c->clamp.min;
  const uint32_t middle = (uint32_t)(low * c->low >> 16) + (uint32_t)low * (uint32_t)c->high + (uint32_t)(high * c->low) + 0x40008000;
  const int32_t quantized = ((int32_t)(middle >> 16) + high * c->high + (doubled >> 31) + c->offset) >> c->shift;
  return om_clamp(quantized, c->clamp.min, c->clamp.max);
}

OM_INLINE_IF_OPTIMIZED void thumb1_slide(const PlaneLayer *p, OmFilterShape shape, const OmBand *band, const int8_t *bytes,
                                         const uint32_t *words, const int8_t *in, int8_t *out) {
  const Thumb1Channel channel = {(int16_t)words[1], (int32_t)(words[1] >> 16), (int32_t)words[2], bytes[shape.height * shape.width], p->clamp};
  om_slide_filter(p, shape, band, bytes, (uint32_t)((int32_t)words[0] >> 1), in, out, thumb1_plane_output, &channel);
}

OM_PLANE_KERNELS(om_thumb1_planes, thumb1_slide)
