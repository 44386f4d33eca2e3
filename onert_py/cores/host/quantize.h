/* Floats as 8-bit values. io: input, output, which may trail it. */
#include "kernels/params/unary.h"

/* NaN gives the zero point. */
INLINE Words steps_of(Floats x, float scale) {
  const Floats steps = clamp_floats(x / scale, splat_float(-512.0f), splat_float(512.0f));
  return rounded((Floats)((Words)steps & (steps == steps)));
}

INLINE void quantize(const QuantizeMapParams *params, void *const *io, int32_t flip) {
  const QuantizeMapParams p = *params;
  const Words offset = splat((int32_t)((uint16_t)(p.op.zero_point - flip) * 0x00010001u)), flips = splat_bytes(flip);
  const float *x = io[0];
  int8_t *y = io[1];
  ptrdiff_t left = p.count;
  for (; left >= VECTOR_BYTES; left -= VECTOR_BYTES, x += VECTOR_BYTES, y += VECTOR_BYTES) {
    Words four[4];
    UNROLL for (int v = 0; v < 4; ++v) four[v] = steps_of((Floats)load_words(x + v * LANES), p.op.scale);
    store_quarters(y, pack_values(four, offset) ^ flips, 0, 4, VECTOR_BYTES);
  }
  for (; left > 0; left -= LANES, x += LANES, y += LANES) {
    const Words steps = steps_of(load_some(x, left, 0.0f), p.op.scale), four[4] = {steps, steps, steps, steps};
    store_quarters(y, pack_values(four, offset) ^ flips, 0, 1, om_min((int32_t)left, LANES));
  }
}

KERNEL_FOR(quantize_s8, QuantizeMapParams, quantize, 0)
KERNEL_FOR(quantize_u8, QuantizeMapParams, quantize, 128)
