/* Requantizes the channels of a layer's output that hold sums. large_factors.py says why they do. */
#include "cores/common/params/large_factors.h"
#include "kernels/portable/kernel.h"

/* io: the output, of int8 or uint8. */
OM_KERNEL int om_apply_large_factors(const LargeFactors *p, void *const *io) {
  const int32_t low = p->centred_clamp.min, high = p->centred_clamp.max, offset = p->output_offset;
  const int32_t pitch = p->pixel_bytes, end = p->output_bytes;
  uint8_t *const y = (uint8_t *)io[0];
  for (const int32_t *channel = p->channels, *const last = channel + 4 * p->count; channel != last; channel += 4) {
    const int32_t first_sum = channel[1], multiplier = channel[2], gain = 1 << channel[3];
    for (int32_t at = channel[0]; at < end; at += pitch) {
      const int32_t sum = first_sum + (uint8_t)(y[at] - low - offset);
      y[at] = (uint8_t)(om_clamp(om_doubling_high_multiply(sum * gain, multiplier), low, high) + offset);
    }
  }
  return 0;
}
