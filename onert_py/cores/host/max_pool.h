/* Max pooling of staged int8 or float operands. io: operands, output. */
#include "cores/host/params/max_pool.h"

KERNEL(max_pool)(const MaxPoolParams *params, void *const *io) {
  const MaxPoolParams p = *params;
  const Output output = byte_output(&p.output);
  const int8_t *in = io[0];
  int8_t *out = io[1];
  for (int32_t pixel = 0; pixel < p.pixels; ++pixel, out += p.channels) {
    for (int32_t channel = 0; channel < p.channels; channel += VECTOR_BYTES) {
      const int8_t *window = in + p.window_starts[pixel] + channel;
      Words largest = output.low;
      for (int32_t tap = 0; tap < p.taps; ++tap) largest = maximum_bytes(largest, load_words(window + p.tap_starts[tap]));
      const Words quantized = minimum_bytes(largest, output.high) ^ output.flip;
      store_quarters(out + channel, quantized, 0, 4, om_min(p.channels - channel, VECTOR_BYTES));
    }
  }
  return 0;
}

KERNEL(max_pool_f32)(const MaxPoolParams *params, void *const *io) {
  const MaxPoolParams p = *params;
  const Floats low = splat_float(p.output.float_clamp.min), high = splat_float(p.output.float_clamp.max);
  float *out = io[1];
  for (int32_t pixel = 0; pixel < p.pixels; ++pixel, out += p.channels) {
    for (ptrdiff_t channel = 0; channel < p.channels; channel += LANES) {
      const char *window = (const char *)io[0] + p.window_starts[pixel] + 4 * channel;
      Floats largest = low;
      for (int32_t tap = 0; tap < p.taps; ++tap) largest = higher((Floats)load_words(window + p.tap_starts[tap]), largest);
      store_some(out + channel, lower(largest, high), p.channels - channel);
    }
  }
  return 0;
}
